"""Every fault, while people install, upgrade and remove 50 extensions."""

import random
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.report import Options, Row, progress
from tests.faults.faults import FAULTS
from tests.faults.fleet import Fleet, Tenant
from tests.faults.site import running_site
from tests.faults.verdict import judge

EXTENSIONS = 50
REMOVALS = 15
LEASE_SECONDS = 10
SECONDS_BETWEEN_CHANGES = 1
CHANGES_UNDER_WAY = 6


def keep_changing(tenants: list[Tenant], chance: random.Random, done: threading.Event) -> None:
    """Install them all, then upgrade at random and remove a few."""
    doomed, under_way = set(chance.sample(tenants, REMOVALS)), deque[Tenant]()
    while (new := [tenant for tenant in tenants if not tenant.version]) or not done.wait(SECONDS_BETWEEN_CHANGES):
        tenant = chance.choice(new or [tenant for tenant in tenants if not tenant.removed])
        if tenant in doomed and tenant.version > 1:
            tenant.remove()
        else:
            tenant.upgrade()
        under_way.append(tenant)
        if len(under_way) > CHANGES_UNDER_WAY:  # or a slow machine would fall ever further behind
            under_way.popleft().settle()


def strike(victims: list[Tenant], chance: random.Random) -> None:
    for victim in victims:
        victim.upgrade()
    for name in chance.sample(sorted(FAULTS), len(FAULTS)):
        victim = victims.pop(0)
        victim.settle()
        progress(name)
        FAULTS[name](victim)
        if not victim.removed:
            victims.append(victim)


def run(seed: int, folder: Path) -> Row:
    with running_site(folder, LEASE_SECONDS) as site, ThreadPoolExecutor() as pool:
        fleet, done, started = Fleet(site), threading.Event(), time.monotonic()
        tenants = [fleet.add() for _ in range(EXTENSIONS)]
        victims, bystanders = tenants[:10], tenants[10:]
        changing = pool.submit(keep_changing, bystanders, random.Random(seed), done)  # noqa: S311
        try:
            strike(victims, random.Random(seed))  # noqa: S311
        finally:
            done.set()
        changing.result()
        calm = time.monotonic()
        for tenant in tenants:
            tenant.settle()
        faults, settling = f"{len(FAULTS)} faults in {calm - started:.0f} s", time.monotonic() - calm
        counts = judge(fleet) | {"removals": sum(tenant.removed for tenant in tenants)}
    detail = ", ".join(f"{count} {what}" for what, count in counts.items())
    return Row(f"Settling after {faults}, with seed {seed}", settling, "s", detail=detail)


def measure(options: Options) -> Iterator[Row]:
    for seed in options.seeds:
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            yield run(seed, Path(folder))
