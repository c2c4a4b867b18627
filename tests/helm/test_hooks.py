"""A chart's hooks on a real cluster, whose Job controller runs them."""

import json

import pytest
from django.core.exceptions import PermissionDenied

from extensions.actions.errors import ConflictError
from extensions.actions.hooks import retry_hook, skip_hook
from extensions.actions.revisions import roll_back
from extensions.jobs.leases import LeaseLostError
from extensions.kube.installer import InstallerClient
from extensions.models import Extension, HookRun
from extensions.planning.plans import removal_plan
from extensions.rbac.risks import operator_risks
from extensions.reconcile import hooks
from tests.support import until
from tests.support.bundles import config_map, crd, manifest, rule, workload
from tests.support.charts import chart_files, hook, job
from tests.support.pods import await_pod, report_restarts, unattended

RBAC = "rbac.authorization.k8s.io/v1"
ACTIONS = ("install", "upgrade", "rollback", "delete")


def kept(shipped):
    return shipped | {"metadata": shipped["metadata"] | {"annotations": {"helm.sh/resource-policy": "keep"}}}


def offer(operator, *templates, **chart):
    operator.declare(files=chart_files(*templates, **chart)).approve().grant()
    return operator


def end_pod(operator, code):
    def pending():
        return [
            pod for pod in operator.kube.list("v1", "Pod", operator.namespace) if pod["status"]["phase"] == "Pending"
        ]

    def current():
        jobs = {each["metadata"]["uid"] for each in operator.kube.list("batch/v1", "Job", operator.namespace)}
        return [pod for pod in pending() if pod["metadata"]["ownerReferences"][0]["uid"] in jobs]

    [pod] = until(current, "the hook's pod")
    ended = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed"}}
    container = {"name": "step", "image": "step", "imageID": "", "ready": False, "restartCount": 0, "state": ended}
    status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container]}
    path = operator.kube.path("v1", "Pod", pod["metadata"]["name"], operator.namespace)
    operator.kube.call("PATCH", f"{path}/status", {"status": status})


def created(operator):
    made = (line for line in operator.requests() if line.get("responseStatus", {}).get("code") == 201)
    real = (line["objectRef"] for line in made if "dryRun" not in line["requestURI"])
    return [each["name"] for each in real if not each["resource"].startswith(("selfsubject", "events"))]


def live_job(operator, name):
    return operator.get("Job", name, "batch/v1")


def test_each_event_runs_its_hook_once_and_a_repair_runs_none(operator):
    jobs = [job(f"{when}-{action}", f"{when}-{action}") for action in ACTIONS for when in ("pre", "post")]
    first = offer(operator, *jobs, config_map("one")).reach("Healthy").installed_revision
    assert created(operator) == ["pre-install", "one", "post-install"]

    operator.kube.delete("v1", "ConfigMap", "one", operator.namespace)
    operator.kube.delete("batch/v1", "Job", "post-install", operator.namespace)
    operator.reach("Healthy")
    assert created(operator)[3:] == ["one"]

    offer(operator, *jobs, config_map("two"), version="2.0.0").reach("Healthy")
    assert created(operator)[4:] == ["pre-upgrade", "two", "post-upgrade"]

    roll_back(operator.administrator, first)
    operator.grant()
    operator.reach("Healthy")
    assert created(operator)[7:] == ["pre-rollback", "one", "post-rollback"]

    assert [each["name"] for each in removal_plan(operator.extension, "keep-data")["hooks"]] == [
        "post-delete",
        "pre-delete",
    ]
    operator.remove()
    operator.await_removal()
    steps = [uri.partition("?")[0].rpartition("/")[2] for uri in operator.writes()]
    assert steps[steps.index("pre-delete") :][:3] == ["pre-delete", "one", "post-delete"]
    until(lambda: not operator.kube.list("batch/v1", "Job", operator.namespace), "the hooks' Jobs to go")


