"""The documents of a file-based catalog, and the shapes of the parts that are read."""

from typing import Any

from extensions.errors import InputError
from extensions.manifests.shapes import Required, Shape

PACKAGE = "olm.package"
CHANNEL = "olm.channel"
BUNDLE = "olm.bundle"
DEPRECATIONS = "olm.deprecations"

_OF_PACKAGE = {"package": Required(str), "name": Required(str)}
_NOTICE = {"reference": Required({"schema": Required(str), "name": str}), "message": Required(str)}

# Top-level keys are in lower case here, as `with_folded_keys` leaves them.
DOCUMENTS: dict[str, Shape] = {
    PACKAGE: {
        "name": Required(str),
        "defaultchannel": str,
        "description": str,
        "icon": {"base64data": str, "mediatype": str},
    },
    CHANNEL: {**_OF_PACKAGE, "entries": [{"name": Required(str), "replaces": str, "skips": [str], "skipRange": str}]},
    BUNDLE: {**_OF_PACKAGE, "image": str, "properties": [{"type": Required(str)}]},
    DEPRECATIONS: {"package": Required(str), "entries": [_NOTICE]},
}

IDENTITY: Shape = {"packageName": Required(str), "version": Required(str)}
OBJECT: Shape = {"data": Required(str)}
API: Shape = {"group": str, "version": Required(str), "kind": Required(str)}
CSV_EDGES: Shape = {"spec": Required({"version": Required(str), "replaces": str, "skips": [str]})}


def with_folded_keys(document: Any, place: str) -> dict[str, Any]:
    if not isinstance(document, dict):
        document = {}
    folded = {key.lower(): value for key, value in document.items()}
    if not folded.get("schema") or not isinstance(folded["schema"], str):
        raise InputError(f"{place}: has no schema. If the file is no part of the catalog, list it in .indexignore.")
    return folded


def owner_of(document: dict[str, Any]) -> str:
    """The name of the package that a document is about, if it has a usable one."""
    name = document.get("name" if document["schema"] == PACKAGE else "package")
    return name if isinstance(name, str) and is_name(name) else ""


def is_name(text: str) -> bool:
    return 0 < len(text) <= 253 and text.isprintable()
