"""Keeping the values that a chart generates, such as passwords and certificates, from one revision to the next.

What differs between renders of the same input is generated. Each such part of a value is looked for in the same place
of the installed object, and what is found there takes its place wherever it appears.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from os.path import commonprefix
from typing import Any

from extensions.bundles.helm.anchors import SMALLEST_GAP, WORD, Span, counterparts_in, generated_spans, skeleton
from extensions.bundles.helm.derived import PEM, outdated, rederived
from extensions.bundles.model import ClusterReader
from extensions.bundles.secrecy import counterparts
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.encodings import BYTES, decoded, encoded, is_encoded_text
from extensions.manifests.hooks import is_hook
from extensions.manifests.kinds import Kinds
from extensions.manifests.masks import texts_in
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, children, pointer
from extensions.rbac.lookups import Lookup

NAME: Path = ("metadata", "name")


@dataclass(eq=False)
class Slot:
    """A text in an object that differs from one render to the next."""

    manifest: Manifest
    path: Path
    holder: Any
    index: str | int
    samples: list[str]  # this render's first

    @cached_property
    def is_encoded(self) -> bool:
        if (self.manifest["kind"], self.path[0]) in (("Secret", "data"), ("ConfigMap", "binaryData")):
            return all(decoded(sample) is not None for sample in self.samples)
        return all(map(is_encoded_text, self.samples))

    @cached_property
    def texts(self) -> list[str]:
        return [decoded(sample) or "" for sample in self.samples] if self.is_encoded else self.samples

    @cached_property
    def spans(self) -> list[Span]:
        return generated_spans(self.texts)

    @property
    def parts(self) -> list[str]:
        return [self.texts[0][start:end] for start, end in self.spans]

    @property
    def place(self) -> str:
        return f"{ObjectKey.of(self.manifest)} {pointer(self.path)}"

    @property
    def restarts_pods(self) -> bool:
        """Such an annotation is a checksum, or a nonce that stands for one."""
        pod = pod_spec_path(self.manifest) or ()
        return bool(pod[1:]) and self.path[:-1] == (*pod[:-1], "metadata", "annotations")

    def text_in(self, earlier: Manifest | None) -> str:
        if earlier and self.manifest["kind"] == "Secret" and self.path[0] in ("data", "stringData"):
            text = _data(earlier).get(self.path[1], "")
            return (decoded(text) or "") if self.is_encoded and self.path[0] == "stringData" else text
        ours: Any = self.manifest
        value: Any = earlier
        for step in self.path:
            index, inner = _children(ours)[step]
            is_unnamed = isinstance(ours, list) and children(ours) is None
            value = _same_entry(ours, index, value) if is_unnamed else _children(value).get(step, ("", None))[1]
            ours = inner
        return "" if not isinstance(value, str) else (decoded(value) or "") if self.is_encoded else value

    def fill(self, kept: Mapping[str, str]) -> None:
        text = self.texts[0]
        for start, end in reversed(self.spans):
            text = text[:start] + kept.get(text[start:end], text[start:end]) + text[end:]
        self.holder[self.index] = encoded(text) if self.is_encoded else text


def slots_in(renders: Sequence[Sequence[Manifest]]) -> list[Slot]:
    """They lie in the objects of the first render. Secrets come first, since other objects only repeat those."""
    ours, *others = renders
    paired = zip(ours, *(counterparts(ours, other) for other in others), strict=True)
    slots = [slot for first, *rest in paired for slot in _slots(first, first, rest, ())]
    if not slots:
        return []
    # What merely comes in another order, as from Sprig's `keys`, is not generated.
    elsewhere = [set(texts_in(list(other))) for other in others]
    new = (slot for slot in slots if not any(_is_reordered(slot, n, texts) for n, texts in enumerate(elsewhere, 1)))
    return sorted(new, key=lambda slot: slot.manifest["kind"] != "Secret")


class Keeper:
    """Puts the installed values into a render's objects."""

    def __init__(
        self, objects: list[Manifest], cluster: ClusterReader, kinds: Kinds, values: Mapping[str, Any]
    ) -> None:
        self._objects, self._cluster, self._kinds, self._values = objects, cluster, kinds, values
        self._kept: dict[str, str] = {}  # by the fresh part whose place it takes
        self._live: dict[ObjectKey, Manifest | None] = {}

    def keep(self, generated: list[Slot], looked_up: list[Slot], *, reads_others: bool) -> None:
        """`looked_up` are the texts that were made from a Secret on the cluster, which may be one of `others`."""
        for slot in generated:
            if slot.path == NAME:
                self._keep_name(slot)
        values = [slot for slot in generated if not slot.restarts_pods]
        for slot in values:
            if self._cluster.generated.get(slot.place, length := _length(slot)) == length:
                self._match(slot, slot.text_in(self._earlier(slot.manifest)))
        fresh = [part for slot in values for part in slot.parts]
        for part in outdated(fresh, self._kept, self._values, datetime.now(UTC)):
            self._kept.pop(part, None)
        self._kept |= rederived(fresh, self._kept, self._values)
        for slot in values:
            slot.fill(self._kept)
        annotations = [slot for slot in (*generated, *looked_up) if slot.restarts_pods]
        # What a checksum covers is not known, so it stays only while every Secret and ConfigMap is known to.
        self._fill_annotations(annotations, stays=bool(annotations) and not reads_others and self._has_same_data())

    def parts(self, generated: Iterable[Slot]) -> list[str]:
        """As they stand in the objects now."""
        return [self._kept.get(part, part) for slot in generated if slot.path != NAME for part in slot.parts]

    def _keep_name(self, slot: Slot) -> None:
        """Or each render would need another grant."""
        key, taken = ObjectKey.of(slot.manifest), set(map(ObjectKey.of, self._objects))
        pattern = skeleton(slot.texts[0], slot.spans)
        for other in map(ObjectKey.of, (*self._cluster.installed, *self._cluster.proposed)):
            if other[:3] == key[:3] and other not in taken and re.fullmatch(pattern, other.name):
                self._match(slot, other.name)
                break
        slot.fill(self._kept)

    def _match(self, slot: Slot, earlier: str) -> None:
        for part, found in zip(slot.parts, counterparts_in(earlier, slot.texts[0], slot.spans), strict=True):
            if found:
                self._kept.setdefault(part, found)

    def _fill_annotations(self, annotations: list[Slot], *, stays: bool) -> None:
        for slot in annotations:
            if stays and (earlier := slot.text_in(self._earlier(slot.manifest))) and not slot.is_encoded:
                slot.holder[slot.index] = earlier
            else:
                slot.fill(self._kept)

    def _has_same_data(self) -> bool:
        """A hook's object need not be there."""
        pairs = ((item, self._earlier(item)) for item in self._objects if item["kind"] in ("Secret", "ConfigMap"))
        return all(_has_data_of(item, earlier) for item, earlier in pairs if earlier or not is_hook(item))

    def _earlier(self, manifest: Manifest) -> Manifest | None:
        """As installed; else as on the cluster, where it is being adopted; else as last rendered."""
        key = ObjectKey.of(manifest)
        if installed := _find(self._cluster.installed, manifest):
            return installed
        if key not in self._live:
            self._live[key] = self._cluster.look_up(Lookup.of(manifest, self._kinds))
        return self._live[key] or _find(self._cluster.proposed, manifest)


