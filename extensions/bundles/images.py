"""Points pods at mirrors, and gives them pull secrets."""

from typing import Any

from extensions.bundles.model import RenderOptions
from extensions.manifests.identity import Manifest
from extensions.manifests.workloads import containers, pod_template

RELATED_IMAGE = "RELATED_IMAGE_"  # how operators learn which images to run


def rewrite_images(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    if mirrors := options.config.get("imageMirrors"):
        for container in (container for pod in _pods(objects) for container in containers(pod)):
            related = [entry for entry in container.get("env") or () if entry["name"].startswith(RELATED_IMAGE)]
            for holder, field in [(container, "image"), *((entry, "value") for entry in related)]:
                if isinstance(image := holder.get(field), str) and image:
                    holder[field] = mirrored(image, mirrors)
    return objects


def add_pull_secrets(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    for name in options.config.get("imagePullSecrets", ()):
        for pod in _pods(objects):
            if {"name": name} not in pod.setdefault("imagePullSecrets", []):
                pod["imagePullSecrets"].append({"name": name})
    return objects


def mirrored(image: str, mirrors: list[dict[str, str]]) -> str:
    """The longest source wins. It must end where a part of the name does, so quay.io/a is no prefix of quay.io/ab."""
    full = _fully_named(image)
    by_source = {_full_source(entry["source"].rstrip("/")): entry["mirror"].rstrip("/") for entry in mirrors}
    for source in sorted(by_source, key=len, reverse=True):
        boundaries = ("", "/", ":", "@") if "/" in source else ("/",)  # after a host, a colon starts another port
        if full.startswith(source) and full[len(source) : len(source) + 1] in boundaries:
            return by_source[source] + full[len(source) :]
    return image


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
