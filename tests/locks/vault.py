"""A lock by itself on the real API server, with no Leastwise behind it."""

import uuid
from pathlib import Path

from controlplane.local.sandbox.admin import APPLY
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.locks.grants import locked_grant
from extensions.locks.lock import Content, Lock
from extensions.locks.policy import IN_FORCE, probe_of
from extensions.manifests.live.sending import as_sent
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import read_documents
from extensions.rbac.needs import Installation
from extensions.rbac.objects import Account
from tests.support import until
from tests.support.bundles import config_map, plain_files


def lock_of(files, name="widgets", free_paths=(), **options):
    options = RenderOptions(name, name, **options)
    content = Content.of("widgets", render(load_bundle(files), options), options)
    return Lock(content, Installation(name, name, Account(name, "installer")), free_paths)


def await_lock(kube, policy):
    probe = config_map(probe_of(policy))
    path = "/api/v1/namespaces/default/configmaps?dryRun=All"
    until(lambda: IN_FORCE in kube.request("POST", path, probe)[1].get("message", ""), "the lock")


class Vault:
    """A lock on the real API server, with no Leastwise: whoever writes here acts as a thief of its credential would."""

    def __init__(self, kube):
        self.kube, self.name = kube, f"lock-{uuid.uuid4().hex[:8]}"
        self.installer, self._paths = Account(self.name, "installer").username, {}

    def lock_of(self, *manifests, **options):
        return lock_of(plain_files(*manifests), self.name, **options)

    def grant(self, lock, *earlier, **options):
        self.lock, grant = lock, locked_grant(lock, earlier, **options)
        for each in grant:
            self.kube.apply(each)
        await_lock(self.kube, grant[0])
        sent = (as_sent(manifest, self.name, "widgets") for manifest in lock.content.objects)
        self.objects = {(each["kind"], each["metadata"]["name"]): each for each in sent}
        return self

    def path(self, manifest):
        key = ObjectKey.of(manifest)
        if key not in self._paths:
            self._paths[key] = until(lambda: self.kube.path(manifest["apiVersion"], key.kind, key.name, self.name), key)
        return self._paths[key]

    def apply(self, manifest, *, dry_run=True, as_installer=True):
        path = f"{self.path(manifest)}?fieldManager=thief&force=true{'&dryRun=All' * dry_run}"
        return self.kube.request("PATCH", path, manifest, self.installer * as_installer, APPLY)

    def replace(self, manifest, *, as_installer=True):
        """A dry run of a patch that can also take fields away."""
        gone = self.kube.call("GET", self.path(manifest)).keys() - manifest.keys()
        operations = [
            {"op": "move", "from": "/metadata/resourceVersion", "path": "/version"},
            *({"op": "remove", "path": f"/{field}"} for field in gone),
            *({"op": "add", "path": f"/{field}", "value": value} for field, value in manifest.items()),
            {"op": "move", "from": "/version", "path": "/metadata/resourceVersion"},
        ]
        path, kind = f"{self.path(manifest)}?dryRun=All", "application/json-patch+json"
        return self.kube.request("PATCH", path, operations, self.installer * as_installer, kind)


def specimens(name):
    text = Path(__file__).with_name("specimens.yaml").read_text()
    return read_documents(text.replace("NS", name), "specimens.yaml")
