"""Which of the due rows go next, so that no cluster, host or sink can hold every worker."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Case, Exists, Expression, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce, Greatest, Least, Now

from extensions.errors import InputError
from extensions.jobs.leases import DUE
from extensions.models import AccountReview, Cluster, Delivery, Destination, Extension, ServiceAccount
from extensions.models.database import try_lock
from extensions.models.jobs import Job, Leasable

Rows = QuerySet[Any]
Lane = tuple[str, str]

DUE_SINCE = Coalesce("leased_until", "due_at")
# A repair goes before a backlog of installs or resyncs, but cannot hold it up for ever.
HEAD_START = timedelta(minutes=15)
IS_REPAIR = Q(sighted_at__gte=F("due_at"))
TURN = Case(
    When(IS_REPAIR, then=F("due_at") - HEAD_START),
    default=Least("due_at", "leased_until"),  # a dead worker's pass has only the latter
)
STALL_COUNTS_FOR = timedelta(minutes=30)  # longer than any back-off
SWEEP_LOCK = 0x4C57_5055  # any number that no other advisory lock has
SURVEYS_AT_ONCE = 2
SURVEY_YIELDS_FOR = timedelta(minutes=5)


class Scheduler:
    """A rule of fairness, over the models that share it. Any number of processes may apply it at once."""

    resend_after = timedelta(seconds=15)  # by then a message is taken to be lost
    sweep_seconds = 1.0

    def __init__(self, *models: type[Leasable]) -> None:
        self.models = models

    def choose(self) -> Sequence[Leasable]:
        """The rows to send now. It is called in the transaction that marks them as sent."""
        raise NotImplementedError

    def candidates(self) -> list[Rows]:
        """With none of these, it would choose nothing."""
        return [self.waiting(model) for model in self.models]

    def backlog(self) -> list[tuple[Rows, Expression]]:
        """What more workers would help, and since when each row has been due."""
        return [(model._default_manager.filter(DUE), DUE_SINCE) for model in self.models]

    @classmethod
    def waiting(cls, model: type[Leasable]) -> Rows:
        return model._default_manager.filter(DUE, ~cls.sent())

    @classmethod
    def under_way(cls, model: type[Leasable]) -> Rows:
        return model._default_manager.filter(Q(leased_until__gte=Now()) | cls.sent()).order_by()

    @classmethod
    def sent(cls) -> Q:
        return Q(sent_at__gte=Now() - cls.resend_after)


class LaneScheduler(Scheduler):
    """For any `Job`: the oldest of each idle lane. Lanes that have stalled take turns at one place between them."""

    def choose(self) -> list[Job]:
        if not try_lock(SWEEP_LOCK):
            return []
        stalled = self._jobs(lambda model: model._default_manager.filter(stalled_at__gte=Now() - STALL_COUNTS_FOR))
        chosen = next_jobs(self._jobs(self.waiting), self._jobs(self.under_way), stalled)
        return [job for job in chosen if _locked(type(job)._default_manager.filter(DUE, pk=job.pk)).exists()]

    def _jobs(self, rows_of: Callable[[Any], Rows]) -> list[Job]:
        found = (rows_of(model).order_by("due_at") for model in self.models)
        return [job for rows in found for job in rows.only("due_at", "stalled_at", *rows.model.LANE_FIELDS)]


def lane_of(job: Job) -> Lane:
    """A host, and the sort of work that queues for it. Work that waits on no host has a lane for each model."""
    with suppress(ValueError, InputError):  # the attempt will say what is wrong with it
        if job.lane:
            return job.lane, type(job).__name__ if job.HAS_OWN_LANE else ""
    return "", type(job).__name__


def next_jobs(waiting: Iterable[Job], under_way: Iterable[Job], stalled: Iterable[Job]) -> list[Job]:
    """A stall counts against the whole host, whatever was asked of it."""
    busy = set(map(lane_of, under_way))
    last_stall: dict[str, datetime] = {}
    for job in stalled:
        if job.stalled_at:
            peer = _peer(lane_of(job))
            last_stall[peer] = max(job.stalled_at, last_stall.get(peer, job.stalled_at))
    first: dict[Lane, Job] = {}
    for job in sorted(waiting, key=lambda job: (job.due_at is not None, job.due_at)):
        if (lane := lane_of(job)) not in busy:
            first.setdefault(lane, job)
    chosen = [lane for lane in first if _peer(lane) not in last_stall]
    if not any(_peer(lane) in last_stall for lane in busy):
        chosen += sorted((lane for lane in first if lane not in chosen), key=lambda lane: last_stall[_peer(lane)])[:1]
    return [first[lane] for lane in chosen]


def _peer(lane: Lane) -> str:
    return lane[0] or lane[1]


class PassScheduler(Scheduler):
    """A few passes per cluster. Clusters whose circuit breaker has tripped take turns at one place between them."""

    resend_after = timedelta(seconds=5)
    sweep_seconds = 0

    def choose(self) -> list[Extension]:
        oldest = _locked(self.waiting(Extension)).order_by(TURN).only("pk")
        return [row for cluster, count in self._free_places().items() for row in oldest.filter(cluster=cluster)[:count]]

    @classmethod
    def in_line(cls, messaged_id: int) -> list[int]:
        """The passes that have been sent and not begun, repairs first. The broker knows only the order of sending."""
        sent = Extension.objects.filter(DUE, cls.sent() | Q(pk=messaged_id)).exclude(cluster__retry_at__gt=Now())
        is_urgent = IS_REPAIR | Q(due_at__lt=Now() - HEAD_START)
        rank = Case(When(is_urgent, then=0), When(pk=messaged_id, then=1), default=2)
        return list(sent.order_by(rank, "sent_at").values_list("pk", flat=True))

    def backlog(self) -> list[tuple[Rows, Expression]]:
        return [(Extension.objects.filter(DUE, cluster__retry_at=None), DUE_SINCE)]

    def _free_places(self) -> Counter[int]:
        wanting = Cluster.objects.filter(pk__in=self.waiting(Extension).values("cluster")).exclude(retry_at__gt=Now())
        clusters = list(wanting.order_by("retry_at").values_list("pk", "retry_at"))
        taken = list(self.under_way(Extension).values_list("cluster", "cluster__retry_at"))
        places = Counter({pk: settings.LEASTWISE_PASSES_PER_CLUSTER for pk, tripped in clusters if not tripped})
        if not any(tripped for _, tripped in taken):
            places.update([pk for pk, tripped in clusters if tripped][:1])
        return places - Counter(pk for pk, _ in taken)


class DeliveryScheduler(Scheduler):
    """Every destination with something due. Those that failed or were slow last time hold one worker between them."""

    def choose(self) -> list[Destination]:
        has_work = Exists(Delivery.objects.due().filter(destination=OuterRef("pk")))
        waiting = self.waiting(Destination).filter(has_work).order_by("retry_at")
        lagging = [destination for destination in waiting if destination.failures or destination.slow]
        chosen = [destination for destination in waiting if not (destination.failures or destination.slow)]
        if lagging and not self.under_way(Destination).filter(Q(failures__gt=0) | Q(slow=True)).exists():
            chosen.append(lagging[0])
        return chosen

    def candidates(self) -> list[Rows]:
        return [Delivery.objects.pending().filter(next_attempt_at__lte=Now())]

    def backlog(self) -> list[tuple[Rows, Expression]]:
        deliveries = Delivery.objects.due().filter(destination__in=Destination.objects.filter(DUE, failures=0))
        return [(deliveries, Greatest("next_attempt_at", "destination__retry_at"))]


class SurveyScheduler(Scheduler):
    """Two at once, on different clusters. For a while they yield to passes, and to a tripped breaker."""

    def choose(self) -> list[AccountReview]:
        new = [AccountReview(account=account, due_at=Now()) for account in _locked(self._unreviewed())]
        AccountReview.objects.bulk_create(new, ignore_conflicts=True)
        passes_wait = Exists(PassScheduler.waiting(Extension).filter(cluster=OuterRef("account__cluster")))
        is_in_a_pass = Exists(Extension.objects.filter(service_account=OuterRef("account"), leased_until__gte=Now()))
        in_turn = (
            _locked(self.waiting(AccountReview))
            .filter((~passes_wait & ~is_in_a_pass) | Q(due_at__lt=Now() - SURVEY_YIELDS_FOR))
            .exclude(account__cluster__retry_at__gt=Now() - SURVEY_YIELDS_FOR)
            .select_related("account")
            .order_by("due_at")
        )
        busy, chosen = list(self.under_way(AccountReview).values_list("account__cluster", flat=True)), []
        while len(busy) < SURVEYS_AT_ONCE and (review := in_turn.exclude(account__cluster__in=busy).first()):
            chosen.append(review)
            busy.append(review.account.cluster_id)
        return chosen

    def candidates(self) -> list[Rows]:
        return [*super().candidates(), self._unreviewed()]

    def backlog(self) -> list[tuple[Rows, Expression]]:
        return []  # they wait by design

    def _unreviewed(self) -> Rows:
        """A newly registered account is due at once."""
        return ServiceAccount.objects.filter(review=None)


def _locked(rows: Rows) -> Rows:
    """Those that no other process has locked."""
    return rows.select_for_update(skip_locked=True, no_key=True, of=("self",))
