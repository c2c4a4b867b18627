"""Leaves out the kinds that the user does not want, or that the cluster lacks."""

from collections.abc import Iterable

from extensions.bundles.model import RenderOptions
from extensions.bundles.serving import CERTIFICATE_FOR
from extensions.manifests.api_fields import structs
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.retention import is_crd

Api = tuple[str, str, str]  # group, version and kind


def omit_kinds(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    named = options.config.get("omitKinds", ())
    # A webhook cannot do without its certificate.
    optional = [
        ObjectKey.of(item) for item in objects if CERTIFICATE_FOR not in item["metadata"].get("annotations", {})
    ]
    causes = {key: "config.omitKinds names its kind" for key in optional if not _names(key).isdisjoint(named)}
    present = {name for item in objects for name in _names(ObjectKey.of(item))}
    warnings += [f"config.omitKinds: the bundle has no {name}." for name in named if name not in present]
    if options.config.get("omitUnservedKinds"):
        lacking = unserved(objects, options.served)
        causes |= {ObjectKey.of(item): f"the cluster does not serve it in {item['apiVersion']}" for item in lacking}
    warnings += [f"{key} is left out: {cause}." for key, cause in causes.items()]
    return [item for item in objects if ObjectKey.of(item) not in causes]


def unserved(objects: Iterable[Manifest], served: frozenset[Api] | None) -> list[Manifest]:
    """The objects that neither the cluster nor a CRD among them has a kind for. With no cluster, a bare one."""
    objects = list(objects)
    defined = {
        (item["spec"]["group"], version.get("name"), item["spec"]["names"]["kind"])
        for item in objects
        if is_crd(ObjectKey.of(item))
        for version in item["spec"].get("versions") or ()
    }

    def is_served(item: Manifest) -> bool:
        group, _, version = item["apiVersion"].rpartition("/")
        api = group, version, item["kind"]
        return api in defined or (any(structs(item)) if served is None else api in served)

    return [item for item in objects if not is_served(item)]


def _names(key: ObjectKey) -> set[str]:
    return {key.kind, f"{key.kind}.{key.group}"}
