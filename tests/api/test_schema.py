import os
from pathlib import Path

import jsonschema
import pytest
import yaml
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from extensions.api.openapi.document import document
from extensions.api.openapi.examples import EXAMPLES
from extensions.manifests.yaml import write_documents

COMMITTED = Path(__file__).parents[2] / "docs" / "openapi.yaml"


def operations():
    return [operation for methods in document()["paths"].values() for operation in methods.values()]


def as_json_schema(value):
    """OpenAPI 3.0 has its own word for a value that may be null."""
    if isinstance(value, list):
        return [as_json_schema(item) for item in value]
    if not isinstance(value, dict):
        return value
    converted = {key: as_json_schema(item) for key, item in value.items()}
    return {"anyOf": [converted, {"type": "null"}]} if value.get("nullable") is True else converted


def test_the_schema_is_valid_and_is_generated_without_a_warning():
    GENERATOR_STATS.reset()
    validate_schema(document.__wrapped__())
    assert not GENERATOR_STATS


def test_the_committed_schema_is_the_one_that_is_served():
    if os.environ.get("REWRITE_SCHEMA"):
        COMMITTED.write_text(write_documents([document()]))
    if yaml.safe_load(COMMITTED.read_text()) != document():  # an assertion would print both
        pytest.fail(
            "The API has changed. Run `REWRITE_SCHEMA=1 ./dev test tests/api/test_schema.py`, and check in the diff "
            "of docs/openapi.yaml that all that was released still works."
        )


def test_every_operation_has_an_id_a_tag_words_and_typed_errors():
    tags = {tag["name"] for tag in document()["tags"]}
    assert {tag for operation in operations() for tag in operation["tags"]} == tags
    for operation in operations():
        assert all(operation.get(key) for key in ("tags", "summary", "description")), operation["operationId"]
        assert {"400", "401"} < operation["responses"].keys()
    ids = {operation["operationId"] for operation in operations()}
    assert ids > {"clusters_create", "extensions_put", "extensions_list_in_cluster", "extensions_revisions_approve"}


def test_every_field_has_a_type():
    schemas = document()["components"]["schemas"]
    fields = {(name, key): field for name in schemas for key, field in schemas[name].get("properties", {}).items()}
    assert [place for place, field in fields.items() if not field.keys() & {"type", "$ref", "allOf"}] == []


def test_every_example_fits_its_schema():
    components = as_json_schema(document()["components"])
    for name, example in EXAMPLES.items():
        jsonschema.Draft4Validator({"$ref": f"#/components/schemas/{name}", "components": components}).validate(example)


def test_the_schema_is_served_as_json_and_as_yaml(outsider_api):
    assert outsider_api.get("schema/") == document()
    assert yaml.safe_load(outsider_api.send("GET", "schema/", accept="application/yaml").content) == document()
    assert "format" in outsider_api.call(400, "GET", "schema/?format=xml")["fields"]


@pytest.mark.usefixtures("db")
def test_the_viewer_asks_a_stranger_to_sign_in(client):
    assert "/login/" in client.get("/api/v1/docs/")["Location"]
