"""The renderer of plain bundles: any set of manifests, such as a release file or the output of `helm template`."""

import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from posixpath import basename

from extensions.bundles import validators
from extensions.bundles.documents import (
    is_kustomization,
    is_meant_as_manifest,
    is_meant_as_object,
    read_each,
    read_objects,
    up_to_date,
)
from extensions.bundles.files import MANIFEST_SUFFIXES, Files
from extensions.bundles.model import LoadedBundle, Renderer, RenderOptions, Shipped, defined_apis
from extensions.bundles.registry_v1.schemas import ANNOTATIONS, CSV_KIND
from extensions.bundles.schemas import RBAC
from extensions.bundles.sops import refuse_encrypted
from extensions.errors import InputError
from extensions.manifests.kinds import CRD
from extensions.manifests.objects import MAX_LABEL_LENGTH, Manifest, ObjectKey
from extensions.manifests.values import copied
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

PLAIN = "plain"

INSTALL_HOOKS = {"pre-install", "post-install", "crd-install"}

CHART = "a Helm chart, not an image. Declare it with the source's keys chart and repository"

_ARCHIVE_HEAD_BYTES = 64 * 1024

_OTHER_TOOLS = ("chart", "kustomization", "readme")


_VALIDATORS = (
    validators.shipped_names_are_valid,
    validators.chosen_namespaces_are_valid,
    validators.apis_are_still_served,
    validators.bindings_refer_to_roles,
    validators.crd_names_are_unique,
    validators.crds_can_be_served,
)


class PlainRenderer(Renderer[LoadedBundle]):
    format = PLAIN

    def recognizes(self, files: Files) -> bool:
        """Refuses a chart or ciphertext: as plain manifests, they would give other objects than they mean."""
        if charts := marker_files(files, ("Chart.yaml",)):
            cause = "Give Leastwise the chart's own folder, with Chart.yaml, spelled so, at its top"
            raise InputError(f"{charts[0]}: this is a Helm chart among other files. {cause}.")
        for path in sorted(files):
            if path.lower().endswith((".tgz", ".tar.gz")) and not is_hidden(path) and _is_packaged_chart(files[path]):
                raise InputError(f"{path}: this is a Helm chart inside a folder. Give Leastwise that file alone.")
        taken = {path: data for path, data in files.items() if len(files) == 1 or _may_be_manifest(path)}
        refuse_encrypted(taken, is_meant_as_object)
        return True

    def load(self, files: Files) -> LoadedBundle:
        warnings: list[str] = []
        budget = Budget()

        def read(path: str) -> list[Shipped]:
            found = _read_file(path, files[path], budget, alone=len(files) == 1)
            if found is None:
                warnings.append(f"{path} is left out: it is not a Kubernetes manifest.")
            return [prepared(item, warnings) for item in found or []]

        return self.bundle_of(read_each(files, read, budget), warnings)

    def bundle_of(self, objects: list[Shipped], warnings: list[str]) -> LoadedBundle:
        objects = without_later_hooks(objects, warnings)
        if not objects:
            raise InputError("The bundle holds no Kubernetes objects. Manifests go in .yaml, .yml or .json files.")
        refuse_duplicates(objects)
        package = _package(objects)
        return LoadedBundle(
            format=self.format,
            package=package,
            version=_common_label(objects, "version") or _content_version(objects),
            display_name=package,
            description="",
            install_modes=(),
            warnings=tuple(warnings),
            shipped=tuple(objects),
            provided_apis=defined_apis(objects),
        )

    def validate(self, bundle: LoadedBundle) -> Iterable[str]:
        return (problem for check in _VALIDATORS for problem in check(bundle))

    def generate(self, bundle: LoadedBundle, options: RenderOptions, warnings: list[str]) -> Iterable[Manifest]:
        objects = placed(bundle, options)
        refuse_duplicates(objects)  # two may turn out to be one only now that they have their namespaces
        warnings += validators.operator_conditions_in_roles(objects)
        warnings += validators.binds_a_role_that_is_not_shipped(objects)
        warnings += validators.binds_an_account_elsewhere(objects, options.namespace)
        return [copied(item.manifest) for item in objects]


