"""Asking for work: a pass at once or at the next resync, the refresh of a catalog, the survey of an account."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least, Now
from structlog.contextvars import get_contextvars

from extensions.jobs.dispatch import make_due, send
from extensions.jobs.kinds import PASSES, REFRESHES, ROLLOUTS, SURVEYS
from extensions.models import AccountReview, Catalog, Extension, ExtensionSet, Reason, ServiceAccount, UsageReview
from extensions.models.jobs import jittered
from extensions.models.status import RESYNC_SECONDS

LONGEST_RESYNC_SECONDS = 7200
SECONDS_PER_EXTENSION = 3  # so that up to the longest interval, a cluster's resyncs do not grow with it


def wake(extensions: QuerySet[Extension], *, sighted: bool = False) -> None:
    """Make these extensions due now. `sighted` says that there is drift to repair, which goes first."""
    # On the row, since the message for its pass may be sent by another process.
    cause = {"request_id": request_id} if (request_id := get_contextvars().get("request_id")) else {}
    make_due(PASSES, extensions, **cause, **({"sighted_at": Now()} if sighted else {}))


def wake_one(extension_id: int) -> None:
    wake(Extension.objects.filter(pk=extension_id))


def wake_set(name: str) -> None:
    """Not while an extension is locked, since a rollout locks its set first."""
    make_due(ROLLOUTS, ExtensionSet.objects.filter(name=name))


def wake_sets_on_commit() -> None:
    """Any set may now select another cluster, or may be able to declare a member that it could not."""
    transaction.on_commit(lambda: make_due(ROLLOUTS, ExtensionSet.objects.all()), robust=True)


def resync_seconds(cluster_id: int) -> float:
    """For a healthy extension that has no maintenance windows."""
    size = Extension.objects.filter(cluster=cluster_id).count()
    return min(max(size * SECONDS_PER_EXTENSION, RESYNC_SECONDS), LONGEST_RESYNC_SECONDS)


def call_off_polls(cluster_id: int, extension_ids: Collection[int]) -> None:
    """For extensions whose first watches have opened. One that is due, or in a pass, is left to that pass."""
    resting = Extension.objects.filter(
        pk__in=extension_ids, reason=Reason.HEALTHY, maintenance_windows=[], lease=None, due_at__gt=Now()
    )
    if waiting := list(resting.values_list("pk", flat=True)):
        seconds = resync_seconds(cluster_id)
        for pk in waiting:
            Extension.objects.filter(pk=pk).update(due_at=F("reconciled_at") + jittered(seconds))


def refresh_soon(catalogs: QuerySet[Catalog]) -> None:
    make_due(REFRESHES, catalogs)


def wake_subscribers() -> None:
    """Any catalog may now have, or lack, what an extension that names a package is after."""
    wake(Extension.objects.filter(source__has_key="package"))


def survey_now(account: ServiceAccount) -> None:
    """Ahead of the queue, for a person who waits."""
    AccountReview.objects.update_or_create(
        account=account, defaults=dict.fromkeys(("due_at", "sent_at", "turn_at"), Now())
    )
    send(SURVEYS.task, [account.pk])


def survey_soon(account: ServiceAccount) -> None:
    """In its turn, so that many changes to one account cost one survey."""
    AccountReview.objects.bulk_create([AccountReview(account=account)], ignore_conflicts=True)
    AccountReview.objects.filter(account=account).update(due_at=Least("due_at", Now()))


def survey_around(extension: Extension) -> None:
    """Its account, and any that takes a grant of this name for spare."""
    spare = Q(cluster=extension.cluster_id, review__spare_grants__contains=[{"extension": extension.name}])
    for account in ServiceAccount.objects.filter(Q(pk=extension.service_account_id) | spare).order_by("pk"):
        survey_soon(account)


def review_usage_soon(extension: Extension) -> None:
    UsageReview.objects.filter(extension=extension).update(due_at=Least("due_at", Now()))
