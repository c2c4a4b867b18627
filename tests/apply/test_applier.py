"""Apply alone, against the real API server. No test here may use the database."""

import uuid
from dataclasses import replace

import pytest

from extensions.apply.applier import Applier
from extensions.apply.cluster import MetadataCache
from extensions.apply.types import Action, PendingError, RecreationError, Target
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError, InvalidError
from extensions.kube.installer import InstallerClient
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.manifests.objects import marked
from extensions.rbac.objects import Account
from tests.support import until
from tests.support.bundles import RBAC, config_map, manifest, workload


class DeposedError(Exception):
    pass


class MemoryJournal:
    def __init__(self):
        self.entries, self.predecessors = [], {}

    def check(self):
        self.entries.append("check")

    def predecessor(self, key):
        return self.predecessors.get(key)

    def deleting(self, key, live):
        self.entries.append("deleting")
        self.predecessors[key] = live

    def deleted(self, key):
        self.entries.append("deleted")

    def restored(self, target, uid, refusal):
        self.entries.append("restored")
        del self.predecessors[target.key]

    def dropped(self, key, paths):
        self.entries.append("dropped")


class Site:
    """A namespace, and an account that may edit what is in it."""

    def __init__(self, kube):
        self.kube, self.namespace, self.journal = kube, f"apply-{uuid.uuid4().hex[:8]}", MemoryJournal()
        role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"}
        account = {"kind": "ServiceAccount", "name": "installer", "namespace": self.namespace}
        kube.apply(manifest("v1", "Namespace", self.namespace))
        kube.apply(manifest(f"{RBAC}/v1", "RoleBinding", "installer", self.namespace, roleRef=role, subjects=[account]))
        endpoint = read_kubeconfig(kube.admin_kubeconfig.read_text())
        self.client = InstallerClient(endpoint, Account(self.namespace, "installer"))
        until(lambda: any("*" in rule["verbs"] for rule in self.client.rules(self.namespace)[0]), "the binding")

    def applier(self):
        """A new one, as each pass has."""
        return Applier(self.client, MetadataCache(self.client), self.journal, self.client.may, self.namespace, list)

    def target(self, shipped, namespace="", **known):
        metadata = shipped["metadata"] | {"namespace": namespace or self.namespace}
        at = Locator(shipped["apiVersion"], f"{shipped['kind'].lower()}s", metadata["namespace"], metadata["name"])
        return Target(at, marked(shipped | {"metadata": metadata}, "widgets", "widgets"), **known)

    def apply(self, shipped, *, dry_run=False, **known):
        self.journal.entries.clear()
        return self.applier().apply(self.target(shipped, **known), dry_run=dry_run)

    def live(self, shipped):
        return self.client.get(self.target(shipped).locator)

    def edit(self, shipped, patch):
        self.kube.patch(shipped["apiVersion"], shipped["kind"], shipped["metadata"]["name"], self.namespace, patch)


@pytest.fixture
def site(kube):
    return Site(kube)


def secret(kind="Opaque"):
    return manifest("v1", "Secret", "login", type=kind, data={"name": "b25l"})


def test_an_object_is_created_and_then_configured(site):
    created = site.apply(config_map(colour="red"))
    configured = site.apply(config_map(colour="blue"))
    assert (created.action, configured.action) == (Action.CREATED, Action.CONFIGURED)
    assert configured.live == site.live(config_map())
    assert configured.live["data"] == {"colour": "blue"}
    assert site.journal.entries == ["check"]


def test_a_refusal_is_a_result(site):
    invalid, forbidden = site.apply(config_map(**{"no spaces": "x"})), site.apply(config_map(), namespace="default")
    assert invalid.action == forbidden.action == Action.FAILED
    assert isinstance(invalid.error, InvalidError)
    assert isinstance(forbidden.error, ForbiddenError)


