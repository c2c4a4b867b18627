from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from extensions.actions.errors import ConflictError
from extensions.actions.revisions import roll_back
from extensions.kube.errors import ImmutableError
from extensions.kube.installer import InstallerClient
from extensions.models import Extension
from extensions.planning.grants import grant_for
from extensions.windows import next_opening
from tests.support import until
from tests.support.bundles import RBAC, bundle_files, config_map, crd, csv, deployment, manifest, plain_files

CRDS = "apiextensions.k8s.io/v1", "CustomResourceDefinition"


def uid(found):
    return found["metadata"]["uid"]


def test_a_changed_selector_and_a_changed_role_ref_are_recreated(operator):
    def release(version, label, role):
        workload = deployment()
        workload["spec"]["selector"]["matchLabels"] = workload["spec"]["template"]["metadata"]["labels"] = {
            "app": label
        }
        reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
        return csv(version, deployments=[workload]), manifest(f"{RBAC}/v1", "RoleBinding", "extra", roleRef=reference)

    operator.install(*release("1.0.0", "old", "view"))
    before = uid(operator.get("Deployment", "widgets-operator", "apps/v1"))
    operator.install(*release("2.0.0", "new", "edit"))
    assert uid(operator.get("Deployment", "widgets-operator", "apps/v1")) != before
    assert operator.get("RoleBinding", "extra", f"{RBAC}/v1")["roleRef"]["name"] == "edit"
    assert len(operator.events("Recreated")) == 2


@pytest.mark.parametrize("stalls_after", ["apply", "delete"])
def test_a_pass_that_outlives_its_lease_while_recreating_leaves_no_unrecorded_gap(operator, monkeypatch, stalls_after):
    def release(version, role):
        reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
        return csv(version), manifest(f"{RBAC}/v1", "RoleBinding", "extra", roleRef=reference)

    def stall():
        Extension.objects.update(leased_until=timezone.now() - timedelta(hours=1))
        monkeypatch.undo()
        stalled.append(True)

    def apply(*arguments, dry_run=False, real=InstallerClient.apply):
        try:
            return real(*arguments, dry_run=dry_run)
        except ImmutableError:
            if not dry_run:
                stall()
            raise

    def delete(*arguments, real=InstallerClient.delete):
        real(*arguments)
        stall()

    stalled = []
    operator.install(*release("1.0.0", "view"))
    monkeypatch.setattr(InstallerClient, stalls_after, {"apply": apply, "delete": delete}[stalls_after])
    operator.declare(*release("2.0.0", "edit")).approve().grant()
    until(lambda: stalled or not operator.run_pass(), "the pass to stall")

    is_there = bool(operator.get("RoleBinding", "extra", f"{RBAC}/v1"))
    is_listed_as_applied = bool(operator.extension.inventory.get(name="extra").applied_digest)
    assert is_there == is_listed_as_applied == (stalls_after == "apply")


def test_a_volume_claim_is_never_recreated(operator):
    def claim(mode):
        spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
        return plain_files(manifest("v1", "PersistentVolumeClaim", "data", spec=spec))

    before = uid(operator.install(files=claim("ReadWriteOnce")).get("PersistentVolumeClaim", "data"))
    assert "immutable" in operator.declare(files=claim("ReadWriteMany")).reach("ApplyRejected").message
    assert uid(operator.get("PersistentVolumeClaim", "data")) == before


def converting(operator):
    definition = crd(group=operator.group)
    client = {"service": {"name": "hooks", "namespace": operator.namespace}}
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    definition["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return bundle_files(package=operator.name, crds=[definition])


def test_a_dropped_conversion_webhook_is_cleared_although_another_manager_holds_its_authority(operator, kube):
    operator.install(files=converting(operator))
    authority = operator.cluster.authority.encode()
    injected = {"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": b64encode(authority).decode()}}}}}
    kube.patch(*CRDS, operator.crd_name, "", injected, manager="cainjector")
    operator.install(csv("2.0.0"))
    assert operator.live_crd()["spec"]["conversion"] == {"strategy": "None"}


def test_an_upgrade_judges_a_crd_that_it_does_not_change_if_someone_else_has(operator, kube):
    [own] = operator.install().live_crd()["spec"]["versions"]
    stored_anew = [own | {"storage": False}, own | {"name": "v2"}]
    kube.patch(*CRDS, operator.crd_name, "", {"spec": {"versions": stored_anew}})
    assert "removes the version v2" in operator.declare(csv("2.0.0")).reach("UnsafeCRDChange").message


def test_an_upgrade_judges_a_changed_crd(operator):
    files = bundle_files(csv("2.0.0"), package=operator.name, crds=[crd(group=operator.group, scope="Cluster")])
    assert "changes its scope" in operator.install().declare(files=files).reach("UnsafeCRDChange").message


