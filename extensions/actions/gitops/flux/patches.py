"""A HelmRelease's `postRenderers` and `commonMetadata` as an extension's `config`, where the result is the same."""

import re
from collections.abc import Iterator
from typing import Any

from extensions.actions.gitops.documents import Spec, without
from extensions.actions.gitops.flux.shapes import Remarks
from extensions.errors import InputError
from extensions.manifests.objects import group_of
from extensions.manifests.yaml import read_documents

IDENTITY = ("group", "kind", "namespace", "name")
# A strategic merge pairs the entries of a list by one of these. A list whose entries have none is replaced.
MERGE_KEYS = {"containerPort", "devicePath", "ip", "mountPath", "name", "port", "topologyKey", "type", "uid"}
_PLAIN_NAME = re.compile(r"[A-Za-z0-9.:_-]+")
_EQUALITY = re.compile(r"\s*([\w./-]+)\s*==?\s*([\w.-]*)\s*")


def config_of(spec: Spec, remarks: Remarks) -> Spec:
    patches: list[Spec] = []
    mirrors: list[Spec] = []
    for number, renderer in enumerate(spec.get("postRenderers", ())):
        place, kustomize = f"spec.postRenderers.{number}.kustomize", renderer.get("kustomize", {})
        for index, entry in enumerate(kustomize.get("patches", ())):
            try:
                patches += _patches(entry, f"{place}.patches.{index}")
            except InputError as error:
                remarks.refusals += error.problems
        for index, image in enumerate(kustomize.get("images", ())):
            mirrors += _mirrors(image, f"{place}.images.{index}", remarks)
    # Not commonLabels: those reach pod templates too, and yield to an object's own.
    if metadata := {field: value for field, value in spec.get("commonMetadata", {}).items() if value}:
        patches.append({"target": {}, "merge": {"metadata": metadata}})
    return {setting: value for setting, value in (("patches", patches), ("imageMirrors", mirrors)) if value}


def target_of(selector: Spec, place: str) -> Spec:
    """Without the version, which is no part of an object's identity."""
    target = {field: selector[field] for field in IDENTITY if selector.get(field) not in (None, "", ".*")}
    for field, pattern in target.items():
        if not _PLAIN_NAME.fullmatch(pattern):
            raise InputError(f"{place}.{field}: Regular expressions select nothing here. Give an entry for each name.")
    if selector.get("annotationSelector"):
        raise InputError(f"{place}.annotationSelector: Objects are not selected by annotation here.")
    if not selector.get("labelSelector"):
        return target
    terms = [_EQUALITY.fullmatch(term) for term in selector["labelSelector"].split(",")]
    if not all(terms):
        raise InputError(f"{place}.labelSelector: Only terms such as app=web select here.")
    return target | {"labels": {term[1]: term[2] for term in terms if term}}


def _patches(entry: Spec, place: str) -> Iterator[Spec]:
    target = target_of(entry["target"], f"{place}.target") if "target" in entry else None
    for patch in read_documents(entry["patch"], f"{place}.patch"):
        if isinstance(patch, list) and target is not None:
            yield {"target": target, "json": patch}
        elif not isinstance(patch, dict) or not isinstance(metadata := patch.get("metadata") or {}, dict):
            raise InputError(f"{place}: Must be a strategic merge patch, or a JSON patch with a target.")
        elif strategic := next(_strategic(patch, ""), None):
            raise InputError(
                f"{place}.patch: {strategic} needs a strategic merge, which is not done here. "
                "Set it in the chart's values, or write a JSON patch."
            )
        else:
            merge = without(patch, "apiVersion", "kind", "metadata")
            if rest := without(metadata, "name", "namespace"):
                merge["metadata"] = rest
            yield {"target": _own_target(patch, metadata, place) if target is None else target, "merge": merge}


def _own_target(patch: Spec, metadata: Spec, place: str) -> Spec:
    if not (patch.get("kind") and metadata.get("name")):
        raise InputError(f"{place}: Give a target, or a kind and a name in the patch.")
    group = group_of(str(patch.get("apiVersion", "")))
    identity = {"group": group, "kind": patch["kind"], "namespace": metadata.get("namespace"), "name": metadata["name"]}
    return {field: value for field, value in identity.items() if value}


def _strategic(value: Any, path: str) -> Iterator[str]:
    """The places where a JSON merge patch would give another result."""
    if isinstance(value, dict):
        for key, inner in value.items():
            place = f"{path}.{key}".lstrip(".")
            yield from [place] if key.startswith("$") else _strategic(inner, place)
    elif isinstance(value, list):
        keys = {key for entry in value if isinstance(entry, dict) for key in entry}
        if not value or keys & {*MERGE_KEYS, "$patch"} or path == "metadata.finalizers":
            yield path


def _mirrors(image: Spec, place: str, remarks: Remarks) -> Iterator[Spec]:
    pinned = [field for field in ("newTag", "digest") if image.get(field)]
    remarks.refusals += [
        f"{place}.{field}: Only an image's name changes here. Set it in the values." for field in pinned
    ]
    if image.get("newName"):
        remarks.warnings.append(
            f"{place} becomes a mirror, which also covers images below {image['name']}, arguments and variables."
        )
        yield {"source": image["name"], "mirror": image["newName"]}
