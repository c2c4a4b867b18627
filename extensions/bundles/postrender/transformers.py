"""What each setting of `config` does to the objects, patches aside."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from extensions.bundles.certificates import CERTIFICATE_FOR
from extensions.bundles.model import Api, RenderOptions
from extensions.bundles.postrender.images import change_own_image, change_related_images
from extensions.manifests.contents import containers, pod_template
from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.schemas.builtin import structs
from extensions.manifests.values import copied

Fields = dict[str, Any]
Mirrors = list[dict[str, str]]

FIELDS = {"commonLabels": "labels", "commonAnnotations": "annotations"}


def apply_deployment_config(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """Merges it into Deployments, by OLM's rules."""
    config = options.config.get("deploymentConfig")
    if not config:
        return objects
    return [_configured(item, config) if ObjectKey.of(item)[:2] == ("apps", "Deployment") else item for item in objects]


def add_common_metadata(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """An object's own keys win, since selectors depend on them. A patch can change those."""
    holders = [*objects, *filter(None, map(pod_template, objects))]
    for setting, field in FIELDS.items():
        if common := options.config.get(setting):
            for holder in holders:
                metadata = holder.setdefault("metadata", {})
                metadata[field] = common | (metadata.get(field) or {})
    return objects


def rewrite_images(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    if mirrors := options.config.get("imageMirrors"):
        for container in (container for pod in _pods(objects) for container in containers(pod)):
            change_own_image(container, partial(mirrored, mirrors=mirrors))
            change_related_images(container, partial(mirrored, mirrors=mirrors))
    return objects


def add_pull_secrets(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    for name in options.config.get("imagePullSecrets", ()):
        for pod in _pods(objects):
            if {"name": name} not in pod.setdefault("imagePullSecrets", []):
                pod["imagePullSecrets"].append({"name": name})
    return objects


def mirrored(image: str, mirrors: Mirrors) -> str:
    """The longest source wins. It must end where a part of the name does, so quay.io/a is no prefix of quay.io/ab."""
    full = _fully_named(image)
    by_source = {_full_source(entry["source"].rstrip("/")): entry["mirror"].rstrip("/") for entry in mirrors}
    for source in sorted(by_source, key=len, reverse=True):
        boundaries = ("", "/", ":", "@") if "/" in source else ("/",)  # after a host, a colon starts another port
        if full.startswith(source) and full[len(source) : len(source) + 1] in boundaries:
            return by_source[source] + full[len(source) :]
    return image


def omit_kinds(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """Leaves out the kinds that the user does not want, or that the cluster lacks."""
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


def _configured(original: Manifest, config: Fields) -> Manifest:
    deployment = copied(original)
    template = deployment["spec"]["template"]
    _configure_pod(template["spec"], copied(config))
    for container in template["spec"]["containers"]:  # OLM leaves init containers alone
        _configure_container(container, copied(config))
    if annotations := config.get("annotations"):
        for metadata in (deployment["metadata"], template.setdefault("metadata", {})):
            metadata["annotations"] = annotations | metadata.get("annotations", {})
    return deployment


def _configure_pod(pod: Fields, config: Fields) -> None:
    _replace_by_name(pod, config, "volumes")
    _append_new(pod, config, "tolerations")
    _replace_whole(pod, config, "nodeSelector")
    if "affinity" in config:
        _merge_affinity(pod, config["affinity"])


def _configure_container(container: Fields, config: Fields) -> None:
    _replace_by_name(container, config, "env")
    _replace_by_name(container, config, "volumeMounts")
    _append_new(container, config, "envFrom")
    _replace_whole(container, config, "resources")


def _replace_by_name(target: Fields, config: Fields, field: str) -> None:
    """An entry takes the place of its namesake, since later variables may refer to earlier ones."""
    for entry in config.get(field, []):
        entries = target.setdefault(field, [])
        names = [existing["name"] for existing in entries]
        if entry["name"] in names:
            entries[names.index(entry["name"])] = entry
        else:
            entries.append(entry)


def _append_new(target: Fields, config: Fields, field: str) -> None:
    for entry in config.get(field, []):
        if entry not in target.setdefault(field, []):
            target[field].append(entry)


def _replace_whole(target: Fields, config: Fields, field: str) -> None:
    if field in config:
        _set_or_erase(target, field, config[field])


def _merge_affinity(pod: Fields, affinity: Fields) -> None:
    """`{}` erases all of it. Otherwise each part is kept if absent, erased if empty, and else replaced."""
    merged = pod.get("affinity", {}) | affinity if affinity else {}
    _set_or_erase(pod, "affinity", {part: terms for part, terms in merged.items() if terms})


def _set_or_erase(target: Fields, field: str, value: Fields) -> None:
    if value:
        target[field] = value
    else:
        target.pop(field, None)


def _fully_named(image: str) -> str:
    first, slash, rest = image.partition("/")
    host, path = (first, rest) if slash and _is_host(first) else ("docker.io", image)
    return f"{host}/library/{path}" if host == "docker.io" and "/" not in path else f"{host}/{path}"


def _full_source(source: str) -> str:
    return source if _is_host(source.partition("/")[0]) else _fully_named(source)


def _is_host(part: str) -> bool:
    return "." in part or ":" in part or part == "localhost"


def _pods(objects: list[Manifest]) -> list[dict[str, Any]]:
    return [template["spec"] for item in objects if (template := pod_template(item)) and template.get("spec")]


def _names(key: ObjectKey) -> set[str]:
    return {key.kind, f"{key.kind}.{key.group}"}
