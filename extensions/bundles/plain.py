"""Reads a plain bundle: any set of manifests, such as a release file or the output of `helm template`."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from extensions.bundles.api_versions import up_to_date
from extensions.bundles.documents import read_objects
from extensions.bundles.files import Files
from extensions.bundles.hooks import without_later_hooks
from extensions.bundles.model import PLAIN, Bundle, ClusterServiceVersion, Shipped, defined_apis
from extensions.errors import InputError
from extensions.manifests.identity import ObjectKey, group_of
from extensions.manifests.kinds import CRD
from extensions.manifests.names import MAX_LABEL_LENGTH
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

ANNOTATIONS = "metadata/annotations.yaml"
CSV = "ClusterServiceVersion"
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")

_OTHER_TOOLS = ("chart", "kustomization", "readme")


def load_plain(files: Files) -> Bundle:
    warnings: list[str] = []
    objects: list[Shipped] = []
    problems: list[str] = []
    budget = Budget()
    for path in sorted(files):
        try:
            found = _read_file(path, files[path], budget, alone=len(files) == 1)
            if found is None:
                warnings.append(f"{path} is left out: it is not a Kubernetes manifest.")
            objects += [_prepared(item, warnings) for item in found or []]
        except InputError as error:
            problems += error.problems
            if budget.is_spent:
                break
    if problems:
        raise InputError(*problems)
    objects = without_later_hooks(objects, warnings)
    if not objects:
        raise InputError("The bundle holds no Kubernetes objects. Manifests go in .yaml, .yml or .json files.")
    refuse_duplicates(objects)
    package = _package(objects)
    return Bundle(
        format=PLAIN,
        package=package,
        version=_common_label(objects, "version") or _content_version(objects),
        display_name=package,
        description="",
        install_modes=(),
        warnings=tuple(warnings),
        csv=ClusterServiceVersion(),
        shipped=tuple(objects),
        provided_apis=defined_apis(objects),
    )


def refuse_duplicates(objects: Iterable[Shipped]) -> None:
    seen: dict[ObjectKey, str] = {}
    problems = []
    for item in objects:
        key = ObjectKey.of(item.manifest)
        if key in seen:
            problems.append(f"{seen[key]} and {item.source} each hold {key}. Keep one of them.")
        seen[key] = item.source
    if problems:
        raise InputError(*problems)


def _read_file(path: str, data: bytes, budget: Budget, alone: bool) -> list[Shipped] | None:
    """None for a file that is not meant as a manifest. One that is meant so and is broken is an error."""
    name = PurePosixPath(path.lower())
    named_as_manifest = name.suffix in MANIFEST_SUFFIXES
    hidden = any(part.startswith(".") for part in name.parts)
    if not alone and (hidden or (name.suffix and not named_as_manifest)):
        return None
    try:
        objects = read_objects(data, path, budget)
    except InputError:
        if budget.is_spent:
            raise
        if name.stem in _OTHER_TOOLS or not (named_as_manifest or alone or is_meant_as_manifest(data)):
            return None
        if any(map(_is_meant_as_object, read_documents(data, path))):
            raise
        return None
    return None if any(is_kustomization(item.manifest) for item in objects) else objects


def is_meant_as_manifest(data: bytes) -> bool:
    """For a file whose name does not tell."""
    try:
        return any(map(_is_meant_as_object, read_documents(data, "")))
    except InputError:
        return False


def is_kustomization(document: dict[str, Any]) -> bool:
    return group_of(str(document.get("apiVersion"))) == "kustomize.config.k8s.io"


def _is_meant_as_object(document: Any) -> bool:
    if isinstance(document, list):
        return any(isinstance(item, dict) and {"apiVersion", "kind"} <= item.keys() for item in document)
    if not isinstance(document, dict) or is_kustomization(document):
        return False
    return len(document.keys() & {"apiVersion", "kind", "metadata"}) > 1


def _prepared(item: Shipped, warnings: list[str]) -> Shipped:
    if item.manifest["kind"] == CSV:
        raise InputError(
            f"{item.source} holds a {CSV}, but {ANNOTATIONS} is missing. "
            "An operator bundle has the folders manifests/ and metadata/ at its top."
        )
    return up_to_date(item, warnings)


def _package(objects: list[Shipped]) -> str:
    """What the labels call it, else the name of a workload, of an API group, or of any object."""
    candidates = [_common_label(objects, label) for label in ("part-of", "name", "instance")]
    candidates += sorted(item.name for item in objects if item.group_kind[0] == "apps")
    candidates += sorted(item.manifest["spec"]["group"] for item in objects if item.group_kind == CRD)
    candidates += sorted(item.name for item in objects)
    labels = (re.sub(r"[^a-z0-9]+", "-", name.lower())[:MAX_LABEL_LENGTH].strip("-") for name in candidates)
    return next(filter(None, labels), "manifests")


def _common_label(objects: list[Shipped], name: str) -> str:
    values = (item.manifest["metadata"].get("labels", {}).get(f"app.kubernetes.io/{name}") for item in objects)
    counts = Counter(value for value in values if value and len(value) <= MAX_LABEL_LENGTH and value.isprintable())
    return str(max(sorted(counts), key=counts.__getitem__, default=""))


def _content_version(objects: list[Shipped]) -> str:
    content = "".join(sorted(json.dumps(item.manifest, sort_keys=True) for item in objects))
    return f"0.0.0+{hashlib.sha256(content.encode()).hexdigest()[:12]}"