def lengths(generated: Iterable[Slot]) -> dict[str, int]:
    """A value that now comes in another length is made from something else, and is not kept."""
    return {slot.place: _length(slot) for slot in generated if _length(slot)}


def _length(slot: Slot) -> int:
    is_whole = slot.spans == [(0, len(slot.texts[0]))] and not PEM.search(slot.texts[0])
    return len(slot.texts[0]) if is_whole and len(set(map(len, slot.texts))) == 1 else 0


def _find(manifests: Sequence[Manifest], wanted: Manifest) -> Manifest | None:
    key = ObjectKey.of(wanted)
    same = [manifest for manifest in manifests if ObjectKey.of(manifest) == key]
    return max(same, key=lambda manifest: is_hook(manifest) == is_hook(wanted), default=None)


def _slots(manifest: Manifest, value: Any, others: list[Any], path: Path) -> Iterator[Slot]:
    insides = [_children(other) for other in others]
    for step, (index, inner) in _children(value).items():
        theirs = [inside[step][1] for inside in insides if step in inside]
        if len(theirs) < len(others) or all(other == inner for other in theirs):
            continue
        if all(isinstance(each, str) for each in (inner, *theirs)):
            yield Slot(manifest, (*path, step), value, index, [inner, *theirs])
        else:
            yield from _slots(manifest, inner, theirs, (*path, step))


def _children(value: Any) -> dict[str, tuple[Any, Any]]:
    """By step, each with its index. Entries of a list go by their names where they have some."""
    if isinstance(value, dict):
        return {key: (key, inner) for key, inner in value.items()}
    if not isinstance(value, list):
        return {}
    return dict(zip(children(value) or map(str, range(len(value))), enumerate(value), strict=True))


def _same_entry(ours: list[Any], index: int, theirs: Any) -> Any:
    """In a list without names: the entry most like it, or for a random text, the one after the same neighbour."""

    def likeness(own: int, other: int) -> tuple[int, bool, bool]:
        follows_alike = ours[max(own - 1, 0) : own] == theirs[max(other - 1, 0) : other]
        return _shared(ours[own], theirs[other]), follows_alike, own == other

    if not isinstance(theirs, list) or not theirs:
        return None
    best = max(range(len(theirs)), key=partial(likeness, index))
    is_anothers = any(_shared(entry, theirs[best]) > _shared(ours[index], theirs[best]) for entry in ours)
    return theirs[best] if not is_anothers and (any(likeness(index, best)[:2]) or len(ours) == len(theirs)) else None


def _shared(entry: Any, other: Any) -> int:
    if isinstance(entry, dict) and isinstance(other, dict):
        return sum(other.get(key) == value for key, value in entry.items())
    prefix = len(commonprefix([str(entry), str(other)]))
    return prefix if prefix > SMALLEST_GAP or entry == other else 0


def _is_reordered(slot: Slot, sample: int, texts: set[str]) -> bool:
    if slot.samples[0] == slot.samples[sample]:
        return False
    ours, theirs = (sorted(re.findall(f"{WORD}+", slot.texts[number])) for number in (0, sample))
    return slot.samples[0] in texts or ours == theirs


def _data(manifest: Manifest) -> dict[str, str]:
    data = manifest.get("data") or {}
    if manifest["kind"] != "Secret":
        return {**data, **(manifest.get("binaryData") or {})}
    typed = {key: text.encode().decode(BYTES) for key, text in (manifest.get("stringData") or {}).items()}
    return {key: decoded(value) or "" for key, value in data.items()} | typed


def _has_data_of(manifest: Manifest, earlier: Manifest | None) -> bool:
    """On the cluster, others may have added keys."""
    if not earlier:
        return False
    ours, theirs = _data(manifest).items(), _data(earlier).items()
    return ours <= theirs if "uid" in earlier["metadata"] else ours == theirs