def placed(bundle: LoadedBundle, options: RenderOptions) -> list[Shipped]:
    """An object may choose its namespace. The results share their content with the bundle."""
    kinds = options.kinds.with_crds(item.manifest for item in bundle.shipped)
    objects = []
    for item in bundle.shipped:
        metadata = dict(item.manifest["metadata"])
        own = metadata.pop("namespace", None)
        if kinds.resource(item.manifest).namespaced:
            metadata["namespace"] = own or options.namespace
        manifest = item.manifest | {"metadata": metadata}
        if item.group_kind == (RBAC, "ClusterRoleBinding") and "subjects" in manifest:
            manifest["subjects"] = [_at_home(subject, options.namespace) for subject in manifest["subjects"]]
        objects.append(Shipped(item.source, manifest))
    return objects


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


def without_later_hooks(objects: list[Shipped], warnings: list[str]) -> list[Shipped]:
    """`helm template` prints hooks too. A clean-up Job would run at once, and those often delete users' data."""
    kept = []
    for item in objects:
        hooks = (item.manifest["metadata"].get("annotations") or {}).get("helm.sh/hook", "")
        if hooks and INSTALL_HOOKS.isdisjoint(hook.strip() for hook in hooks.split(",")):
            warnings.append(f"{item.place} is left out: it is a Helm hook that does not run on install.")
            continue
        if hooks:
            warnings.append(f"{item.place} is a Helm hook, and is applied as an ordinary object.")
        kept.append(item)
    return kept


def marker_files(files: Files, names: Collection[str], *, hidden_too: bool = False) -> list[str]:
    """The files by which another tool knows its folders, from the top down. In any case, as macOS finds them."""
    budget, folded = Budget(), {name.lower() for name in names}
    named = [path for path in files if basename(path).lower() in folded and (hidden_too or not is_hidden(path))]
    found = [path for path in named if _is_marker(path, files[path], budget, is_spelled_so=basename(path) in names)]
    return sorted(found, key=lambda path: (path.count("/"), path))


def manifest_files(files: Files) -> list[str]:
    """Those that a plain bundle would not leave out."""
    budget = Budget()

    def counts(path: str) -> bool:
        try:
            return bool(_read_file(path, files[path], budget, alone=False))
        except InputError:
            if budget.is_spent:
                raise
            return True

    return sorted(filter(counts, files))


def _may_be_manifest(path: str) -> bool:
    return not is_hidden(path) and PurePosixPath(path.lower()).suffix in ("", *MANIFEST_SUFFIXES)


def _at_home(subject: Manifest, namespace: str) -> Manifest:
    if subject["kind"] != "ServiceAccount" or subject.get("namespace"):
        return subject
    return subject | {"namespace": namespace}


def _read_file(path: str, data: bytes, budget: Budget, alone: bool) -> list[Shipped] | None:
    """None for a file that is not meant as a manifest. One that is meant so and is broken is an error."""
    name = PurePosixPath(path.lower())
    named_as_manifest = name.suffix in MANIFEST_SUFFIXES
    if not alone and not _may_be_manifest(path):
        return None
    try:
        objects = read_objects(data, path, budget)
    except InputError:
        if budget.is_spent:
            raise
        if name.stem in _OTHER_TOOLS or not (named_as_manifest or alone or is_meant_as_manifest(data)):
            return None
        if any(map(is_meant_as_object, read_documents(data, path))):
            raise
        return None
    return None if any(is_kustomization(item.manifest) for item in objects) else objects


def prepared(item: Shipped, warnings: list[str]) -> Shipped:
    if item.manifest["kind"] == CSV_KIND:
        raise InputError(
            f"{item.source} holds a {CSV_KIND}, but {ANNOTATIONS} is missing. "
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


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def _is_marker(path: str, data: bytes, budget: Budget, *, is_spelled_so: bool) -> bool:
    try:
        documents = read_documents(data, path, budget)
    except InputError:
        if budget.is_spent:
            raise
        return is_spelled_so
    # Manifests take these names too: `helm template > chart.yaml`, or Flux's own kind Kustomization.
    return not any(map(_is_object, documents))


def _is_object(document: object) -> bool:
    if not isinstance(document, dict) or is_kustomization(document):
        return False
    return {"apiVersion", "kind"} <= document.keys() and bool(document.keys() & {"metadata", "items"})


def _is_packaged_chart(data: bytes) -> bool:
    """`helm package` writes Chart.yaml first, so the start tells, and a compression bomb is never unpacked."""
    try:
        return b"/Chart.yaml\0" in zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(data, _ARCHIVE_HEAD_BYTES)
    except zlib.error:
        return False
