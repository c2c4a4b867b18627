"""A HelmRelease's `values` and `valuesFrom`, as an extension's `values` and `secret_values`."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extensions.actions.gitops.documents import Spec
from extensions.actions.gitops.flux.companions import Companions, Reference
from extensions.actions.gitops.flux.shapes import Remarks
from extensions.bundles.helm.values import merged, read_values
from extensions.errors import InputError
from extensions.manifests.values import copied
from extensions.manifests.yaml import decode

Step = str | int

_KEY = r"(?:[^\\.\[\]=,]|\\.)+"
_INDEX = r"\[([0-9]{1,3})\]"
_PATH = re.compile(rf"{_KEY}(?:\.{_KEY}|{_INDEX})*")
_STEP = re.compile(rf"{_INDEX}|({_KEY})")
_WORDS = {"true": True, "false": False, "null": None}
_INTEGER = re.compile(r"0|[-+][0-9]{1,18}|[1-9][0-9]{0,17}")


class Target(NamedTuple):
    """An entry with a `targetPath`."""

    steps: list[Step]
    value: Any
    is_secret: bool


@dataclass
class Layers:
    """Each value is on the side of the layer that set it last, so `secret` over `plain` is what Flux would merge."""

    plain: Spec = field(default_factory=dict)
    secret: Spec = field(default_factory=dict)

    def add(self, layer: Spec, *, is_secret: bool) -> None:
        if is_secret:
            self.plain, self.secret = _uncovered(self.plain, layer), merged(self.secret, layer)
        else:
            self.plain, self.secret = merged(self.plain, layer), _uncovered(self.secret, layer)

    def put(self, steps: list[Step], value: Any, *, is_secret: bool) -> None:
        """A merge replaces a list whole, so a list with one secret in it is secret."""
        keys = steps[: next((index for index, step in enumerate(steps) if isinstance(step, int)), len(steps))]
        if inner := steps[len(keys) :]:
            held = _at(self.secret, keys)
            is_secret |= held is not None
            value = _with(copied(held or _at(self.plain, keys)), inner, value)
        self.add(_with({}, keys, value), is_secret=is_secret)


def values_of(spec: Spec, namespace: str, companions: Companions, remarks: Remarks) -> Spec:
    """`secret_values` only where a Secret was read, so that those which were set in another way are kept."""
    layers, reads_secret = Layers(), False
    targeted: list[Target] = []  # those that no later file has overridden, since they beat the inline values too
    for index, entry in enumerate(spec.get("valuesFrom", ())):
        place, wanted = f"spec.valuesFrom.{index}", Reference(entry["kind"], namespace, entry["name"])
        is_secret, key = wanted.kind == "Secret", entry.get("valuesKey") or "values.yaml"
        try:
            if not (document := companions.find(wanted, remarks)):
                # Even an optional one may be on the cluster, where Flux would read it.
                raise InputError(f"{wanted} is not among the documents. Apply it with them, or remove this entry.")
            text = _text(document, key, wanted)
            if entry.get("targetPath"):
                target = Target(_steps(entry["targetPath"]), text if entry.get("literal") else _set(text), is_secret)
                layers.put(target.steps, target.value, is_secret=is_secret)
                targeted.append(target)
            else:
                layers.add(layer := read_values(text, f"{key} of {wanted}"), is_secret=is_secret)
                targeted = [each for each in targeted if _uncovered(_with({}, each.steps, each.value), layer)]
        except InputError as error:
            remarks.refusals += [f"{place}: {problem}" for problem in error.problems]
        reads_secret |= is_secret
    layers.add(spec.get("values", {}), is_secret=False)
    for steps, value, is_secret in targeted:
        layers.put(steps, value, is_secret=is_secret)
    return {"values": layers.plain} | ({"secret_values": layers.secret or None} if reads_secret else {})


def _text(document: Spec, key: str, reference: Reference) -> str:
    if key in document.get("stringData", {}):
        return str(document["stringData"][key])
    if key not in document.get("data", {}):
        raise InputError(f"{reference} has no key {key}.")
    if reference.kind == "ConfigMap":
        return str(document["data"][key])
    try:
        return decode(base64.b64decode("".join(document["data"][key].split()), validate=True), f"{key} of {reference}")
    except ValueError:
        raise InputError(f"{key} of {reference} is not base64. Plain text goes under stringData.") from None


def _steps(path: str) -> list[Step]:
    if not _PATH.fullmatch(path):
        raise InputError("targetPath must be a path such as auth.password or users[0].token.")
    return [int(index) if index else re.sub(r"\\(.)", r"\1", key) for index, key in _STEP.findall(path)]


def _set(text: str) -> Any:
    """As Flux hands it to Helm's `--set`, or in quotes to `--set-string`."""
    is_quoted = text[:1] in ("'", '"') and text.endswith(text[0])
    text = text.strip("'\"") if is_quoted else text
    if text.startswith("{") or re.search(r"[,\\]", text):
        raise InputError("Flux would read the value's commas, braces or backslashes as syntax. Set `literal: true`.")
    if is_quoted:
        return text
    return int(text) if _INTEGER.fullmatch(text) else _WORDS.get(text.lower(), text)


def _uncovered(base: Spec, layer: Spec) -> Spec:
    """What merging the layer would leave of the base."""
    left = {}
    for key, value in base.items():
        if key not in layer:
            left[key] = value
        elif isinstance(value, dict) and isinstance(layer[key], dict) and (rest := _uncovered(value, layer[key])):
            left[key] = rest
    return left


def _at(value: Any, keys: list[Step]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with(holder: Any, steps: list[Step], value: Any) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(step, str):
        holder = holder if isinstance(holder, dict) else {}
        return holder | {step: _with(holder.get(step), rest, value)}
    items = holder if isinstance(holder, list) else []
    items += [None] * (step + 1 - len(items))
    items[step] = _with(items[step], rest, value)
    return items
