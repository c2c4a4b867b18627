"""An approved object as a tree of pins, each of which says what may stand at one place."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from extensions.locks.defaults import ASSIGNED, defaults_of, holds_quantities, is_dropped, spellings_of
from extensions.manifests.objects import Manifest
from extensions.manifests.paths import NAMING_FIELDS, Path
from extensions.manifests.schemas.builtin import table

Shape = Any  # as in the table of built-in kinds; None where it is not known

# A pin allows tokens. One is these, or a scalar as `token` spells it.
ANY, TEXT, MAP, LIST, ABSENT, NULL = "any", "text", "map", "list", "absent", "null"
OPAQUE = "opaque"  # a text that is one word, or keys and certificates, and so is no command or setting
OPAQUE_PATTERN = r" *[-A-Za-z0-9+/=_]*|(\s*-----BEGIN [A-Z0-9 ]+-----[A-Za-z0-9+/=\s]*-----END [A-Z0-9 ]+-----)+\s*"
NOTHING = frozenset({ABSENT, NULL})
# How the entries of a list are told apart, where not by a field.
BY_INDEX, BY_LINE, BY_VALUE = "#index", "#line", "#value"

_OPEN_MAPS = ("annotations", "binaryData", "data", "labels")  # others put keys of their own beside the approved ones


@dataclass
class Pin:
    tokens: set[str]
    inside: dict[str, "Pin"] = field(default_factory=dict)
    others: frozenset[str] = frozenset({ABSENT})  # the tokens for a step that is not inside
    naming: str = ""  # of a list's entries
    order: list[str] = field(default_factory=list)  # the entries that must keep theirs
    prefix: str = ""  # an entry whose name begins with this goes by it
    shape: Shape = None

    @property
    def is_frozen(self) -> bool:
        """Whether all else must stay as it is stored."""
        return not self.others

    @property
    def has_inside(self) -> bool:
        return ANY not in self.tokens and bool(self.tokens & {MAP, LIST} or self.naming == BY_LINE)

    def optional(self) -> "Pin":
        self.tokens |= NOTHING
        return self

    def reach(self, pattern: Path) -> Iterator["Pin"]:
        """The pins at a path. What the object lacks on the way is added, and may stay absent."""
        if not pattern:
            yield self
        elif self.open():
            step, rest = pattern[0], pattern[1:]
            if step != "*" and step not in self.inside and self.naming not in (BY_INDEX, BY_LINE):
                tokens = set(self.others) | ({ABSENT} if not self.is_frozen else set())
                others = self.others if self.is_frozen else frozenset({ABSENT})
                self.inside[step] = Pin(tokens, others=others, shape=_shape_at(self.shape, step))
            for name, inner in list(self.inside.items()):
                if step in ("*", name):
                    yield from inner.reach(rest)

    def free(self, pattern: Path) -> None:
        """Let anything stand at a path, or nothing."""
        for parent in self.reach(pattern[:-1]):
            for pin in parent.reach(pattern[-1:]):
                pin.tokens, pin.inside = {ANY, ABSENT}, {}
            if parent.naming not in (BY_INDEX, BY_LINE):
                parent.order = [name for name in parent.order if pattern[-1] not in ("*", name)]
                parent.others = frozenset({ANY, ABSENT}) if pattern[-1] == "*" else parent.others

    def open(self) -> bool:
        """Make room inside a place that the object lacks, and say whether there is an inside."""
        if self.tokens <= NOTHING:
            is_list = isinstance(self.shape, dict) and "items" in self.shape
            self.tokens |= {LIST} if is_list else {MAP} if self.shape else {MAP, LIST}
            self.naming = _naming([], self.shape) if is_list else ""
            if isinstance(self.shape, str) and not self.is_frozen:
                self.others, self.inside = NOTHING, _pinned_struct({}, self.shape).inside
        return self.has_inside


def token(value: Any) -> str:
    """As CEL's `string` gives it, with a mark that sets a text apart."""
    if isinstance(value, str):
        return f"={value}"
    if value is None or isinstance(value, bool):
        return {None: NULL, True: "true", False: "false"}[value]
    if value == int(value):
        return str(int(value))
    number = Decimal(repr(value))  # Go's shortest %g
    digits, exponent = number.scaleb(-number.adjusted()), number.adjusted()
    return f"{number:f}" if -4 <= exponent < 6 else f"{digits:f}e{exponent:+03}"


