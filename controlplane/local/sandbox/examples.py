"""Registers the sandbox and its example extensions, through the REST API as any client would."""

import io
import tarfile
import time
from collections.abc import Callable
from typing import Any

from controlplane.local.client import RestClient
from controlplane.local.errors import StartError
from controlplane.local.sandbox.admin import Json
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import START_SECONDS, Supervisor
from controlplane.paths import shipped
from extensions.rbac.grant import field_manager

CLUSTER = "clusters/sandbox/"
READY, WAITING = "greeter", "snapshots"


def load_examples(sandbox: Sandbox, api: RestClient, supervisor: Supervisor, report: Callable[[str], None]) -> None:
    """Once only, so what a person deletes stays deleted. An interrupted attempt is safe to repeat."""
    done = sandbox.folder / "examples-loaded"
    if done.exists():
        return
    report("Loading the examples")
    _register(api, "clusters/", {"name": "sandbox"}, kubeconfig=sandbox.create_identity())
    for name in (READY, WAITING):
        _declare(api, name)

    for name in (READY, WAITING):
        _wait_for(api, supervisor, name, "NeedsPermissions", "Ready")
    for manifest in api.call("GET", f"{CLUSTER}extensions/{READY}/grant/")["items"]:
        sandbox.admin.apply(manifest, manager=field_manager(READY))
    api.call("POST", f"{CLUSTER}extensions/{READY}/reconcile/")
    _wait_for(api, supervisor, READY, "Ready")
    done.touch()


def _register(api: RestClient, path: str, key: Json, **details: Any) -> None:
    if not any(key.items() <= known.items() for known in api.call("GET", path)["results"]):
        api.call("POST", path, key | details)


def _declare(api: RestClient, name: str) -> None:
    _register(api, f"{CLUSTER}namespaces/", {"name": name})
    _register(api, f"{CLUSTER}service-accounts/", {"namespace": name, "name": "installer"})
    digest = api.call("POST", "bundles/", file=_pack(name))["digest"]
    declaration = {"namespace": name, "service_account": "installer", "source": {"bundle": digest}}
    api.call("PUT", f"{CLUSTER}extensions/{name}/", declaration)


def _pack(name: str) -> bytes:
    folder = shipped("examples") / name
    packed = io.BytesIO()
    # Installers may link a package's files from their cache, and a bundle may hold no links.
    with tarfile.open(fileobj=packed, mode="w:gz", dereference=True) as archive:
        for file in sorted(folder.glob("*/*.yaml")):
            archive.add(file, file.relative_to(folder))
    return packed.getvalue()


def _wait_for(api: RestClient, supervisor: Supervisor, name: str, *states: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while (status := api.call("GET", f"{CLUSTER}extensions/{name}/")["status"])["state"] not in states:
        supervisor.require_running()
        if time.monotonic() > deadline:
            cause = f"{status['state']}: {status['message']}"
            raise StartError(f"The example {name} is stuck at {cause} See {supervisor.log('worker')}")
        time.sleep(0.1)
