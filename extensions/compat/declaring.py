"""What the lists of fields and sources, and the install form's views, offered."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User

from extensions.actions.gitops.olm import DECLARES
from extensions.catalogs.model import Entry
from extensions.models import Bundle, CatalogPackage, Cluster, Extension, Reason
from extensions.models.declaration import FIELDS, Effect, fields_named
from extensions.sources import SOURCES, catalog
from extensions.web.registering import register, unregistered

_config, _drift, _deadline, _windows = fields_named(
    ["config", "drift", "progress_deadline_minutes", "maintenance_windows"]
)

KINDS = tuple(sorted(SOURCES))
PLAIN_FIELDS = tuple(field.name for field in FIELDS if field.name not in ("service_account", "source"))
CODE_FIELDS = frozenset(field.name for field in FIELDS if field.effect == Effect.CODE)
CONTENT_FIELDS = frozenset(field.name for field in FIELDS if field.effect != Effect.SETTING) - {"namespace"}
CHANGEABLE_WHILE_UNINSTALLING = {field.name for field in FIELDS if field.while_uninstalling}
UNKNOWN_TO_OLM = tuple(sorted(field.name for field in FIELDS if field.name not in DECLARES))
CONFIG_EXAMPLE, CONFIG_HELP, WINDOW_EXAMPLE = _config.example, _config.help, _windows.example
IGNORE_EXAMPLE = _drift.inputs["ignore"].example
DEADLINE, DRIFT = _deadline.schema, _drift.schema["properties"]
LINKED_PLACES = ("name", "namespace", "service_account")
NOT_PULLED = {
    "reason": Reason.SOURCE_UNAVAILABLE.value,
    "message": "The image has to be pulled first, and a preview can ask for that only once the namespaces and the "
    "service account are registered. Register them on the cluster's page, or go ahead without a preview.",
}


class Prepared(NamedTuple):
    bundle: Bundle | None
    stored_anything: bool


def prepare(user: User, cluster: Cluster, typed: dict[str, Any]) -> Prepared:
    new = unregistered(user, cluster, typed | {"file": None})
    return Prepared(register(user, cluster, typed), bool(new.namespaces or new.account or typed.get("file")))


def is_overdue(extension: Extension) -> bool:
    return extension.is_overdue


def bundle_of_entry(offer: CatalogPackage, entry: Entry, extension: Extension | None = None) -> tuple[Bundle, str]:
    bundle, image = catalog.bundle_of_entry(offer, entry, extension)
    return Bundle.objects.keep(bundle), image