def pin_object(manifest: Manifest, schema: dict[str, Any] | None = None) -> Pin:
    """`schema` is that of a custom resource, where it is known."""
    shape = table()["kinds"].get(f"{manifest['apiVersion']} {manifest['kind']}")
    if shape:
        pin = _pinned(manifest, shape)
        pin.inside["status"] = Pin({ANY, ABSENT})  # no write to the object itself changes it
        return pin
    pin = _pinned(_as_stored(manifest, schema or {}), None)
    pin.inside["metadata"] = _pinned(manifest["metadata"], "meta.v1.ObjectMeta")
    if status := pin.inside.get("status"):  # it is dropped where it is a subresource
        status.optional()
    return pin


def frozen_object() -> Pin:
    return Pin({MAP}, others=frozenset())


def _pinned(value: Any, shape: Shape, *, is_quantity: bool = False) -> Pin:
    if value is ASSIGNED:
        return Pin({ANY})
    if isinstance(value, dict) and isinstance(shape, str):
        return _pinned_struct(value, shape)
    if isinstance(value, dict):
        inside = {key: _pinned(each, _shape_at(shape, key), is_quantity=is_quantity) for key, each in value.items()}
        return Pin({MAP}, inside, shape=shape)
    if isinstance(value, list):
        naming = _naming(value, shape)
        entries = {_name(each, n, naming): _pinned(each, _shape_at(shape, "")) for n, each in enumerate(value)}
        return Pin({LIST}, entries, naming=naming, order=list(entries), shape=shape)
    return Pin(set(map(token, spellings_of(value) if is_quantity else ())) or {token(value)})


def _pinned_struct(value: dict[str, Any], type_name: str) -> Pin:
    shapes = table()["types"][type_name]

    def pinned(name: str, inner: Any) -> Pin:
        return _pinned(inner, shapes.get(name), is_quantity=holds_quantities(type_name, name))

    inside = {name: pinned(name, {}).optional() for name in _OPEN_MAPS if name in shapes}
    inside |= {name: pinned(name, default).optional() for name, default in defaults_of(type_name, value).items()}
    for name, inner in value.items():
        is_struct = isinstance(inner, dict) and isinstance(shapes.get(name), str)
        if is_struct or not is_dropped(name, inner):
            inside[name] = pinned(name, _with_inner_defaults(type_name, name, inner, value))
        elif name not in inside or not isinstance(inner, dict | list):
            inside.setdefault(name, pinned(name, inner).optional()).tokens |= pinned(name, inner).tokens
    return Pin({MAP}, inside, NOTHING, shape=type_name)


def _with_inner_defaults(type_name: str, name: str, inner: Any, outer: dict[str, Any]) -> Any:
    """These two types fill in what a mapping of theirs lacks."""
    fills_in = type_name.endswith((".HorizontalPodAutoscalerBehavior", ".LimitRangeItem")) and isinstance(inner, dict)
    return defaults_of(type_name, outer).get(name, {}) | inner if fills_in else inner


def _as_stored(value: Any, schema: Any) -> Any:
    """A custom resource with its schema's defaults, and without the nulls that the schema drops."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, list):
        return [_as_stored(entry, schema.get("items")) for entry in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties") or {}
    stored = {name: each["default"] for name, each in properties.items() if "default" in each}
    dropped = {
        name for name in value.keys() & properties if value[name] is None and not properties[name].get("nullable")
    }
    stored |= {name: inner for name, inner in value.items() if name not in dropped}
    others = schema.get("additionalProperties")
    return {name: _as_stored(inner, properties.get(name, others)) for name, inner in stored.items()}


def _shape_at(shape: Shape, step: str) -> Shape:
    if isinstance(shape, str):
        return table()["types"][shape].get(step)
    return shape and (shape.get("items") or shape.get("values"))


def _naming(entries: list[Any], shape: Shape) -> str:
    keys = shape.get("keys") if isinstance(shape, dict) else None
    if keys == {} and len(set(map(str, entries))) == len(entries):
        return BY_VALUE
    if not entries:
        return str(next((key for key in (*NAMING_FIELDS, *keys) if key in keys), "")) if keys else "name"
    for name in NAMING_FIELDS:
        names = [entry.get(name) if isinstance(entry, dict) else None for entry in entries]
        if all(isinstance(each, str) for each in names) and len(set(names)) == len(names):
            return name
    return BY_INDEX


def _name(entry: Any, index: int, naming: str) -> str:
    return str(index if naming == BY_INDEX else entry if naming == BY_VALUE else entry[naming])
