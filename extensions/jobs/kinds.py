"""The table of background work. Celery's tasks and routes, the watcher's sweep and the backlog all come from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic

from extensions.jobs.fairness import DeliveryScheduler, LaneScheduler, PassScheduler, Scheduler, SurveyScheduler
from extensions.jobs.leases import BEGUN, Lease, Row
from extensions.models import (
    AccountReview,
    Catalog,
    ChartRepository,
    Destination,
    Extension,
    ExtensionSet,
    GitFolder,
    ImageCheck,
    Pull,
    UsageReview,
)


@dataclass(frozen=True)
class JobKind(Generic[Row]):
    task: str  # Celery's name for it. A message carries the id of a row, and nothing else.
    model: type[Row]
    work: str  # a function of that id, by its dotted name, so that whoever sends work need not import it
    queue: str  # one of CELERY_TASK_QUEUES
    time_limits: tuple[int, int]  # seconds until the work is interrupted, and until its process is killed
    fairness: type[Scheduler] = LaneScheduler
    fixed_term: timedelta | None = None  # of a lease that outlasts the time limits; otherwise it is short, and renewed

    def claim(self, row_id: int, changes: Mapping[str, Any] = BEGUN) -> Lease[Row] | None:
        """None where the row is not due, or another worker has it."""
        return Lease.take(self.model._default_manager.filter(pk=row_id), self.fixed_term, changes)

    @property
    def scheduler(self) -> Scheduler:
        """Kinds with the same queue and the same rule share their places."""
        peers = (kind for kind in KINDS if (kind.queue, kind.fairness) == (self.queue, self.fairness))
        return self.fairness(*(kind.model for kind in peers))


KINDS: tuple[JobKind[Any], ...] = (
    PASSES := JobKind(
        "leastwise.reconcile",
        Extension,
        "extensions.reconcile.passes.take_turn",
        queue="passes",
        time_limits=(100, 110),
        fairness=PassScheduler,
    ),
    DELIVERIES := JobKind(
        "leastwise.deliver",
        Destination,
        "extensions.events.courier.deliver",
        queue="deliveries",
        time_limits=(32, 35),
        fairness=DeliveryScheduler,
        fixed_term=timedelta(seconds=40),
    ),
    SURVEYS := JobKind(
        "leastwise.survey",
        AccountReview,
        "extensions.reviews.surveys.survey_and_send_next",
        queue="passes",
        time_limits=(100, 110),
        fairness=SurveyScheduler,
        fixed_term=timedelta(seconds=120),
    ),
    USAGE_REVIEWS := JobKind(
        "leastwise.review_usage",
        UsageReview,
        "extensions.reviews.usage_reviews.review_usage",
        queue="passes",
        time_limits=(100, 110),
    ),
    ROLLOUTS := JobKind(
        "leastwise.roll_out", ExtensionSet, "extensions.rollouts.job.roll_out", queue="passes", time_limits=(100, 110)
    ),
    PULLS := JobKind(
        "leastwise.pull", Pull, "extensions.ingest.pulls.pull_image", queue="pulls", time_limits=(280, 290)
    ),
    CHECKS := JobKind(
        "leastwise.check_images",
        ImageCheck,
        "extensions.ingest.checks.run_check",
        queue="pulls",
        time_limits=(280, 290),
    ),
    REFRESHES := JobKind(
        "leastwise.refresh", Catalog, "extensions.ingest.refreshes.refresh", queue="pulls", time_limits=(1180, 1190)
    ),
    SYNCS := JobKind("leastwise.sync", GitFolder, "extensions.syncs.job.sync", queue="pulls", time_limits=(580, 590)),
    LISTINGS := JobKind(
        "leastwise.list_charts",
        ChartRepository,
        "extensions.ingest.listings.refresh_listing",
        queue="pulls",
        time_limits=(280, 290),
    ),
)


def schedulers() -> list[tuple[JobKind[Any], Scheduler]]:
    """Each once, with the first of the kinds that share it."""
    return [(kind, scheduler) for kind in KINDS if (scheduler := kind.scheduler).models[0] is kind.model]


def route(name: str, *_: Any, **__: Any) -> dict[str, str] | None:
    """Celery's router."""
    return next(({"queue": kind.queue} for kind in KINDS if kind.task == name), None)
