"""Asking for an image, a chart or a folder in Git. A pass never pulls: it asks a worker to, and is woken afterwards."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, cast

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from extensions.errors import InputError
from extensions.jobs.wake import wake_one
from extensions.models import Bundle, Extension, Pull, Reason, RegistryCredential
from extensions.models.jobs import Job, jittered
from extensions.models.status import Halt, listing
from extensions.registry.references import parse_reference

Credentials = QuerySet[RegistryCredential]


class PullPending(Halt):
    def __init__(self, pull: Pull) -> None:
        super().__init__(Reason.SOURCE_PENDING, f"{pull.reference} is being pulled.")
        self.pull_id = pull.pk


def pulled(reference: str, credentials: Credentials, extension: Extension | None) -> tuple[Bundle, str]:
    """The bundle, and its image by digest. A tag counts only if it was read since the extension was declared."""
    try:
        is_pinned = bool(parse_reference(reference).digest)
    except InputError as error:
        raise Halt(Reason.SOURCE_UNAVAILABLE, listing(error.problems)) from None
    since = extension.updated_at if extension else None
    pull = finished_pull(reference, {}, credentials, extension, since, is_pinned=is_pinned)
    return cast(Bundle, pull.bundle), pull.pinned


def finished_pull(
    reference: str,
    source: Mapping[str, Any],
    credentials: Credentials,
    extension: Extension | None,
    since: datetime | None,
    *,
    is_pinned: bool = False,
) -> Pull:
    """One that has a bundle, read at or after `since` unless it is pinned. Otherwise it is asked for, with a `Halt`."""
    with transaction.atomic():  # locked, so that a worker cannot finish between the look and joining those who wait
        pull = pull_of(reference, source, credentials, Pull.objects.select_for_update(no_key=True))
        if pull.bundle and (is_pinned or _is_since(pull.pulled_at, since)):
            return pull
        if extension and extension.pk:
            pull.waiting.add(extension)
        has_failed = _is_since(pull.failed_at, since)
        schedule(pull, pull.failed_at + pull.back_off if has_failed and pull.failed_at else timezone.now())
    raise Halt(Reason(pull.reason), pull.problem) if has_failed else PullPending(pull)


def pull_of(
    reference: str, source: Mapping[str, Any], credentials: Credentials, rows: QuerySet[Pull] | None = None
) -> Pull:
    ids = sorted(credentials.values_list("pk", flat=True))
    rows = Pull.objects.all() if rows is None else rows
    return rows.get_or_create(reference=reference, credential_ids=ids, defaults={"source": dict(source)})[0]


def is_current(pull: Pull) -> bool:
    """Whether what it found is no older than a poll would leave it. One that nobody follows goes stale."""
    is_polled = pull.followers.exists() and bool(pull.due_at or pull.leased_until)
    return bool(pull.pulled_at) and (is_polled or _is_since(pull.pulled_at, last_poll()))


def last_poll() -> datetime:
    return timezone.now() - timedelta(seconds=Pull.POLL_SECONDS)


def follow(seen: Pull, extension: Extension) -> None:
    """Have it polled, and the extension woken at each change. `seen` is the pull as the extension's pass read it."""
    if (seen.due_at or seen.leased_until) and seen.followers.contains(extension):
        return
    with transaction.atomic():
        if pull := Pull.objects.select_for_update(no_key=True).filter(pk=seen.pk).first():
            extension.followed_pulls.set([pull])
            if not is_current(pull):
                Pull.objects.filter(pk=pull.pk).update(pulled_at=None)  # or it would now pass for polled
            schedule(pull, pull.pulled_at + jittered(Pull.POLL_SECONDS) if pull.pulled_at else timezone.now())
    if not pull or (pull.pulled_at, pull.failed_at) != (seen.pulled_at, seen.failed_at):
        wake_one(extension.pk)


def _is_since(moment: datetime | None, declared_at: datetime | None) -> bool:
    return moment is not None and (declared_at is None or moment >= declared_at)


def schedule(job: Job, due_at: datetime) -> None:
    """Each attempt is asked for anew, so retries end when nobody wants the image any more."""
    if job.leased_until or (job.due_at and job.due_at <= due_at):
        return
    job.due_at, job.sent_at = due_at, None  # the sweep sends it, when its host has a place
    job.save(update_fields=("due_at", "sent_at"))
