"""Registers the sandbox, the example catalog and its extensions, through the REST API as any client would."""

import io
import re
import tarfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from controlplane.cli.remote import Client
from controlplane.environment import shipped
from controlplane.local.host import StartError
from controlplane.local.sandbox.admin import Json
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.sandbox.node.idle import write_idle_image
from controlplane.local.sandbox.node.launch import IMAGES
from controlplane.local.supervisor import START_SECONDS, Supervisor
from extensions.rbac.grant import field_manager

CLUSTER = "clusters/sandbox/"
CATALOG = "examples"
READY, WAITING = "greeter", "snapshots"
# Pinned below the version that asks for more rights, so that a person can try that upgrade.
SOURCES = {READY: {"package": READY, "version": "1.0.0"}, WAITING: {"package": WAITING}}


def load_examples(sandbox: Sandbox, api: Client, supervisor: Supervisor, report: Callable[[str], None]) -> None:
    """Once only, so what a person deletes stays deleted. An interrupted attempt is safe to repeat."""
    done = sandbox.folder / "examples-loaded"
    if done.exists():
        return
    report("Loading the examples")
    _register(api, "clusters/", {"name": "sandbox"}, kubeconfig=sandbox.create_identity())
    _add_catalog(api, supervisor)
    for name in (READY, WAITING):
        _declare(api, name)

    for name in (READY, WAITING):
        _wait_for(api, supervisor, f"{CLUSTER}extensions/{name}/", "NeedsPermissions", "Ready")
    for manifest in api.call("GET", f"{CLUSTER}extensions/{READY}/grant/")["items"]:
        sandbox.admin.apply(manifest, manager=field_manager(READY))
    api.call("POST", f"{CLUSTER}extensions/{READY}/reconcile/")
    _wait_for(api, supervisor, f"{CLUSTER}extensions/{READY}/", "Ready")
    done.touch()


def provide_example_images(sandbox: Sandbox) -> None:
    """No registry has them. On a real node, their operators run and do nothing."""
    manifests = "".join(file.read_text() for file in (shipped("examples") / "catalog").rglob("*.yaml"))
    write_idle_image(sandbox.folder / IMAGES / "leastwise-examples.tar", re.findall(r"\bimage: (\S+)", manifests))


def _register(api: Client, path: str, key: Json, **details: Any) -> None:
    if not any(key.items() <= known.items() for known in api.rows(path)):
        api.call("POST", path, key | details)


def _declare(api: Client, name: str) -> None:
    _register(api, f"{CLUSTER}namespaces/", {"name": name})
    _register(api, f"{CLUSTER}service-accounts/", {"namespace": name, "name": "installer"})
    declaration = {"namespace": name, "service_account": "installer", "source": SOURCES[name]}
    api.call("PUT", f"{CLUSTER}extensions/{name}/", declaration)


def _add_catalog(api: Client, supervisor: Supervisor) -> None:
    if not any(known["name"] == CATALOG for known in api.rows("catalogs/")):
        api.upload("catalogs/", "upload.tar.gz", _pack(shipped("examples") / "catalog"), {"name": CATALOG})
    _wait_for(api, supervisor, f"catalogs/{CATALOG}/", "Ready", log="puller")


def _pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    # Installers may link a package's files from their cache, and a bundle may hold no links.
    with tarfile.open(fileobj=packed, mode="w:gz", dereference=True) as archive:
        for file in sorted(folder.rglob("*.yaml")):
            archive.add(file, file.relative_to(folder))
    return packed.getvalue()


def _wait_for(api: Client, supervisor: Supervisor, path: str, *states: str, log: str = "worker") -> None:
    deadline = time.monotonic() + START_SECONDS
    while (status := api.call("GET", path)["status"])["state"] not in states:
        supervisor.require_running()
        if time.monotonic() > deadline:
            cause = f"{status['state']}: {status['message']}"
            raise StartError(f"The example {path} is stuck at {cause} See {supervisor.log(log)}")
        time.sleep(0.1)
