"""Every fault, while people install, upgrade and remove 50 extensions, with hooks, locks and sets among them."""

import random
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat
from pathlib import Path

from benchmarks.report import Options, Row, progress
from tests.faults.faults import FAULTS, can_bear
from tests.faults.fleet import Fleet, Tenant
from tests.faults.site import running_site
from tests.faults.variants import HookedTenant, LockedTenant, SetTenant
from tests.faults.verdict import judge

EXTENSIONS = 50
REMOVALS = 15
LEASE_SECONDS = 10
SECONDS_BETWEEN_CHANGES = 1
CHANGES_UNDER_WAY = 6
VICTIMS = (Tenant, HookedTenant, LockedTenant, SetTenant) * 2 + (Tenant, HookedTenant)


def keep_changing(tenants: list[Tenant], chance: random.Random, done: threading.Event) -> None:
    """Install them all, then upgrade at random and remove a few."""
    doomed, under_way = set(chance.sample([each for each in tenants if each.IS_REMOVABLE], REMOVALS)), deque[Tenant]()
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
        victims.remove(victim := next(each for each in victims if can_bear(each, FAULTS[name])))
        victim.settle()
        progress(f"{name}, to a {type(victim).__name__}")
        FAULTS[name](victim)
        if not victim.removed:
            victims.append(victim)


def keep_assisting(tenants: list[Tenant], over: threading.Event) -> None:
    while not over.wait(1):
        for tenant in tenants:
            tenant.assist()


def run(seed: int, folder: Path) -> Row:
    with running_site(folder, LEASE_SECONDS) as site, ThreadPoolExecutor() as pool:
        fleet, done, over, started = Fleet(site), threading.Event(), threading.Event(), time.monotonic()
        victims = [fleet.add(sort) for sort in VICTIMS]
        bystanders = [fleet.add(sort) for sort in islice(chain(VICTIMS[:4], repeat(Tenant)), EXTENSIONS - len(victims))]
        changing = pool.submit(keep_changing, bystanders, random.Random(seed), done)  # noqa: S311
        assisting = pool.submit(keep_assisting, fleet.tenants, over)
        try:
            strike(victims, random.Random(seed))  # noqa: S311
            done.set()
            changing.result()
            calm = time.monotonic()
            for tenant in fleet.tenants:
                tenant.settle()
            faults, settling = f"{len(FAULTS)} faults in {calm - started:.0f} s", time.monotonic() - calm
            counts = judge(fleet) | {"removals": sum(tenant.removed for tenant in fleet.tenants)}
        finally:
            done.set()
            over.set()
        assisting.result()
    detail = ", ".join(f"{count} {what}" for what, count in counts.items())
    return Row(f"Settling after {faults}, with seed {seed}", settling, "s", detail=detail)


def measure(options: Options) -> Iterator[Row]:
    for seed in options.seeds:
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            yield run(seed, Path(folder))
