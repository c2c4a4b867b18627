"""An install, a pass with nothing to do and an upgrade, beside helm and kubectl on the same API server."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks import specimens
from benchmarks.contestants import NAME, Leastwise, Peers, Release
from benchmarks.report import Options, Row, progress
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import Supervisor
from extensions.bundles.files import read_path
from tests.support.product import running

APPLY = "kubectl apply --server-side -f objects.yaml"
CALM_SECONDS = 0.4
CALM_SHARE = 0.15  # of a core
MOST_CALM_ATTEMPTS = 10

Sample = dict[str, float]


def measure(options: Options) -> Iterator[Row]:
    base = Release.of(read_path(options.bundle) if options.bundle else specimens.operator(crds=4, sections=30))
    sandbox, samples = Sandbox(options.scratch / "sandbox", audited=True), defaultdict(list)
    progress("Starting a cluster and Leastwise")
    with Supervisor(options.scratch / "logs") as supervisor:
        sandbox.start(supervisor)
        with running(options.scratch / "data") as product:
            sandbox.finish_starting(supervisor)
            ours, peers = Leastwise(product.client, sandbox, base), Peers(sandbox, options.scratch / "peers")
            peers.write(base)
            ours.remove()  # that install was for its grant, which stays
            peers.clear()
            server = supervisor.children["kube-apiserver"].process.pid
            for number in range(options.repeats):
                # New bundles each time, so that nothing is remembered from the round before.
                first, second = (base.with_image(f"example.com/operator:{number}.{minor}") for minor in (0, 1))
                took = one_round(ours, peers, first, second, lambda: await_calm(server))
                progress(f"Round {number + 1}: " + ", ".join(f"{name} {value:.3g}" for name, value in took.items()))
                for name, value in took.items():
                    samples[name].append(value)
    yield from rows({name: median(values) for name, values in samples.items()}, writes=sum(samples["writes"]))


def one_round(ours: Leastwise, peers: Peers, first: Release, second: Release, calm: Callable[[], None]) -> Sample:
    took: Sample = {}
    everything, changed = first.places(), second.places(since=first)

    install, upgrade = ours.upload(first), ours.upload(second)
    calm()
    took["install"] = ours.declare(install, everything)
    calm()
    took["pass"], took["writes"] = ours.reconcile()
    calm()
    took["upgrade"] = ours.declare(upgrade, changed)
    peers.write(first)
    ours.remove()
    peers.clear()

    calm()
    took["kubectl"], _ = peers.run_writing(APPLY, everything)
    calm()
    took["kubectl again"] = peers.run(APPLY)
    peers.clear()

    calm()
    took["helm install"], took["helm installed"] = peers.run_writing(f"helm install {NAME} chart", everything)
    peers.write(second)
    calm()
    took["helm upgrade"], took["helm upgraded"] = peers.run_writing(f"helm upgrade {NAME} chart", changed)
    peers.run(f"helm uninstall {NAME}")
    peers.clear()
    return took


def await_calm(pid: int) -> None:
    """An API server goes on working after a CRD has changed, which the next in turn should not pay for."""

    def cpu_seconds() -> float:
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    for _ in range(MOST_CALM_ATTEMPTS):
        before = cpu_seconds()
        time.sleep(CALM_SECONDS)
        if cpu_seconds() - before < CALM_SECONDS * CALM_SHARE:
            return


def rows(took: Sample, writes: float) -> Iterator[Row]:
    def ratio(title: str, own: str, peer: str, unit: str, last_write: str = "", **limits: float) -> Row:
        detail = f"{took[own]:.3f} s against {took[peer]:.3f} s"
        if last_write:
            detail += f", which wrote the same objects by {took[last_write]:.3f} s"
        return Row(title, took[own] / took[peer], f"x `{unit}`", limits.get("must"), limits.get("aim"), detail)

    install, idle = "From PUT to the last object applied", "A pass with nothing to do"
    yield ratio(install, "install", "helm install", "helm install", "helm installed", must=1)
    yield ratio(install, "install", "kubectl", "kubectl apply --server-side", aim=1)
    yield ratio(idle, "pass", "kubectl again", "kubectl apply --server-side", must=0.2, aim=0.1)
    yield Row(idle, writes, "writes", must=0, detail="in all rounds")
    yield ratio(
        "An upgrade of one image", "upgrade", "helm upgrade", "helm upgrade", "helm upgraded", must=0.5, aim=0.2
    )
