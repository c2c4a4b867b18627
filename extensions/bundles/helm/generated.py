"""Keeping the values that a chart generates, such as passwords and certificates, from one revision to the next.

What differs between renders of the same input is generated. Each such part of a value is looked for in the same place
of the installed object, and what is found there takes its place wherever it appears.
"""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from extensions.bundles.helm.derived import PEM, outdated
from extensions.bundles.model import ClusterReader
from extensions.bundles.secrecy import counterparts
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.hooks import is_hook
from extensions.manifests.kinds import Kinds
from extensions.manifests.masks import texts_in
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, children, pointer
from extensions.rbac.lookups import Lookup

Span = tuple[int, int]

SMALLEST_GAP = 3  # fewer equal characters than this may be chance, or the dashes of a UUID
SHORTEST_ENCODED = 12
NAME: Path = ("metadata", "name")
_BYTES = "latin-1"  # any bytes as text, and back
_WORD = "[A-Za-z0-9]"
# One word, though renders that are a second apart differ only in its end.
_TIMESTAMP = r"\d{4}-\d\d-\d\d[T _]\d\d:\d\d:\d\d[-+.:\dZ]*(?: [-+]\d{4} \w+(?: m=[-+.\d]+)?)?"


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
            return all(_decoded(sample) is not None for sample in self.samples)
        texts = [_decoded(sample) or "" for sample in self.samples]
        return all(len(text) >= SHORTEST_ENCODED and re.fullmatch(r"[\s -~]+", text, re.ASCII) for text in texts)

    @cached_property
    def texts(self) -> list[str]:
        return [_decoded(sample) or "" for sample in self.samples] if self.is_encoded else self.samples

    @cached_property
    def spans(self) -> list[Span]:
        return _spans(self.texts)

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
            return (_decoded(text) or "") if self.is_encoded and self.path[0] == "stringData" else text
        value: Any = earlier
        for step in self.path:
            value = _children(value).get(step, ("", None))[1]
        return "" if not isinstance(value, str) else (_decoded(value) or "") if self.is_encoded else value

    def fill(self, kept: Mapping[str, str]) -> None:
        text = self.texts[0]
        for start, end in reversed(self.spans):
            text = text[:start] + kept.get(text[start:end], text[start:end]) + text[end:]
        self.holder[self.index] = base64.b64encode(text.encode(_BYTES)).decode() if self.is_encoded else text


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

    def keep(self, generated: list[Slot], looked_up: list[Slot]) -> None:
        """`looked_up` are the texts that were made from a Secret on the cluster."""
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
        for slot in values:
            slot.fill(self._kept)
        self._spare_pods([slot for slot in (*generated, *looked_up) if slot.restarts_pods])

    def parts(self, generated: Iterable[Slot]) -> list[str]:
        """As they stand in the objects now."""
        return [self._kept.get(part, part) for slot in generated if slot.path != NAME for part in slot.parts]

    def _keep_name(self, slot: Slot) -> None:
        """Or each render would need another grant."""
        key, taken = ObjectKey.of(slot.manifest), set(map(ObjectKey.of, self._objects))
        pattern = _skeleton(slot.texts[0], slot.spans)
        for other in map(ObjectKey.of, (*self._cluster.installed, *self._cluster.proposed)):
            if other[:3] == key[:3] and other not in taken and re.fullmatch(pattern, other.name):
                self._match(slot, other.name)
                break
        slot.fill(self._kept)

    def _match(self, slot: Slot, earlier: str) -> None:
        for span, part in zip(slot.spans, slot.parts, strict=True):
            if part not in self._kept and (found := _counterpart(slot.texts[0], span, slot.spans, earlier)):
                self._kept[part] = found

    def _spare_pods(self, annotations: list[Slot]) -> None:
        """What a checksum covers is not known, so it stays only while every Secret and ConfigMap does."""
        data = (item for item in self._objects if item["kind"] in ("Secret", "ConfigMap") and not is_hook(item))
        is_same = bool(annotations) and all(_has_data_of(item, self._earlier(item)) for item in data)
        for slot in annotations:
            if is_same and (earlier := slot.text_in(self._earlier(slot.manifest))) and not slot.is_encoded:
                slot.holder[slot.index] = earlier
            else:
                slot.fill(self._kept)

    def _earlier(self, manifest: Manifest) -> Manifest | None:
        """As installed; else as on the cluster, where it is being adopted; else as last rendered."""
        key = ObjectKey.of(manifest)
        if installed := _find(self._cluster.installed, manifest):
            return installed
        if key not in self._live:
            plural = self._kinds.resource(manifest).plural
            self._live[key] = self._cluster.look_up(Lookup(manifest["apiVersion"], key.kind, plural, *key[2:]))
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


