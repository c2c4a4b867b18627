"""The ways in which one schema of a CRD accepts or keeps less than another."""

from collections.abc import Iterator

from extensions.manifests.schemas.validation import (
    EMBEDDED,
    LIST_KEYS,
    LIST_TYPE,
    PRESERVES,
    SIZES,
    Place,
    Schema,
    allowed_types,
    field_schema,
    is_exclusive,
    spelled,
)

CEL_RULES = "x-kubernetes-validations"
ANYTHING: Schema = {PRESERVES: True, "nullable": True}
# No order can be put on these, so any new value counts.
UNORDERED = ("pattern", "format", "multipleOf", "allOf", "anyOf", "oneOf", "not", LIST_KEYS)
# With the sign that makes a larger number the stricter one.
BOUNDS = {"minimum": 1, "maximum": -1} | {
    f"{end}{size}": sign for end, sign in (("min", 1), ("max", -1)) for size in SIZES.values()
}


def tightenings(before: Schema, after: Schema, place: Place = ()) -> Iterator[str]:
    """Where there are none, every object that `before` accepts stays whole and valid."""
    if before == after:
        return
    yield from (f"{spelled(place)} {change}" for change in (*_of_shape(before, after), *_of_values(before, after)))
    for name in sorted({*before.get("properties", ()), *after.get("properties", ())}):
        yield from _of_field(_kept_as(before, name), _kept_as(after, name), (*place, name))
    yield from _of_field(_of_other_fields(before), _of_other_fields(after), (*place, "*"))
    if "items" in after:
        yield from tightenings(before.get("items", ANYTHING), after["items"], (*place, "*"))


def _kept_as(schema: Schema, name: str) -> Schema | None:
    """None for a field that is pruned."""
    own = field_schema(schema, name)
    return ANYTHING if own is None and schema.get(PRESERVES) else own


def _of_other_fields(schema: Schema) -> Schema | None:
    return _kept_as(schema | {"properties": {}}, "")


def _of_field(before: Schema | None, after: Schema | None, place: Place) -> Iterator[str]:
    if before is None or after is ANYTHING:
        return
    yield from [f"{spelled(place)} is removed"] if after is None else tightenings(before, after, place)


def _of_shape(before: Schema, after: Schema) -> Iterator[str]:
    if allowed_types(before) - allowed_types(after):
        yield "changes its type"
    if before.get("nullable") and not after.get("nullable"):
        yield "may no longer be null"
    if bool(before.get(EMBEDDED)) != bool(after.get(EMBEDDED)):
        yield f"changes `{EMBEDDED}`"
    if after.get(LIST_TYPE, "atomic") not in ("atomic", before.get(LIST_TYPE)):
        yield "must have unique entries"
    for name in sorted({*after.get("required", ())} - {*before.get("required", ())}):
        yield f"now requires {name}"
    if before.get("default") != after.get("default"):
        yield "changes its default"


def _of_values(before: Schema, after: Schema) -> Iterator[str]:
    allowed = after.get("enum")
    if allowed and (not before.get("enum") or any(value not in allowed for value in before["enum"])):
        yield "allows fewer values"
    for bound in BOUNDS:
        if bound in after and (bound not in before or _strictness(after, bound) > _strictness(before, bound)):
            yield f"has a stricter `{bound}`"
    for keyword in UNORDERED:
        if after.get(keyword) and after[keyword] != before.get(keyword):
            yield f"has a new `{keyword}`"
    if _rules(after) - _rules(before):
        yield "has a new CEL rule, against which no object was tested"


def _strictness(schema: Schema, bound: str) -> tuple[float, bool]:
    return BOUNDS[bound] * schema[bound], is_exclusive(schema, bound)


def _rules(schema: Schema) -> set[str]:
    return {entry.get("rule") for entry in schema.get(CEL_RULES, ())}