def test_hooks_go_by_weight_then_name_after_new_crds_and_are_deleted_by_policy(operator):
    templates = (
        job("a-last", "pre-install", weight=10, policy="hook-succeeded"),
        hook(manifest("v1", "ServiceAccount", "z-first"), "pre-install", -5, "hook-succeeded"),
        hook(config_map("c-third"), "pre-install", 2),
        hook(config_map("b-second"), "pre-install", 2, "hook-failed"),
    )
    offer(operator, *templates, files={"crds/widgets.yaml": crd(group=operator.group)}).reach("Healthy")
    assert created(operator) == [operator.crd_name, "z-first", "b-second", "c-third", "a-last"]
    assert {item.name for item in operator.extension.inventory.all()} == {operator.crd_name, "b-second", "c-third"}
    assert (live_job(operator, "a-last"), operator.get("ServiceAccount", "z-first")) == (None, None)


def test_the_rights_of_every_hook_are_reviewed_from_the_first_install_even_under_one_name(operator, owner):
    def role(resource, events):
        return hook(manifest(RBAC, "Role", "hooks", rules=[rule([resource])]), events)

    subjects = [{"kind": "ServiceAccount", "name": "hooks", "namespace": operator.namespace}]
    binding = manifest(RBAC, "RoleBinding", "hooks", roleRef={"kind": "Role", "name": "hooks"}, subjects=subjects)
    templates = role("secrets", "pre-delete"), role("pods", "pre-install"), hook(binding, "pre-install,pre-delete")
    waiting = operator.declare(files=chart_files(*templates), by=owner).reach("AwaitingApproval")
    assert "secrets" in waiting.message
    assert "pods" in waiting.message
    assert any("secrets" in str(risk.evidence) for risk in operator_risks(waiting.proposed_revision.shown))


def test_an_object_that_becomes_a_hook_no_longer_protects_and_that_is_a_gain(operator):
    policy = manifest("networking.k8s.io/v1", "NetworkPolicy", "fence", spec={"podSelector": {}})
    offer(operator, policy).reach("Healthy")
    waiting = operator.declare(files=chart_files(hook(policy, "post-delete"))).reach("AwaitingApproval")
    assert "fence is removed" in waiting.message


@pytest.fixture
def failed(operator):
    account = hook(manifest("v1", "ServiceAccount", "hooks"), "pre-install", -1, "hook-succeeded")
    templates = account, job("first", "pre-install"), job("migrate", "pre-install", waits=True), config_map()
    offer(operator, *templates)
    until(lambda: "migrate is running" in operator.run_pass().message, "the second Job")
    end_pod(operator, 3)
    operator.reach("HookFailed")
    return HookRun.objects.get(name="migrate")


def test_a_failed_hook_names_its_job_and_why_and_can_be_retried(operator, failed, owner):
    message = operator.run_pass().message
    assert f"pre-install hook Job {operator.namespace}/migrate failed: BackoffLimitExceeded" in message
    assert "container step ended with code 3" in message
    assert (operator.get("ServiceAccount", "hooks"), operator.get("ConfigMap", "settings")) == (None, None)

    retry_hook(owner, failed)
    operator.reach("HookRunning")
    end_pod(operator, 0)
    operator.reach("Healthy")
    assert created(operator) == ["hooks", "first", "migrate", "hooks", "migrate", "settings"]
    with pytest.raises(ConflictError, match="does not wait"):
        retry_hook(owner, failed)


def test_only_an_approver_can_skip_a_failed_hook(operator, failed, owner):
    with pytest.raises(PermissionDenied):
        skip_hook(owner, failed, note="It is in the way.")
    skip_hook(operator.administrator, failed, note="It was run by hand.")
    operator.reach("Healthy")
    assert created(operator).count("migrate") == 1
    assert [event.actor for event in operator.events("HookSkipped")] == ["administrator"]


def test_what_runs_is_left_alone_during_a_pre_upgrade_hook_and_repaired_once_it_has_failed(operator):
    offer(operator, config_map()).reach("Healthy")
    offer(operator, config_map(a="new"), job("migrate", "pre-upgrade", waits=True)).reach("HookRunning")
    operator.kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    operator.run_pass()
    assert operator.get("ConfigMap", "settings") is None

    end_pod(operator, 1)
    operator.reach("HookFailed")
    assert "a" not in operator.get("ConfigMap", "settings").get("data", {})
    assert live_job(operator, "migrate")


