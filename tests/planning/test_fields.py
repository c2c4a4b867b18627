"""The table of fields, and the promises that rest on it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from extensions.actions.declarations import SCHEMA
from extensions.actions.gitops.applying import apply_documents
from extensions.actions.previews import preview_extension
from extensions.models import Extension
from extensions.models.declaration import FIELDS, Effect, Field, fields_named
from extensions.models.fields import SEALED_PREFIX
from extensions.web.forms.extensions import InstallForm
from tests.ingest.support import releases
from tests.support.uploads import add_catalog


def test_a_field_cannot_be_declared_without_its_effect():
    with pytest.raises(TypeError, match="effect"):
        Field("ticket", {"type": "object"})


def test_a_name_that_is_no_field_never_passes_for_harmless():
    with pytest.raises(KeyError):
        fields_named(["ticket"])


def test_what_a_member_may_not_change_unseen_is_code():
    code = {"source", "config", "service_account", "values", "secret_values", "secret_config"}
    assert {field.name for field in FIELDS if field.effect == Effect.CODE} >= code


def test_events_never_quote_a_write_only_field():
    assert all(field.confidential for field in FIELDS if field.write_only)


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: field.name)
def test_each_field_has_a_column_and_is_in_the_schema(field):
    assert Extension._meta.get_field(SEALED_PREFIX + field.name if field.write_only else field.name).concrete
    assert field.name in SCHEMA["properties"]


def test_the_form_asks_for_each_field(administrator):
    asked = InstallForm(user=administrator).fields.keys() | {"source"}
    assert [field.name for field in FIELDS if not asked >= set(field.inputs or [field.name])] == []


def writes(queries):
    return [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]


def test_a_plan_writes_no_row_and_locks_none(administrator, operator):
    declared = operator.install().extension.declaration() | {"config": {"commonLabels": {"tier": "gold"}}}
    metadata = {"name": operator.name, "cluster": operator.cluster.name}
    document = {"apiVersion": "leastwise.io/v1", "kind": "Extension", "metadata": metadata, "spec": declared}
    with CaptureQueriesContext(connection) as queries:
        preview = preview_extension(administrator, operator.cluster, operator.name, declared)
        [result] = apply_documents(administrator, [("a file", document)], dry_run=True, plans=True)
    assert preview["changed"]
    assert (result["outcome"], result["preview"]) == ("updated", preview)
    assert writes(queries) == []
    assert [query["sql"] for query in queries if "FOR NO KEY UPDATE" in query["sql"]] == []


def test_a_plan_of_a_package_stores_not_even_the_bundle_that_its_catalog_carries(administrator, operator):
    add_catalog(administrator, *releases(operator, "1.0.0"))
    declared = {"namespace": operator.namespace, "service_account": str(operator.account)}
    with CaptureQueriesContext(connection) as queries:
        preview = preview_extension(
            administrator, operator.cluster, operator.name, declared | {"source": {"package": operator.name}}
        )
    assert preview["version"] == "1.0.0"
    assert writes(queries) == []
