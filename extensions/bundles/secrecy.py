"""Finding where in the rendered objects a secret has come to be.

A template can encode, join or hash it. So the objects are compared with those that other secrets would have given.
"""

import re
import string
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Any

from extensions.errors import InputError
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.encodings import BYTES, decoded, encoded, is_encoded_text
from extensions.manifests.kinds import is_built_in, is_crd
from extensions.manifests.masks import Mask, Steps, spellings, texts_in
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT, children
from extensions.rbac.needs import ADMISSION_GROUP
from extensions.rbac.objects import RBAC_GROUP
from extensions.rbac.pods import OPENING_KINDS

_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_PLAIN, _SHIFTED = "".join(_ALPHABETS), "".join(alphabet[1:] + alphabet[0] for alphabet in _ALPHABETS)
_STAND_IN = "c3RhbmRpbnN0YW5kaW5zdGFuZGlu"  # it passes for a password, and for base64
_PEM_LINE = re.compile(r"^( *)([A-Za-z0-9+/]{32})([A-Za-z0-9+/]+)", re.MULTILINE)
_IN_A_CONTAINER = ("args", "command", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe")
_DECIDE_RIGHTS = (RBAC_GROUP, ADMISSION_GROUP, "apiregistration.k8s.io")


def decoy(value: Any, texts: Container[str]) -> Any:
    """With each of these texts replaced by one of the same shape, that differs in every letter and digit."""
    if isinstance(value, Mapping):
        return {key: inner if key in _references(value) else decoy(inner, texts) for key, inner in value.items()}
    if isinstance(value, list):
        return [decoy(inner, texts) for inner in value]
    if value is None or isinstance(value, bool) or str(value) not in texts:
        return value
    return _another(value) if isinstance(value, str) else value + 1


def with_stand_ins(value: Any, but: Container[str] = ()) -> Any:
    """Unlike a decoy, it tells nothing of what it replaces. The keys in `but` keep their values."""
    if isinstance(value, Mapping):
        kept = [key for key in value if key in but or key in _references(value)]
        return {key: inner if key in kept else with_stand_ins(inner, but) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_stand_ins(inner, but) for inner in value]
    if value is None or isinstance(value, bool):
        return value
    return _STAND_IN if isinstance(value, str) else 1


def secret_texts(value: Any) -> set[str]:
    """A flag is none, since it chooses what is rendered."""
    if isinstance(value, Mapping):
        value = [inner for key, inner in value.items() if key not in _references(value)]
    return {text for inner in value for text in secret_texts(inner)} if isinstance(value, list) else {*texts_in(value)}


def _references(mapping: Mapping[str, Any]) -> tuple[str, ...]:
    """A merge replaces a list whole, so what names a variable or a manifest in it has to come along with its secret."""
    if mapping.keys() >= {"apiVersion", "kind", "metadata"}:
        return "apiVersion", "kind", "metadata", "type"
    return ("name", "valueFrom") if mapping.keys() in ({"name", "value"}, {"name", "valueFrom"}) else ()


def decoy_of_secret(answer: Manifest, texts: Container[str]) -> Manifest:
    """Any other answer to a lookup comes back as it is."""
    if answer.get("kind") == "SecretList":
        return answer | {"items": [decoy_of_secret(item | {"kind": "Secret"}, texts) for item in answer["items"]]}
    if answer.get("kind") != "Secret":
        return answer
    data = (answer.get("data") or {}).items()
    return answer | {"data": {key: _encoding_another(each) if _text_of(each) in texts else each for key, each in data}}


def _another(text: str) -> str:
    """A template may parse a key or a certificate, so that only has its lines broken elsewhere."""
    if text.lstrip().startswith("-----BEGIN ") and text.rstrip().endswith("-----") and _PEM_LINE.search(text):
        return _PEM_LINE.sub(r"\1\2\n\1\3", text)
    if is_encoded_text(text):
        return _encoding_another(text)
    shifted = text.translate(str.maketrans(_PLAIN, _SHIFTED))
    return shifted if shifted != text else re.sub(r"\S", "x", text)


def _encoding_another(text: str) -> str:
    return encoded(_another(decoded(text) or ""))


def secret_data(answer: Manifest | None) -> list[str]:
    """The values of a Secret, or of a list of them."""
    if not answer or answer.get("kind") not in ("Secret", "SecretList"):
        return []
    texts: list[str] = []
    for secret in answer.get("items", [answer]):
        texts += (secret.get("stringData") or {}).values()
        texts += filter(None, map(_text_of, (secret.get("data") or {}).values()))
    return texts


def counterparts(ours: Sequence[Manifest], others: Sequence[Manifest]) -> list[Manifest | None]:
    """For each of ours, the same object in another render. One whose name is generated goes by the nearest name."""
    left: dict[ObjectKey, list[Manifest]] = {}
    for manifest in others:
        left.setdefault(ObjectKey.of(manifest), []).append(manifest)
    found = [same.pop(0) if (same := left.get(ObjectKey.of(manifest))) else None for manifest in ours]
    for position, key in enumerate(map(ObjectKey.of, ours)):
        if not found[position] and (alike := [other for other in left if other[:3] == key[:3] and left[other]]):
            shared = {other: len(commonprefix([other.name, key.name])) for other in alike}
            found[position] = left[max(shared, key=shared.__getitem__)].pop(0)
    return found


def masks_of(
    objects: Sequence[Manifest], contrast: Sequence[Manifest] | None, untraced: Iterable[str], given: Iterable[str]
) -> list[Mask]:
    """Of the `untraced` secrets, which the contrast has too, only copies are found.

    One that was `given`, and not made by the chart, may not reach what must be shown.
    """
    copies, refused = spellings(untraced), spellings(given)
    masks: dict[tuple[int, Steps], Mask] = {}
    problems = []
    others = objects if contrast is None else counterparts(objects, contrast)
    for position, (manifest, other) in enumerate(zip(objects, others, strict=True)):
        everything = _differing(manifest, ABSENT, ()) if copies else ()
        copied = ((steps, value, value) for steps, value, _ in everything if _quotes(value, copies))
        for steps, value, instead in (*copied, *_differing(manifest, other or ABSENT, ())):
            if _may_hide(manifest, steps, value):
                masks[position, steps] = Mask(position, steps, _lines(value, instead, copies))
            elif _quotes(value, refused):
                place = ".".join(map(str, steps))
                problems.append(
                    f"A secret value reaches {place} of a {manifest['kind']}, which approvers and administrators must "
                    "be able to read. If it is no secret, give it in values."
                )
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return list(masks.values())


def _differing(value: Any, other: Any, steps: Steps) -> Iterator[tuple[Steps, Any, Any]]:
    if value == other or value is None or isinstance(value, bool):
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _differing(inner, other.get(key, ABSENT) if isinstance(other, dict) else ABSENT, (*steps, key))
    elif isinstance(value, list):
        for index, theirs in enumerate(_entries(value, other if isinstance(other, list) else [])):
            yield from _differing(value[index], theirs, (*steps, index))
    else:
        yield steps, value, other


def _entries(ours: list[Any], theirs: list[Any]) -> list[Any]:
    """The counterpart of each entry: by name, else an equal one, else by position."""
    if (named := children(ours)) and (others := children(theirs)):
        return [others.get(name, ABSENT) for name in named]
    at = dict(enumerate(theirs))
    return [
        entry if len(ours) != len(theirs) and entry in theirs else at.get(n, ABSENT) for n, entry in enumerate(ours)
    ]


def _lines(value: Any, instead: Any, quoted: list[str]) -> list[int]:
    """Of a file in a ConfigMap, say, so that an approver can still read the rest."""
    if not isinstance(value, str) or "\n" not in value:
        return []
    lines = value.split("\n")
    if isinstance(instead, str) and len(theirs := instead.split("\n")) == len(lines):
        return [number for number, line in enumerate(lines) if line != theirs[number] or _quotes(line, quoted)]
    return []


def _quotes(value: Any, texts: list[str]) -> bool:
    return any(text in str(value) for text in texts)


def _may_hide(manifest: Manifest, steps: Steps, value: Any) -> bool:
    """Never what names an object or decides a right, or a gain could be hidden from its approver."""
    key, pod = ObjectKey.of(manifest), pod_spec_path(manifest)
    is_metadata = steps[0] == "metadata" or ("metadata" in steps[:-1] and is_built_in(key.group))
    if is_metadata or steps[0] in ("apiVersion", "kind"):
        return tuple(steps[-3:-1]) == ("metadata", "annotations")
    if steps[-1] == "caBundle":
        return True
    if key.group in _DECIDE_RIGHTS or is_crd(key) or key[:2] in OPENING_KINDS:
        return False
    if not is_built_in(key.group):
        return True
    if pod:
        inside = [step for step in steps[len(pod) :] if isinstance(step, str)][1:]
        is_data = inside == ["env", "value"] or (bool(inside) and inside[0] in _IN_A_CONTAINER)
        return isinstance(value, str) and tuple(steps[: len(pod)]) == pod and is_data
    return isinstance(value, str) and tuple(steps) != ("type",)


def _text_of(data: str) -> str:
    return (decoded(data) or "").encode(BYTES).decode(errors="replace")