def test_a_failed_delete_hook_holds_the_uninstall_until_it_is_skipped(operator):
    offer(operator, config_map(), job("drain", "pre-delete", waits=True)).reach("Healthy")
    operator.remove()
    operator.run_pass()
    end_pod(operator, 1)
    operator.reach("HookFailed")
    assert operator.get("ConfigMap", "settings")

    skip_hook(operator.administrator, HookRun.objects.get(), note="There is nothing to drain.")
    operator.await_removal()
    assert operator.get("ConfigMap", "settings") is None


def test_orphaning_runs_no_hook(operator):
    offer(operator, config_map(), job("drain", "pre-delete")).reach("Healthy")
    operator.remove(policy="orphan")
    operator.await_removal()
    assert created(operator) == ["settings"]


@pytest.mark.parametrize("state", ["Running", "Succeeded", "cleared"])
def test_a_worker_that_dies_before_it_notes_a_step_neither_repeats_a_hook_nor_skips_one(operator, monkeypatch, state):
    update, deaths = hooks._Attempt._update, []

    def dying(attempt, **fields):
        if not deaths and fields.get("state", "cleared" if "is_cleared" in fields else "") == state:
            deaths.append(attempt.key.name)
            raise LeaseLostError
        update(attempt, **fields)

    monkeypatch.setattr(hooks._Attempt, "_update", dying)
    vanishing = job("a", "pre-install", spec={"ttlSecondsAfterFinished": 0})
    offer(operator, vanishing, job("b", "pre-install", policy="hook-succeeded"), config_map())
    until(lambda: operator.run_pass() and deaths, "the worker's death")
    Extension.objects.update(lease=None, leased_until=None)
    operator.reach("Healthy")
    assert (len(deaths), created(operator)) == (1, ["a", "b", "settings"])
    assert (live_job(operator, "a") or {"spec": {"ttlSecondsAfterFinished": 0}})["spec"]["ttlSecondsAfterFinished"] == 0


def test_a_job_that_a_frozen_worker_makes_after_its_revision_is_over_is_taken_back(operator, monkeypatch):
    def late(client, locator, shipped, real=InstallerClient.apply, **options):
        if shipped["kind"] == "Job":  # by now another pass has run the hook, and has cleared it away
            Extension.objects.update(lease=None, leased_until=None)
            operator.extension.inventory.filter(kind="Job").delete()
        return real(client, locator, shipped, **options)

    offer(operator, job("migrate", "pre-install", waits=True), config_map())
    monkeypatch.setattr(InstallerClient, "apply", late)
    until(lambda: operator.run_pass() and created(operator), "the late write")
    assert not live_job(operator, "migrate")


def test_a_hook_overwrites_nothing_foreign(operator):
    operator.kube.apply(manifest("v1", "Namespace", operator.namespace))
    operator.kube.apply(config_map("theirs", operator.namespace))
    extension = offer(operator, hook(config_map("theirs"), "post-install")).reach("OwnershipConflict")
    assert "theirs exists already" in extension.message
    assert operator.writes() == []


