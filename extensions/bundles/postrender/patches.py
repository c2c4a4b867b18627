"""Applies `config.patches`: JSON merge patches and JSON Patches, each to the objects that its target selects."""

import json
from typing import Any

from extensions.bundles.documents import cleaned
from extensions.bundles.model import RenderOptions, Shipped
from extensions.bundles.postrender.repairs import unknown_fields
from extensions.bundles.schemas import OBJECT
from extensions.errors import InputError
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.shapes import conform
from extensions.manifests.values import copied, merge_patch

LARGEST_COPY = 4096


def apply_patches(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    for index, patch in enumerate(options.config.get("patches", ())):
        place = f"config.patches[{index}]"
        if ("merge" in patch) == ("json" in patch):
            raise InputError(f"{place} needs one of `merge` and `json`.")
        if not any(_selects(patch["target"], item) for item in objects):
            raise InputError(f"{place}.target matches no object. {_candidates(patch['target'], objects)}")
        try:
            objects = [
                _patched(item, patch, place, warnings) if _selects(patch["target"], item) else item for item in objects
            ]
        except RecursionError:
            raise InputError(f"{place} nests values too deeply.") from None
    return objects


def _selects(target: dict[str, Any], manifest: Manifest) -> bool:
    identity = ObjectKey.of(manifest)._asdict()
    labels = manifest["metadata"].get("labels") or {}
    has_labels = target.get("labels", {}).items() <= labels.items()
    return has_labels and all(target.get(field, value) == value for field, value in identity.items())


def _candidates(target: dict[str, Any], objects: list[Manifest]) -> str:
    if names := sorted({item["metadata"]["name"] for item in objects if item["kind"] == target.get("kind")}):
        return f"Those of this kind are: {', '.join(names)}."
    return f"The kinds are: {', '.join(sorted({item['kind'] for item in objects}))}."


def _patched(manifest: Manifest, patch: dict[str, Any], place: str, warnings: list[str]) -> Manifest:
    key = ObjectKey.of(manifest)
    if "merge" in patch:
        result = copied(merge_patch(manifest, patch["merge"]))
    else:
        result = _json_patched(copied(manifest), copied(patch["json"]), f"{place}.json", key)
    if _identity(result) != _identity(manifest):
        raise InputError(f"{place} changes the apiVersion, kind, name or namespace of {key}, which a patch may not.")
    # What follows trusts the types of fields, as it does for a bundle's own objects.
    result = cleaned(Shipped(place, conform(result, OBJECT, f"{place}: {key}")), warnings).manifest
    if unknown := unknown_fields(result):
        raise InputError(*(f"{place}: {key} has no field {path}." for path in unknown))
    return result


def _json_patched(document: Any, operations: list[dict[str, Any]], place: str, key: ObjectKey) -> Any:
    import jsonpatch
    import jsonpointer

    for index, operation in enumerate(operations):
        try:
            if (
                operation["op"] == "copy"
            ):  # copying the same object into itself again and again would double it each time
                source = jsonpointer.resolve_pointer(document, operation["from"])
                if len(json.dumps(source)) > LARGEST_COPY:
                    raise InputError(f"{place}[{index}]: `copy` takes at most {LARGEST_COPY} characters.")
            document = jsonpatch.apply_patch(document, [operation], in_place=True)
        except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, LookupError, TypeError):
            # The library's message quotes the document, which may be a Secret.
            failure = f"`{operation['op']}` at {operation['path']} does not apply to {key}"
            raise InputError(f"{place}[{index}]: {failure}. Check the path, and `value` or `from`.") from None
    return document


def _identity(document: Any) -> tuple[Any, ...] | None:
    if not isinstance(document, dict) or not isinstance(metadata := document.get("metadata"), dict):
        return None
    return document.get("apiVersion"), document.get("kind"), metadata.get("name"), metadata.get("namespace")