def test_an_ignored_field_is_left_to_others(site):
    site.apply(config_map(colour="red", size="1"))
    site.edit(config_map(), {"data": {"colour": "green"}})
    result = site.apply(config_map(colour="red", size="2"), ignored=[("data", "colour")])
    assert (result.live["data"], result.unstored) == ({"colour": "green", "size": "2"}, [])


def test_a_field_that_is_accepted_and_not_stored_is_named(site):
    gated = workload(container={"lifecycle": {"stopSignal": "SIGUSR1"}})  # its feature gate is off
    gated["spec"]["template"]["spec"]["os"] = {"name": "linux"}
    assert site.apply(workload()).unstored == []
    [path] = site.apply(gated).unstored
    assert path[:6] == ("spec", "template", "spec", "containers", "manager", "lifecycle")


def test_a_field_that_cannot_stand_beside_the_declared_ones_is_dropped(site):
    site.apply(workload())
    result = site.apply(workload(strategy={"type": "Recreate"}), last_applied=site.target(workload()).manifest)
    assert (result.action, result.dropped) == (Action.CONFIGURED, [("spec", "strategy", "rollingUpdate")])
    assert site.journal.entries[-1] == "dropped"


def test_a_dry_run_foretells_a_recreation_and_changes_nothing(site):
    before = site.apply(secret()).live
    assert site.apply(secret("example.com/login"), dry_run=True).action == Action.RECREATED
    assert (site.live(secret()), site.journal.entries) == (before, [])


def test_a_predecessor_is_in_the_journal_before_it_is_deleted(site):
    site.apply(secret())
    assert site.apply(secret("example.com/login")).action == Action.RECREATED
    assert site.journal.entries == ["check", "deleting", "check", "deleted", "check"]


def test_another_applier_finishes_a_recreation_from_the_journal(site, monkeypatch):
    def die(key):
        raise DeposedError

    site.apply(secret())
    site.edit(secret(), {"data": {"generated": "a2VlcA=="}})
    monkeypatch.setattr(site.journal, "deleted", die)
    with pytest.raises(DeposedError):
        site.apply(secret("example.com/login"))
    assert not site.live(secret())
    result = site.apply(secret("example.com/login"))
    assert (result.action, result.live["data"]["generated"]) == (Action.RECREATED, "a2VlcA==")


def test_a_recreation_that_was_undone_is_not_tried_again(site):
    before = site.apply(secret()).live
    error = site.apply(secret("example.com/login"), refusal="It was put back.").error
    assert (type(error), str(error), site.live(secret())) == (RecreationError, "It was put back.", before)


def test_a_worker_that_was_frozen_after_its_check_overwrites_nothing(site, monkeypatch):
    def freeze():
        monkeypatch.setattr(site.journal, "check", depose)
        site.edit(config_map(), {"data": {"colour": "newer"}})

    def depose():
        raise DeposedError

    site.apply(config_map(colour="red"))
    monkeypatch.setattr(site.journal, "check", freeze)
    with pytest.raises(DeposedError):
        site.apply(config_map(colour="late"))
    assert site.live(config_map())["data"] == {"colour": "newer"}


def test_an_object_that_someone_else_has_just_created_is_left_alone(site):
    applier, target = site.applier(), site.target(config_map(colour="ours"))
    assert not applier.cache.get(target.locator)
    site.kube.apply(config_map(namespace=site.namespace, colour="theirs"))
    assert isinstance(applier.apply(target).error, PendingError)
    assert site.live(config_map())["data"] == {"colour": "theirs"}


def test_a_deletion_spares_what_is_kept_and_says_what_it_waits_for(site):
    doomed, kept = site.apply(config_map()), site.apply(secret())
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": doomed.live["metadata"]["uid"]}
    site.edit(secret(), {"metadata": {"ownerReferences": [owner]}})
    site.edit(config_map(), {"metadata": {"finalizers": ["example.com/hold"]}})
    applier = replace(site.applier(), kept=lambda: [kept.target.locator])
    assert "example.com/hold" in applier.delete(doomed.target.key, doomed.target.locator)
    assert "ownerReferences" not in site.live(secret())["metadata"]
