"""Where objects name images: as a container's own, and in the variables and flags that tell an operator what to run."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from extensions.manifests.contents import containers, pod_template
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.values import copied

Change = Callable[[str], str]

RELATED_IMAGE = "RELATED_IMAGE_"  # how operators learn which images to run

_HOST = r"(?:localhost(?::\d+)?|[a-z0-9-]+(?:(?:\.[a-z0-9-]+)+(?::\d+)?|:\d+))"
_PATH = r"[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*"
_DIGEST = r"@sha\d+:[0-9a-f]+"
_VERSION = rf"(?::(?:[\w.-]|\$\(\w+\))+(?:{_DIGEST})?|{_DIGEST})"  # Kubernetes fills in $(VARIABLE)
_EVIDENT_IMAGE = re.compile(rf"""(?<![^\s=,;"'\[]){_HOST}/{_PATH}{_VERSION}(?![^\s,;"'\]])""")
_NAMED_IMAGE = re.compile(rf"{_HOST}/{_PATH}{_VERSION}?|(?!{_HOST}$){_PATH}{_VERSION}|[a-z0-9-]+:\d+")
_NAMES_IMAGES = re.compile(r"images?([-_.]?(name|ref|repo|repository))?$|^RELATED_IMAGE_", re.IGNORECASE)


class Use(StrEnum):
    CONTAINER = "container"
    VOLUME = "volume"
    RELATED = "related"


class NamedImage(NamedTuple):
    key: ObjectKey
    holder: str  # the name of the container or the volume
    use: Use
    image: str  # as it is written

    @property
    def is_whole(self) -> bool:
        """An operator may add a tag to a bare repository, and Kubernetes fills in $(VARIABLE)."""
        return self.use != Use.RELATED or (":" in self.image.rpartition("/")[2] and "$(" not in self.image)


def images_in(objects: Iterable[Manifest]) -> list[NamedImage]:
    found: dict[NamedImage, None] = {}

    def note(named: NamedImage) -> str:
        found[named] = None
        return named.image

    _changed(objects, note)
    return list(found)


def with_images(objects: Iterable[Manifest], replacements: Mapping[str, str]) -> list[Manifest]:
    """The objects that it is given stay as they are."""
    return _changed(
        objects, lambda named: replacements.get(named.image, named.image) if named.is_whole else named.image
    )


def change_own_image(container: dict[str, Any], change: Change, field: str = "image") -> None:
    if isinstance(image := container.get(field), str) and image:
        container[field] = change(image)


def change_related_images(container: dict[str, Any], change: Change) -> None:
    for entry in container.get("env") or ():
        if isinstance(value := entry.get("value"), str) and value:
            name = entry.get("name") or ""
            is_image = name.startswith(RELATED_IMAGE) and "," not in value
            entry["value"] = change(value) if is_image else _changed_text(value, name, change)
    for field in ("command", "args"):
        if isinstance(words := container.get(field), list):
            flags = ["", *(word if str(word).startswith("-") and "=" not in str(word) else "" for word in words)]
            container[field] = [
                _changed_text(word, str(flag), change) if isinstance(word, str) else word
                for flag, word in zip(flags, words, strict=False)
            ]


def _changed(objects: Iterable[Manifest], change: Callable[[NamedImage], str]) -> list[Manifest]:
    def at(key: ObjectKey, holder: dict[str, Any], use: Use) -> Change:
        return lambda image: change(NamedImage(key, str(holder.get("name", "")), use, image))

    results = [copied(item) if pod_template(item) else item for item in objects]
    for key, pod in _pods(results):
        for container in containers(pod):
            change_own_image(container, at(key, container, Use.CONTAINER))
            change_related_images(container, at(key, container, Use.RELATED))
        for volume in pod.get("volumes") or ():
            if isinstance(source := volume.get("image"), dict):
                change_own_image(source, at(key, volume, Use.VOLUME), "reference")
    return results


def _pods(objects: list[Manifest]) -> Iterator[tuple[ObjectKey, dict[str, Any]]]:
    for item in objects:
        if (template := pod_template(item)) and template.get("spec"):
            yield ObjectKey.of(item), template["spec"]


def _changed_text(text: str, name: str, change: Change) -> str:
    """`quay.io/a/b:1` is an image wherever it stands.

    `redis:7` may be a host and a port, and `quay.io/a` a label's key, so those count only where the `name` of their
    flag or variable says so.
    """
    key, equals, value = text.rpartition("=")
    if _NAMES_IMAGES.search(key or name) and all(map(_NAMED_IMAGE.fullmatch, parts := value.split(","))):
        return key + equals + ",".join(map(change, parts))
    return _EVIDENT_IMAGE.sub(lambda image: change(image[0]), text)
