"""Makes objects acceptable to server-side apply, which refuses some that OLMv0's decoder and POST let through."""

from collections.abc import Iterator

from extensions.bundles.duplicates import reduce_duplicates
from extensions.manifests.api_fields import Struct, structs
from extensions.manifests.identity import Manifest, ObjectKey


def repaired(manifest: Manifest, warnings: list[str]) -> Manifest:
    """Changes the manifest in place. Warnings give a path and never a value. Custom resources pass unchanged."""
    key = ObjectKey.of(manifest)
    found = list(structs(manifest))
    notes = [note for struct in found for note in _drop_unknown_and_null(struct)]
    notes += [note for struct in found for note in _repair_lists(struct)]  # once their entries are comparable
    warnings.extend(f"{key}: {note}" for note in notes)
    return manifest


def unknown_fields(manifest: Manifest) -> list[str]:
    """The paths of the fields that a built-in kind does not have."""
    return [struct.path_of(field) for struct in structs(manifest) for field in struct.unknown()]


def _drop_unknown_and_null(struct: Struct) -> Iterator[str]:
    for field, value in list(struct.value.items()):
        if field not in struct.fields:
            del struct.value[field]
            yield f"{struct.path_of(field)} is left out: Kubernetes has no such field."
        elif value is None:  # Go reads it as an absent field, so nothing is lost
            del struct.value[field]


def _repair_lists(struct: Struct) -> Iterator[str]:
    for field, entries in struct.value.items():
        if not (isinstance(entries, list) and isinstance(shape := struct.fields[field], dict) and "keys" in shape):
            continue
        path = struct.path_of(field)
        yield from (f"{path}[{index}] is left out: it is null." for index, item in enumerate(entries) if item is None)
        yield from reduce_duplicates(struct, field)
