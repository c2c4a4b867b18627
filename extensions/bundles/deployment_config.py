"""Merges `config.deploymentConfig` into Deployments, by OLM's rules."""

from typing import Any

from extensions.bundles.model import RenderOptions
from extensions.manifests.copies import copied
from extensions.manifests.identity import Manifest, ObjectKey

Fields = dict[str, Any]


def apply_deployment_config(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    config = options.config.get("deploymentConfig")
    if not config:
        return objects
    return [_configured(item, config) if ObjectKey.of(item)[:2] == ("apps", "Deployment") else item for item in objects]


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
