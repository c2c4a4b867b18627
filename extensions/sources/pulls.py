"""Asking for a bundle image. A pass never pulls: it asks a worker to, and is woken afterwards."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from extensions.errors import InputError
from extensions.models import Bundle, Extension, Pull, Reason, RegistryCredential
from extensions.models.status import Halt, listing
from extensions.registry.references import parse_reference


class PullPending(Halt):
    def __init__(self, pull: Pull) -> None:
        super().__init__(Reason.SOURCE_PENDING, f"{pull.reference} is being pulled.")
        self.pull_id = pull.pk


def pulled(
    reference: str, credentials: QuerySet[RegistryCredential], extension: Extension | None
) -> tuple[Bundle, str]:
    """The bundle, and its image by digest. A tag counts only if it was read since the extension was declared."""
    try:
        is_pinned = bool(parse_reference(reference).digest)
    except InputError as error:
        raise Halt(Reason.SOURCE_UNAVAILABLE, listing(error.problems)) from None
    declared_at = extension.updated_at if extension else None
    ids = sorted(credentials.values_list("pk", flat=True))
    with transaction.atomic():  # locked, so that a worker cannot finish between the look and joining those who wait
        pull, _ = Pull.objects.select_for_update(no_key=True).get_or_create(reference=reference, credential_ids=ids)
        if pull.bundle and (is_pinned or _is_since(pull.pulled_at, declared_at)):
            return pull.bundle, pull.pinned
        if extension and extension.pk:
            pull.waiting.add(extension)
        has_failed = _is_since(pull.failed_at, declared_at)
        _schedule(pull, pull.failed_at + pull.back_off if has_failed and pull.failed_at else timezone.now())
    raise Halt(Reason.SOURCE_UNAVAILABLE, pull.problem) if has_failed else PullPending(pull)


def _is_since(moment: datetime | None, declared_at: datetime | None) -> bool:
    return moment is not None and (declared_at is None or moment >= declared_at)


def _schedule(pull: Pull, due_at: datetime) -> None:
    """Each attempt is asked for anew, so retries end when nobody wants the image any more."""
    if pull.leased_until or (pull.due_at and pull.due_at <= due_at):
        return
    pull.due_at, pull.sent_at = due_at, None  # the sweep sends it, when its host has a place
    pull.save(update_fields=("due_at", "sent_at"))