def test_a_pass_over_many_objects_reads_each_once_and_repairs_the_right_one(operator, kube):
    operator.install(*(config_map(f"settings-{number}") for number in range(20)))
    kube.delete("v1", "ConfigMap", "settings-13", operator.namespace)
    requests, writes = len(operator.requests()), len(operator.writes())
    assert operator.run_pass().state == "Ready"
    read = [line["objectRef"]["name"] for line in operator.requests()[requests:] if line["verb"] == "get"]
    assert [read.count(f"settings-{number}") for number in range(20)] == [1] * 20
    [repair] = operator.writes()[writes:]
    assert "/configmaps/settings-13?" in repair


def test_kept_crds_lose_their_conversion_webhook(operator):
    operator.install(files=converting(operator)).remove()
    operator.await_removal()
    assert operator.live_crd()["spec"]["conversion"] == {"strategy": "None"}


def test_removing_all_takes_resources_first_and_keeps_the_operator_while_a_finalizer_holds(operator, kube):
    api = f"{operator.group}/v1"
    operator.install(uninstall="remove-all")
    held = manifest(api, "Widget", "mine", operator.namespace)
    held["metadata"]["finalizers"] = ["example.com/drain"]
    kube.apply(held)
    operator.remove()
    assert "example.com/drain" in operator.reach("Removing").message
    Extension.objects.update(deleted_at=timezone.now() - timedelta(minutes=6))
    assert "example.com/drain" in operator.reach("UninstallBlocked").message
    assert operator.get("Deployment", "widgets-operator", "apps/v1")

    kube.patch(api, "Widget", "mine", operator.namespace, {"metadata": {"finalizers": None}})
    operator.await_removal()
    assert not operator.live_crd()
    assert not operator.get("Deployment", "widgets-operator", "apps/v1")


def test_removing_all_needs_a_grant_that_says_so(operator):
    operator.install().remove(policy="remove-all")
    assert "delete customresourcedefinitions" in operator.reach("UninstallBlocked").message
    assert operator.get("ConfigMap", "settings")
    operator.grant()
    operator.await_removal()
    assert not operator.live_crd()


def test_after_an_upgrade_an_uninstall_leaves_nothing_of_either_revision(operator, kube):
    operator.install(uninstall="remove-all")
    items = list(operator.extension.inventory.all())
    second = bundle_files(csv("2.0.0"), config_map("other"), package=operator.name, crds=[])
    operator.install(files=second, uninstall="remove-all")
    assert operator.live_crd()
    items += operator.extension.inventory.all()
    operator.remove()
    operator.await_removal()
    assert not [item for item in items if kube.get(item.api_version, item.kind, item.name, item.namespace)]


def test_with_one_watched_namespace_deleted_the_uninstall_still_ends(operator, kube):
    watched = [operator.add_namespace(f"{operator.name}-{suffix}") for suffix in "ab"]
    operator.install(csv(modes=("MultiNamespace",)), watch_namespaces=watched)
    kube.delete("v1", "Namespace", watched[0])
    operator.reach("Ready")
    operator.remove()
    operator.await_removal()
    assert not kube.get(f"{RBAC}/v1", "Role", f"extension:{operator.name}:widgets-operator", watched[1])


def test_a_rollout_past_its_deadline_raises_one_event_and_can_be_rolled_back(operator, administrator):
    first = operator.install().extension.installed_revision
    stuck = deployment()
    stuck["spec"]["template"]["metadata"]["annotations"] = {"sandbox.leastwise.io/simulate": "false"}
    operator.declare(csv("2.0.0", deployments=[stuck]), config_map()).reach("Installing")
    Extension.objects.update(applied_at=timezone.now() - timedelta(hours=1))
    operator.run_pass()
    assert operator.run_pass().state == "Installing"
    assert [event.count for event in operator.events("ProgressDeadlineExceeded")] == [1]
    with pytest.raises(ConflictError):
        roll_back(administrator, operator.extension.applied_revision)
    roll_back(administrator, first)
    assert operator.reach("Ready").installed_revision.rollback_of == 1
    assert grant_for(operator.extension)


@pytest.mark.parametrize(
    ("now", "opening"),
    [
        ("2026-03-27 12:00", "2026-03-28 22:00"),
        ("2026-03-29 00:30", "2026-03-29 00:30"),  # past midnight, still open
        ("2026-03-29 12:00", "2026-04-04 21:00"),  # the clocks have gone forward
    ],
)
def test_a_window_opens_by_its_own_clock(now, opening):
    window = {"days": ["sat"], "start": "23:00", "hours": 3, "timezone": "Europe/Berlin"}
    now, opening = (datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (now, opening))
    assert next_opening([window], now) == opening
