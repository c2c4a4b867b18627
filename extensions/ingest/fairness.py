"""Choosing which pulls and refreshes go next, so that one slow host cannot hold every worker."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from urllib.parse import urlsplit

from extensions.errors import InputError
from extensions.models import Catalog, Pull
from extensions.registry.references import parse_reference

Job = Catalog | Pull
Lane = tuple[type[Job], str]


def lane_of(job: Job) -> Lane:
    """Catalogs take minutes, so a host's bundles do not queue behind them. Uploads share a lane."""
    host = ""
    with suppress(ValueError, InputError):  # the attempt will say what is wrong with it
        if isinstance(job, Pull):
            host = parse_reference(job.reference).registry
        else:
            host = parse_reference(job.image).registry if job.image else urlsplit(job.url).netloc
    return type(job), host


def next_jobs(waiting: Iterable[Job], under_way: Iterable[Job], stalled: Iterable[Job]) -> list[Job]:
    """The first of each idle lane. Lanes that have stalled take turns at one place between them."""
    busy = set(map(lane_of, under_way))
    last_stall: dict[Lane, datetime] = {}
    for job in stalled:
        if job.stalled_at:
            lane = lane_of(job)
            last_stall[lane] = max(job.stalled_at, last_stall.get(lane, job.stalled_at))
    first: dict[Lane, Job] = {}
    for job in waiting:
        if (lane := lane_of(job)) not in busy:
            first.setdefault(lane, job)
    chosen = [lane for lane in first if lane not in last_stall]
    if not busy & last_stall.keys():
        chosen += sorted(first.keys() & last_stall.keys(), key=last_stall.__getitem__)[:1]
    return [first[lane] for lane in chosen]
