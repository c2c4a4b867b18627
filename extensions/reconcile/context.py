"""What the steps of a pass work with: its lease, its cluster, and the state that it works towards."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, partial
from itertools import compress
from typing import Any, Self, TypeVar

from django.db.models import Case, F, TextField, Value, When
from django.db.models.functions import Now

from extensions.apply.cluster import MetadataCache
from extensions.apply.types import ApplyError, Failure, NotGrantedError, PendingError, explain
from extensions.bundles.secrecy import secret_texts
from extensions.jobs import leases
from extensions.jobs.dispatch import sweep_on_commit
from extensions.jobs.kinds import PASSES
from extensions.jobs.leases import LeaseLostError
from extensions.jobs.wake import wake_one
from extensions.kube import errors
from extensions.kube.concurrency import calls_at_once, together
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.discovery import Discovery, Locator
from extensions.kube.endpoint import Endpoint
from extensions.kube.installer import InstallerClient
from extensions.kube.rights import InstallerRights
from extensions.locks.lock import Lock
from extensions.manifests.hooks import Hook
from extensions.manifests.masks import redacted
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path
from extensions.manifests.values import digest
from extensions.models import Extension, InventoryItem, Reason, Revision
from extensions.models.sealed import LostKeyError
from extensions.models.status import Halt
from extensions.rbac.grant import LOCK_PREFIX
from extensions.rbac.needs import ADMISSION_GROUP

TURN_SECONDS = 12  # of writing, after which a pass leaves the rest to the next, and its worker to others
LATEST_SECONDS = PASSES.time_limits[0] * 0.7

Subject = TypeVar("Subject")

FAILURES: dict[type[errors.KubeError], Reason] = {
    errors.LockedError: Reason.LOCK_REFUSED,
    errors.RejectedError: Reason.APPLY_REJECTED,
    errors.ForbiddenError: Reason.PERMISSIONS_MISSING,
    errors.BusyError: Reason.ROLLOUT_STUCK,
    errors.NotFoundError: Reason.ROLLOUT_STUCK,
}


class PassLease(leases.Lease[Extension]):
    """It guards writes to a cluster, so it is lost once it has run out, even if nobody has taken over."""

    def __init__(self, extension_id: int, token: uuid.UUID) -> None:
        super().__init__(Extension.objects.filter(pk=extension_id, lease=token, leased_until__gte=Now()).only("pk"))
        self.extension_id, self.token = extension_id, token

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PassLease) and (self.extension_id, self.token) == (other.extension_id, other.token)

    def __hash__(self) -> int:
        return hash(self.token)

    @classmethod
    def claim(cls, extension_id: int) -> Self | None:
        token = leases.acquire(Extension.objects.filter(pk=extension_id))
        return cls(extension_id, token) if token else None

    def update(self, extension: Extension, **fields: Any) -> None:
        """Write only these columns, since people change the others while a pass runs."""
        if not self.held.update(**fields):
            raise LeaseLostError
        for name, value in fields.items():
            setattr(extension, name, value)

    def release(self, delay: timedelta | None = None, **fields: Any) -> None:
        unless_woken = Case(When(due_at=None, then=Value("")), default=F("request_id"), output_field=TextField())
        super().release(delay, request_id=unless_woken, **fields)
        sweep_on_commit(PASSES)  # its place is free


class Pass:
    """An extension under a lease, and its cluster. What is read is remembered for this pass alone."""

    def __init__(self, extension: Extension, lease: PassLease) -> None:
        self.extension = extension
        self.lease = lease
        self._begun = time.monotonic()
        # Until this pass has moved it on, each object is as one of these left it.
        self.former_revisions = list(
            dict.fromkeys(filter(None, (extension.applied_revision, extension.installed_revision)))
        )
        self.former_states: dict[Revision, Desired] = {}
        self.unrepaired: dict[ObjectKey, Halt] = {}
        self.is_lock_in_force = False
        self.lock: Lock | None = None  # that of the revision that it works on
        self._installers: list[InstallerClient] = []
        self._inventory: tuple[int, dict[ObjectKey, InventoryItem]] | None = None
        self.attribute_to(extension.applied_revision)

    def attribute_to(self, revision: Revision | None) -> None:
        """Name this revision in further calls, so that a line of the cluster's audit log leads back to a person."""
        number = revision.number if revision else 0
        self._user_agent = (
            f"leastwise extension/{self.extension.name} revision/{number} pass/{self.lease.token.hex[:12]}"
        )
        vars(self).pop("installer", None)
        if "cache" in vars(self):
            self.cache.client = self.installer

    @cached_property
    def installer(self) -> InstallerClient:
        self._installers.append(
            InstallerClient(self._endpoint, self.extension.service_account.account, self._user_agent)
        )
        return self._installers[-1]

    @cached_property
    def cache(self) -> MetadataCache:
        return MetadataCache(self.installer)

    @cached_property
    def holdings(self) -> InstallerRights:
        return InstallerRights(self.installer)

    @cached_property
    def may_impersonate(self) -> bool:
        with suppress(errors.ImpersonationDeniedError):
            return self.holdings.listed("") is not None
        return False

    @cached_property
    def discovery(self) -> Discovery:
        return ControlPlaneClient(self._endpoint, user_agent=self._user_agent).discovery()

    @property
    def has_called(self) -> bool:
        """Whether this pass has needed the cluster at all."""
        return "_endpoint" in vars(self)

    @property
    def met_obstruction(self) -> bool:
        return any(installer.met_obstruction for installer in self._installers)

    @cached_property
    def _endpoint(self) -> Endpoint:
        return self.extension.cluster.worker_endpoint()

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._turn_ends

    @cached_property
    def _turn_ends(self) -> float:
        """From the first write. It gets at least as long as the checks took, which the next pass has to repeat."""
        now = time.monotonic()
        return min(now + max(TURN_SECONDS, now - self._begun), self._begun + LATEST_SECONDS)

    def in_time(self, subjects: Iterable[Subject]) -> Iterator[Subject]:
        """As many as there is time for. The first few always go, so that every pass gets further."""
        for position, subject in enumerate(subjects):
            if self.is_out_of_time and position >= calls_at_once():
                return
            yield subject

    def to_be_continued(self, message: str) -> Halt:
        """For a pass that has run out of time. The next begins as soon as this one has ended."""
        wake_one(self.extension.pk)
        return Halt(Reason.REMOVING if self.extension.deleted_at else Reason.ROLLING_OUT, message)

    def inventory(self) -> dict[ObjectKey, InventoryItem]:
        """Read again only once this pass has entered or struck an object, which nobody else may do meanwhile."""
        version = self.extension.inventory_version
        if not self._inventory or self._inventory[0] != version:
            self._inventory = version, {item.key: item for item in self.extension.inventory.all()}
        return self._inventory[1]

    def redacted(self, message: str) -> str:
        """For what a cluster has said, which may quote any object that it was sent."""
        with suppress(LostKeyError):  # then nothing was sent either
            if message and (secrets := [text for revision in self._in_play() for text in revision.hidden_texts()]):
                message = redacted(message, secrets)
                return redacted(message, secret_texts(self.extension.secret_values))
        return message

    def hidden_paths(self, key: ObjectKey) -> list[Path]:
        return [path for revision in self._in_play() for path in revision.hidden_paths(key)]

    def _in_play(self) -> set[Revision]:
        return set(
            filter(None, (self.extension.target_revision, self.extension.applied_revision, *self.former_revisions))
        )

    def live(self, locator: Locator) -> dict[str, Any] | None:
        """The metadata of an object on the cluster."""
        return self.cache.get(locator)

    def read_ahead(self, locators: Iterable[Locator]) -> None:
        locators = list(locators)
        self.cache.list_ahead(locators, self.holdings.allows)
        self.cache.read_ahead(locators)

    def remember(self, locator: Locator, metadata: dict[str, Any] | None) -> None:
        self.cache.remember(locator, metadata)

    def forget(self, locator: Locator) -> None:
        self.cache.forget(locator)


