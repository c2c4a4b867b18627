"""Every fault, while people install, upgrade and remove 50 extensions. Run `python -m benchmarks.faults SEED...`."""

import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.faults.faults import FAULTS
from tests.faults.fleet import Fleet, Tenant
from tests.faults.site import running_site
from tests.faults.verdict import judge

EXTENSIONS = 50
REMOVALS = 15
LEASE_SECONDS = 10
SECONDS_BETWEEN_CHANGES = 1


def keep_changing(tenants: list[Tenant], chance: random.Random, done: threading.Event) -> None:
    """Install them all, then upgrade at random and remove a few. It waits for no result."""
    doomed = set(chance.sample(tenants, REMOVALS))
    for tenant in tenants:
        tenant.upgrade()
        time.sleep(SECONDS_BETWEEN_CHANGES / 4)
    while not done.wait(SECONDS_BETWEEN_CHANGES):
        tenant = chance.choice([tenant for tenant in tenants if not tenant.removed])
        if tenant in doomed and tenant.version > 1:
            tenant.remove()
        else:
            tenant.upgrade()


def strike(victims: list[Tenant], chance: random.Random) -> None:
    for victim in victims:
        victim.upgrade()
    for name in chance.sample(sorted(FAULTS), len(FAULTS)):
        victim = victims.pop(0)
        victim.settle()
        sys.stderr.write(f"  {name}\n")
        FAULTS[name](victim)
        if not victim.removed:
            victims.append(victim)


def run(seed: int, folder: Path) -> str:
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
        times = f"{len(FAULTS)} faults in {calm - started:.0f} s, settled {time.monotonic() - calm:.0f} s later"
        counts = judge(fleet) | {"removals": sum(tenant.removed for tenant in tenants)}
    return f"Seed {seed} passes: {times}; " + ", ".join(f"{count} {what}" for what, count in counts.items())


if __name__ == "__main__":
    for argument in sys.argv[1:] or ["1"]:
        with tempfile.TemporaryDirectory() as scratch:
            sys.stdout.write(run(int(argument), Path(scratch)) + "\n")