def test_a_repair_brings_an_object_back_with_what_a_hook_filled_in(operator):
    version, kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
    client = {"service": {"name": "none", "namespace": operator.namespace}}
    webhook = {
        "name": "a.example.com",
        "clientConfig": client,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    shipped = manifest(version, kind, operator.name, webhooks=[webhook])
    offer(operator, shipped, job("patch", "post-install", waits=True)).reach("HookRunning")

    def authority():
        return operator.kube.get(version, kind, operator.name)["webhooks"][0]["clientConfig"].get("caBundle")

    filled = webhook | {"clientConfig": client | {"caBundle": "YXV0aG9yaXR5"}}
    operator.kube.patch(version, kind, operator.name, "", {"webhooks": [filled]}, manager="certgen")
    end_pod(operator, 0)
    operator.reach("Healthy")

    operator.kube.delete(version, kind, operator.name)
    operator.reach("Healthy")
    assert authority() == "YXV0aG9yaXR5"

    writes = len(operator.writes())
    assert (operator.run_pass().reason, len(operator.writes())) == ("Healthy", writes)
    operator.change(config={"commonLabels": {"new": "yes"}})
    operator.reach("Healthy")
    assert authority() == "YXV0aG9yaXR5"
    assert created(operator).count("patch") == 1


def test_what_asks_to_be_kept_outlives_an_upgrade_and_even_the_policy_that_removes_all(operator):
    lasting = kept(config_map("stays")), kept(crd(group=operator.group)), config_map("goes")
    offer(operator, *lasting, kept(config_map("dropped"))).reach("Healthy")
    offer(operator, *lasting).reach("Healthy")
    assert [each["name"] for each in removal_plan(operator.extension, "remove-all")["deleted"]] == ["goes"]

    operator.change(uninstall="remove-all")
    operator.grant()
    operator.remove()
    operator.await_removal()
    assert [name for name in ("stays", "dropped", "goes") if operator.get("ConfigMap", name)] == ["stays", "dropped"]
    assert operator.live_crd()


def test_what_is_annotated_by_hand_is_kept_too_and_a_kept_right_is_not_reported_lost(operator):
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": operator.namespace}]
    role = manifest(RBAC, "Role", "reader", rules=[rule("secrets")])
    binding = manifest(RBAC, "RoleBinding", "reader", roleRef={"kind": "Role", "name": "reader"}, subjects=subjects)
    offer(operator, kept(role), kept(binding), config_map("saved"), config_map()).reach("Healthy")
    operator.kube.patch("v1", "ConfigMap", "saved", operator.namespace, kept({"metadata": {}}))
    assert offer(operator, config_map()).reach("Healthy").installed_revision.permissions_removed == []
    assert operator.get("ConfigMap", "saved")


def test_a_revision_that_never_gets_past_its_hook_changes_nothing_in_the_inventory(operator):
    offer(operator, kept(config_map("saved"))).reach("Healthy")
    offer(operator, config_map("saved"), config_map("new"), job("migrate", "pre-upgrade", waits=True)).reach(
        "HookRunning"
    )
    end_pod(operator, 1)
    assert operator.reach("HookFailed").inventory_version == operator.run_pass().inventory_version
    operator.remove()
    operator.await_removal()
    assert operator.get("ConfigMap", "saved")


def test_what_an_install_hook_has_made_outlives_the_revisions_that_lack_it(operator):
    key = json.dumps(hook(config_map("key"), "pre-install"), indent=1)
    offer(operator, f"{{{{ if .Release.IsInstall }}}}\n{key}\n{{{{ end }}}}", config_map()).reach("Healthy")
    for greeting in ("hi", "ho"):
        operator.change(values={"greeting": greeting})
        operator.reach("Healthy")
    assert (bool(operator.get("ConfigMap", "key")), created(operator).count("key")) == (True, 1)


@pytest.mark.parametrize("by_member", [False, True], ids=["approved", "waiting"])
def test_a_change_waits_for_a_running_migration_and_does_not_kill_it(operator, owner, by_member):
    offer(operator, config_map()).reach("Healthy")
    offer(operator, config_map(), job("migrate", "pre-upgrade", waits=True)).reach("HookRunning")
    uid = live_job(operator, "migrate")["metadata"]["uid"]

    operator.change(by=owner if by_member else None, values={"greeting": "hi"})
    assert "is running. The change follows." in operator.run_pass().message
    assert live_job(operator, "migrate")["metadata"]["uid"] == uid

    end_pod(operator, 0)
    until(lambda: operator.run_pass().target_revision.number != 2, "the change")
    assert HookRun.objects.get(revision__number=2).state == "Succeeded"


def test_a_change_also_waits_for_a_migration_that_is_at_its_second_attempt(operator):
    migration = job("migrate", "pre-install", waits=True, spec={"backoffLimit": 1})
    offer(operator, migration, config_map()).reach("HookRunning")
    end_pod(operator, 3)
    assert "ended with code 3 (Error). Read its log with `kubectl logs" in operator.run_pass().message
    until(lambda: len(operator.kube.list("v1", "Pod", operator.namespace)) == 2, "the second attempt", 60)
    operator.declare(files=chart_files(config_map(), version="2.0.0"))
    assert "The change follows" in operator.run_pass().message


def test_a_post_hook_that_waits_does_not_hide_that_the_pods_crash(operator):
    offer(operator, job("check", "post-install", waits=True), unattended(workload(image="example.com/bad:1")))
    report_restarts(operator, await_pod(operator, "example.com/bad:1"), 2)
    until(lambda: "CrashLoopBackOff" in operator.reach("HookRunning").message, "the crash to be named")
