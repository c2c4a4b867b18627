"""What goes into an apply, what comes out, and what is recorded on the way."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from extensions.apply.replacement import unstored_paths
from extensions.kube import errors
from extensions.kube.discovery import Locator
from extensions.manifests.live.foreign_fields import with_filled_blanks, yielding
from extensions.manifests.live.hook_fields import HookFields
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, is_under


class ApplyError(Exception):
    """The applier's own verdict. Its message names the object, and is fit to be shown."""


class PendingError(ApplyError):
    """Something has to finish first, so a later apply may succeed."""


class RecreationError(ApplyError):
    """The object's successor is refused."""


class NotGrantedError(ApplyError):
    """The object stands in a lock's grant, and only applying that can make it right."""


REFUSALS = (errors.RejectedError, errors.WebhookError, errors.ForbiddenError)
# These concern one object, so they are its result. Any other concerns the cluster, and is raised.
OBJECT_ERRORS = (ApplyError, errors.RejectedError, errors.ForbiddenError, errors.BusyError, errors.NotFoundError)
Failure = ApplyError | errors.KubeError


@dataclass(frozen=True)
class Target:
    """An object as it should be, and what is known of earlier writes. The manifest carries its owner's label."""

    locator: Locator
    manifest: Manifest
    last_applied: Manifest | None = None  # where that was another manifest
    ignored: list[Path] = field(default_factory=list)  # these are left to others
    unstored: list[Path] = field(default_factory=list)  # as the last result gave them
    refusal: str = ""  # why a recreation from this very manifest was undone; it is not tried again
    hook_fields: HookFields | None = None  # what it must not come back without
    stamp: str = ""  # where it stands in a lock's grant: the mark that it has there
    free: list[Path] | None = None  # under a lock: the fields that a new object may have besides the manifest's

    @property
    def key(self) -> ObjectKey:
        return ObjectKey.of(self.manifest)


class Action(Enum):
    CREATED = auto()
    CONFIGURED = auto()
    RECREATED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Result:
    target: Target
    action: Action
    live: Manifest = field(default_factory=dict)  # as stored, or as a dry run would store it
    dropped: list[Path] = field(default_factory=list)  # others' fields that had to go; a dry run names all that may
    error: Failure | None = None

    @property
    def unstored(self) -> list[Path]:
        """The fields that the API server accepted and did not store."""
        if self.error:
            return []
        target, live = self.target, self.live
        wanted = with_filled_blanks(yielding(target.manifest, live, target.ignored), live, target.last_applied)
        paths = unstored_paths(wanted, live, target.last_applied, target.unstored)
        return [path for path in paths if not any(is_under(path, rule) for rule in target.ignored)]


class Journal(Protocol):
    """What cannot wait for the result, since the worker may die or be frozen first. Any call may raise to end it all.

    A dry run records nothing, and asks only for the `predecessor`.
    """

    def check(self) -> None:
        """Raise unless this worker may still write."""

    def predecessor(self, key: ObjectKey) -> Manifest | None:
        """What `deleting` was given, until it is restored or its successor's result is stored."""

    def deleting(self, key: ObjectKey, live: Manifest) -> None:
        """The object is about to make way for its successor, and this will be the only copy."""

    def deleted(self, key: ObjectKey) -> None:
        """Its deletion has begun."""

    def restored(self, target: Target, uid: str, refusal: str) -> None:
        """The successor was refused, and the predecessor is back under a new UID."""

    def dropped(self, key: ObjectKey, paths: list[Path]) -> None:
        """These fields are gone, whatever comes of the rest of the write."""


def explain(key: ObjectKey, error: errors.KubeError) -> str:
    """The API server's answer, unless it could give a Secret away."""
    quotes_nothing = isinstance(error, errors.ForbiddenError | errors.ObstructedError | errors.LockedError)
    if (key.group, key.kind) != ("", "Secret") or (quotes_nothing and not isinstance(error, errors.WebhookError)):
        return str(error)
    where = f" at {', '.join(error.fields)}" if error.fields else ""
    who = "a webhook that judges it does not answer" if quotes_nothing else f"the API server refused it{where}"
    return f"{who}. Its answer is withheld, since it may quote the Secret's values."