@dataclass(frozen=True)
class Desired:
    """What a revision asks of the cluster now."""

    revision: Revision
    objects: dict[ObjectKey, Manifest]  # in apply order
    lost_namespaces: frozenset[str]  # deleted by others since it was applied; their objects are left out
    unreadable: dict[ObjectKey, str] = field(default_factory=dict)  # and why; these are left out too, for this pass
    hooks: Sequence[Hook] = ()
    upcoming: frozenset[ObjectKey] = frozenset()  # the objects of the next revision, while that is held by its hooks
    lock: Lock | None = None

    @cached_property
    def hook_keys(self) -> frozenset[ObjectKey]:
        return frozenset(hook.key for hook in self.hooks)

    @cached_property
    def digests(self) -> dict[ObjectKey, str]:
        return {key: digest(manifest) for key, manifest in self.objects.items()}

    def is_applied(self, item: InventoryItem) -> bool:
        return item.applied_digest == self.digests[item.key]

    def holds(self, key: ObjectKey) -> bool:
        held = (self.objects, self.unreadable, self.hook_keys, self.upcoming)
        return any(key in keys for keys in held) or (key.group == ADMISSION_GROUP and key.name.startswith(LOCK_PREFIX))

    def is_settled(self, item: InventoryItem) -> bool:
        """Whether this pass will neither change the object nor prune it."""
        return self.is_applied(item) if item.key in self.objects else self.holds(item.key)

    def locator(self, key: ObjectKey) -> Locator:
        return Locator.of(self.objects[key], self.revision.kinds)


Step = Callable[[Pass, Desired], None]


class Failed(Halt):
    """The rollout has failed, with no need to wait for its deadline."""


def merged(halts: Sequence[Halt], message: str) -> Halt:
    """The first gives the reason, and any of them can make it a failure."""
    return (Failed if any(isinstance(halt, Failed) for halt in halts) else Halt)(halts[0].reason, message)


def check_all(run: Pass, desired: Desired, checks: Iterable[Step]) -> None:
    """Run every check, so that people learn all that is wrong at once. The first to fail gives the reason."""
    halts = []
    for check in checks:
        try:
            check(run, desired)
        except Halt as halt:
            halts.append(halt)
    if halts:
        raise merged(halts, "\n".join(halt.message for halt in halts))


def as_halt(key: ObjectKey, error: Failure) -> Halt:
    """What the failure of one object means for the pass."""
    if isinstance(error, NotGrantedError):
        return Halt(Reason.GRANT_OUTDATED, str(error))
    if isinstance(error, PendingError):
        return Halt(Reason.ROLLING_OUT, str(error))
    if isinstance(error, ApplyError):
        return Failed(Reason.APPLY_REJECTED, str(error))
    reason = next(reason for kind, reason in FAILURES.items() if isinstance(error, kind))
    return (Failed if isinstance(error, errors.RejectedError) else Halt)(reason, f"{key}: {explain(key, error)}")


def absent_namespaces(run: Pass, names: Iterable[str]) -> frozenset[str]:
    """Those known to be gone or going. One that the installer may not read is not known to be gone."""
    names = list(names)
    return frozenset(compress(names, together(partial(_is_absent, run.cache), names)) if names else ())


def _is_absent(cache: MetadataCache, name: str) -> bool:
    try:
        live = cache.get(Locator("v1", "namespaces", name=name))
    except (errors.ForbiddenError, errors.ImpersonationDeniedError):
        return False
    return not live or "deletionTimestamp" in live