def _is_reordered(slot: Slot, sample: int, texts: set[str]) -> bool:
    if slot.samples[0] == slot.samples[sample]:
        return False
    ours, theirs = (sorted(re.findall(f"{_WORD}+", slot.texts[number])) for number in (0, sample))
    return slot.samples[0] in texts or ours == theirs


def _spans(texts: list[str]) -> list[Span]:
    """Where the first text differs from the others. A PEM block is one part."""
    pieces = [PEM.split(text) for text in texts]
    if len(set(map(len, pieces))) > 1:
        return [(0, len(texts[0]))]
    spans, offset = [], 0
    for number, alike in enumerate(zip(*pieces, strict=True)):
        if len(set(alike)) > 1:
            inside = [(0, len(alike[0]))] if number % 2 else _differing(alike)
            spans += [(offset + start, offset + end) for start, end in inside]
        offset += len(alike[0])
    return spans


def _differing(texts: Sequence[str]) -> list[Span]:
    """Widened to whole words, since random texts share a character now and then."""
    text = texts[0]
    if len(set(map(len, texts))) == 1:
        places = {index for index, chars in enumerate(zip(*texts, strict=True)) if len(set(chars)) > 1}
    else:
        start = len(commonprefix(texts))
        places = set(range(start, len(text) - len(commonprefix([each[start:][::-1] for each in texts]))))
    words = [word.span() for word in re.finditer(f"{_TIMESTAMP}|{_WORD}+|.", text, re.DOTALL)]
    spans: list[Span] = []
    for start, end in (word for word in words if not places.isdisjoint(range(*word))):
        joins = spans and start - spans[-1][1] < SMALLEST_GAP and "\n" not in text[spans[-1][1] : start]
        spans.append((spans.pop()[0] if joins else start, end))
    if len(spans) == 1 and spans[0][0] < SMALLEST_GAP and len(text) - spans[0][1] < SMALLEST_GAP:
        return [(0, len(text))]
    return spans


def _skeleton(text: str, spans: list[Span]) -> str:
    fixed = [text[before[1] : after[0]] for before, after in pairwise([(0, 0), *spans, (len(text), 0)])]
    return f"{_WORD}+".join(map(re.escape, fixed))


def _counterpart(text: str, span: Span, spans: list[Span], earlier: str) -> str:
    """What the earlier text has in the place of this part. The words around it on its line show the place."""
    start, end = span
    if PEM.fullmatch(text, start, end):
        patterns = [PEM.pattern]
    elif span == (0, len(text)):
        return earlier
    else:
        left = max([text.rfind("\n", 0, start) + 1, *(other[1] for other in spans if other[1] <= start)])
        right = min([f"{text}\n".find("\n", end), *(other[0] for other in spans if other[0] >= end)])
        before, after = re.escape(text[left:start]), re.escape(text[end:right])
        part = f"(?<!{_WORD})(.{{{end - start}}})(?!{_WORD})"
        patterns = [before + part + after, *([before + part] if before else []), *([part + after] if after else [])]
    for pattern in patterns:
        turn = sum(found.start(1) < start for found in re.finditer(pattern, text))
        if later := re.findall(pattern, earlier)[turn:]:
            return str(later[0])
    return ""


def _data(manifest: Manifest) -> dict[str, str]:
    data = manifest.get("data") or {}
    if manifest["kind"] != "Secret":
        return {**data, **(manifest.get("binaryData") or {})}
    typed = {key: text.encode().decode(_BYTES) for key, text in (manifest.get("stringData") or {}).items()}
    return {key: _decoded(value) or "" for key, value in data.items()} | typed


def _has_data_of(manifest: Manifest, earlier: Manifest | None) -> bool:
    """On the cluster, others may have added keys."""
    if not earlier:
        return False
    ours, theirs = _data(manifest).items(), _data(earlier).items()
    return ours <= theirs if "uid" in earlier["metadata"] else ours == theirs


def _decoded(text: str) -> str | None:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True).decode(_BYTES)
    except (binascii.Error, ValueError):
        return None
