"""Created, Updated and Deleted, for every kind of record."""

from typing import Any

from extensions.events.recording import record
from extensions.models.base import Record

# These can carry Secret values or passwords in environment variables, so events say only that they changed.
UNQUOTED_FIELDS = frozenset({"config"})


def record_created(thing: Record, actor: str) -> None:
    subject = thing.subject
    changes = _changes({}, thing.declaration())
    record(subject, "Created", f"{subject.kind} {subject.name} was created.", actor=actor, changes=changes)


def record_updated(thing: Record, actor: str, before: dict[str, Any], *, also: tuple[str, ...] = ()) -> bool:
    """Record how the declaration differs from `before`, if it does. `also` names changes whose values stay unsaid."""
    subject = thing.subject
    changes: dict[str, Any] = _changes(before, thing.declaration()) | {field: {} for field in also}
    if changes:
        message = f"{subject.kind} {subject.name} was updated: {', '.join(changes)}."
        record(subject, "Updated", message, actor=actor, changes=changes)
    return bool(changes)


def record_deleted(thing: Record, actor: str, detail: str = "") -> None:
    subject = thing.subject
    record(subject, "Deleted", f"{subject.kind} {subject.name} was deleted. {detail}".strip(), actor=actor)


def _changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        field: {} if field in UNQUOTED_FIELDS else {"from": before.get(field), "to": value}
        for field, value in after.items()
        if before.get(field) != value
    }
