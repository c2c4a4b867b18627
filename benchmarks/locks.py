"""What a lock adds to a write, on a real API server."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.report import Options, Row
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import Supervisor
from extensions.locks.grants import locked_grant
from extensions.manifests.objects import Manifest
from tests.locks.vault import Vault, await_lock, specimens
from tests.support.bundles import config_map
from tests.support.cluster import Cluster

WRITES = 50
VARIABLES = 100
OTHER_LOCKS = 100


def measure(options: Options) -> Iterator[Row]:
    sandbox = Sandbox(options.scratch / "sandbox", audited=False, durable=False)
    with Supervisor(options.scratch / "logs") as supervisor:
        sandbox.start(supervisor)
        sandbox.finish_starting(supervisor)
        vault = Vault(kube := Cluster(sandbox.admin_kubeconfig))
        [deployment] = (each for each in specimens(vault.name) if each["kind"] == "Deployment")
        began = time.monotonic()
        approved = vault.grant(vault.lock_of(deployment)).objects["Deployment", "operator"]
        yield Row("From applying a lock until it is in force", time.monotonic() - began, "s")

        yield _added(vault, approved, "Added to creating a Deployment", options)
        vault.apply(approved, dry_run=False)
        yield _added(vault, approved | {"spec": approved["spec"] | {"replicas": 2}}, "Added to changing it", options)

        [container] = deployment["spec"]["template"]["spec"]["containers"]
        for value in ("1", "2"):
            earlier = vault.lock
            container["env"] = [{"name": f"RELATED_IMAGE_{number}", "value": value} for number in range(VARIABLES)]
            large = vault.grant(vault.lock_of(deployment), earlier).objects["Deployment", "operator"]
            vault.apply(large, dry_run=value == "2")
        yield _added(vault, large, f"Added to an upgrade that changes {VARIABLES} variables", options)

        bystander = config_map("bystander", vault.name)
        alone = _milliseconds(vault, bystander, as_installer=False)
        for other in (Vault(kube) for _ in range(OTHER_LOCKS)):
            policy, binding, *_ = locked_grant(other.lock_of(deployment, config_map()))
            kube.apply(policy)
            kube.apply(binding)
        await_lock(kube, policy)
        among = _milliseconds(vault, bystander, as_installer=False)
        detail = f"{among:.1f} ms against {alone:.1f} ms"
        yield Row(f"Added to anyone's other write by {OTHER_LOCKS} locks", among - alone, "ms", detail=detail)

        supervisor.restart("kube-apiserver")
        began = time.monotonic()
        kube.await_writes()
        yield Row(f"From a restart with {OTHER_LOCKS} locks until the first write", time.monotonic() - began, "s")


def _added(vault: Vault, manifest: Manifest, title: str, options: Options) -> Row:
    """The administrator's write of the same object, which the policy passes over, is the baseline."""
    rounds = [
        [_milliseconds(vault, manifest, as_installer=is_locked) for is_locked in (True, False)]
        for _ in range(options.repeats)
    ]
    locked, plain = map(median, zip(*rounds, strict=True))
    return Row(title, locked - plain, "ms", detail=f"{locked:.1f} ms against {plain:.1f} ms")


def _milliseconds(vault: Vault, manifest: Manifest, *, as_installer: bool) -> float:
    """The median of dry runs, which pass through admission and not through etcd."""
    times = []
    for _ in range(WRITES):
        began = time.perf_counter()
        status, reply = vault.apply(manifest, as_installer=as_installer)
        times.append(1000 * (time.perf_counter() - began))
        if status >= 300:
            raise RuntimeError(reply["message"])
    return median(times)
