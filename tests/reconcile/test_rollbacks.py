"""Failed rollouts, and going back from them."""

from datetime import timedelta

import pytest
from django.db.models import F

from extensions.actions.errors import ConflictError
from extensions.actions.hooks import retry_hook
from extensions.actions.pausing import pause_extension, resume_extension
from extensions.actions.previews import preview_extension
from extensions.actions.retries import retry_rollout
from extensions.models import Extension
from extensions.planning.holds import held_back
from tests.helm.support import secret
from tests.helm.test_hooks import created, end_pod
from tests.locks.support import apply_grant, role
from tests.support import until
from tests.support.bundles import config_map, crd, plain_files, workload
from tests.support.charts import chart_files, job
from tests.support.pods import unattended

REFUSED = config_map("odd") | {"data": {"not a key": "x"}}


def broken(**spec):
    """Its pod never gets ready."""
    return unattended(workload(image="example.com/widgets:2", **spec))


def stalling():
    """As `broken`, and its own controller gives up at once."""
    return broken(progressDeadlineSeconds=1)


def image(operator):
    return operator.live(workload())["spec"]["template"]["spec"]["containers"][0]["image"]


def let_time_pass(operator, *columns):
    Extension.objects.filter(pk=operator.id).update(**{name: F(name) - timedelta(minutes=11) for name in columns})


@pytest.fixture
def running(operator):
    return operator.ship(workload(), config_map(), rollback_on_failure=True)


def test_a_workload_that_gives_up_goes_back_once_and_a_mended_declaration_goes_on(running):
    operator = running.offer(stalling(), *role(), rollback_on_failure=True)
    back = operator.reach("RolledBack")
    assert (image(operator), back.installed_revision.rollback_of) == ("example.com/widgets:1", 1)
    assert operator.live(config_map())
    assert not operator.live(role()[0])
    assert "Deployment" in back.failure
    assert back.failure in back.message
    assert back.failure in held_back(back)
    assert (back.pinned_revision, back.conditions[0]["status"]) == (None, "False")

    operator.kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    operator.change(rollback_on_failure=False, progress_deadline_minutes=20)
    assert operator.extension.failure
    assert operator.run_pass().reason == "RolledBack"
    assert operator.live(config_map())
    assert (operator.extension.revisions.count(), len(operator.events("RolloutFailed"))) == (3, 1)
    preview = preview_extension(operator.administrator, operator.cluster, operator.name, back.declaration())
    assert "has failed as revision 2" in preview["notes"][0]

    operator.declare(files=plain_files(workload(image="example.com/widgets:3"), *role()))
    assert not operator.extension.failure
    mended = operator.reach("Healthy")
    assert (image(operator), mended.failure) == ("example.com/widgets:3", "")


def test_the_deadline_leaves_out_a_pause(running):
    operator = running.offer(broken(), rollback_on_failure=True)
    operator.reach("RollingOut")
    pause_extension(operator.administrator, operator.extension)
    operator.reach("Paused")
    Extension.objects.update(progress_deadline_minutes=1)
    Extension.objects.update(**{name: F(name) - timedelta(minutes=2) for name in ("applied_at", "reconciled_at")})
    resume_extension(operator.administrator, operator.extension)
    assert (operator.run_pass().reason, operator.run_pass().failure) == ("RollingOut", "")

    let_time_pass(operator, "applied_at")
    assert "not ready after" in operator.reach("RolledBack").failure


def test_a_failure_is_noted_without_a_rollback_and_ends_when_it_gets_ready(operator):
    operator.offer(broken(), rollback_on_failure=True).reach("RollingOut")
    let_time_pass(operator, "applied_at")
    assert "not ready after 10 minutes" in operator.run_pass().failure  # a first install has no way back

    retry_rollout(operator.administrator, operator.extension)
    assert not operator.run_pass().failure
    let_time_pass(operator, "applied_at")
    assert operator.run_pass().failure
    operator.change(health={"ignore": [{"kind": "Deployment"}]})
    assert not operator.reach("Healthy").failure
    with pytest.raises(ConflictError, match="no failed rollout"):
        retry_rollout(operator.administrator, operator.extension)


def test_an_object_that_is_refused_before_any_write_needs_no_new_revision(operator):
    operator.ship(config_map()).offer(config_map(level="debug"), REFUSED)
    assert "ConfigMap" in operator.reach("ApplyRejected").failure
    before = operator.writes()
    operator.change(rollback_on_failure=True)
    assert operator.reach("RolledBack").revisions.count() == 2
    assert operator.writes() == before
    assert not operator.events("Recovered")


def test_a_later_change_that_waits_does_not_hold_up_the_rollback(running):
    operator = running.offer(broken(), rollback_on_failure=True)
    operator.reach("RollingOut")
    operator.declare(files=plain_files(workload(), *role()), rollback_on_failure=True).reach("AwaitingApproval")
    let_time_pass(operator, "applied_at")
    until(lambda: operator.run_pass().installed_revision.rollback_of, "the rollback")
    assert (image(operator), operator.extension.reason) == ("example.com/widgets:1", "AwaitingApproval")


def test_it_does_not_go_back_over_a_version_that_objects_may_be_stored_in(operator):
    first, second = crd(group=operator.group), crd(group=operator.group)
    [version] = first["spec"]["versions"]
    second["spec"]["versions"] = [version | {"storage": False}, version | {"name": "v2"}]
    operator.ship(first, workload()).offer(second, broken(), rollback_on_failure=True)
    until(lambda: operator.run_pass() and image(operator).endswith(":2"), "the upgrade")
    let_time_pass(operator, "applied_at")
    stuck = operator.run_pass()
    assert "does not go back to revision 1" in stuck.message
    assert "removes the version v2" in stuck.message
    assert stuck.failure
    assert operator.run_pass().revisions.count() == 2


def test_a_failed_hook_goes_back_with_the_rollback_hooks_and_runs_again_only_when_asked(operator):
    def offer(*templates, **fields):
        files = chart_files(config_map(), job("undo", "pre-rollback"), *templates)
        operator.declare(files=files, **fields).approve().grant()

    offer()
    operator.reach("Healthy")
    offer(job("migrate", "pre-upgrade", waits=True), secret(password="{{ randAlphaNum 16 | b64enc }}"))
    operator.reach("HookRunning")
    end_pod(operator, 1)
    assert "pre-upgrade hook" in operator.reach("HookFailed").failure
    retry_hook(operator.administrator, operator.extension.hook_runs.get())
    assert not operator.extension.failure

    operator.change(rollback_on_failure=True)
    until(lambda: operator.run_pass() and created(operator).count("migrate") == 2, "the second attempt")
    end_pod(operator, 1)
    failed = operator.reach("RolledBack").proposed_revision
    operator.change(progress_deadline_minutes=20)
    assert operator.run_pass().reason == "RolledBack"
    assert created(operator) == ["settings", "migrate", "migrate", "undo"]

    retry_rollout(operator.administrator, operator.extension)
    operator.reach("HookRunning")
    end_pod(operator, 0)
    assert operator.reach("Healthy").installed_revision == failed


def test_a_locked_extension_goes_back_under_the_grant_that_it_has(operator):
    fields = {"locked": True, "rollback_on_failure": True}
    apply_grant(operator.declare(files=plain_files(workload(), *role()), **fields)).reach("Healthy")
    apply_grant(operator.declare(files=plain_files(stalling(), *role()), **fields)).reach("RolledBack")
    assert image(operator) == "example.com/widgets:1"
