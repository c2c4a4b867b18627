"""When a set reads its sources, and whether it follows one that has moved."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User

from extensions.actions.sets.resolving import Target, by_source, resolve
from extensions.fleets.waves import SetReason
from extensions.models import ExtensionSet, Reason
from extensions.models.status import Halt
from extensions.sources import source_of
from extensions.sources.pulls import last_poll

# A newer version does not cut into a rollout, or a busy source could keep it from ever ending.
FOLLOWING = (SetReason.COMPLETE, SetReason.INCOMPLETE, SetReason.FAILED, SetReason.BLOCKED)


@dataclass
class Reading:
    """Each mapping is by the source's key."""

    resolved: dict[str, Any] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # of those that have never been read
    pending: set[str] = field(default_factory=set)  # a worker is pulling these
    moves: list[str] = field(default_factory=list)  # in words


def read_sources(user: User, extension_set: ExtensionSet, targets: list[Target]) -> Reading:
    reading = Reading()
    for key, alike in by_source(targets).items():
        if known := extension_set.resolved.get(key):
            reading.resolved[key] = known
            if not _is_due(extension_set, known):
                continue
        try:
            found = resolve(user, alike, last_poll() if known else extension_set.updated_at)
        except Halt as halt:
            if halt.reason == Reason.SOURCE_PENDING:
                reading.pending.add(key)
            elif not known:
                reading.problems[key] = halt.message
            continue
        if found and known and not _is_followed(known, found):
            reading.resolved[key] = known | {"read_at": found["read_at"]}
        elif found:
            reading.resolved[key] = found
            reading.moves += [f"Its source has moved from {known['version']} to {found['version']}."] if known else []
    return reading


def _is_due(extension_set: ExtensionSet, known: dict[str, Any]) -> bool:
    is_stopped = extension_set.paused_by or extension_set.rolled_back_by  # which its reason may not say yet
    is_stale = known["follows"] and datetime.fromisoformat(known["read_at"]) <= last_poll()
    return bool(is_stale) and extension_set.reason in FOLLOWING and not is_stopped


def _is_followed(known: dict[str, Any], found: dict[str, Any]) -> bool:
    is_other_content = found["digest"] != known["digest"]
    return is_other_content and source_of(found["source"]).may_follow(known["version"], found["version"])
