"""Maintenance windows that hold every change."""

from datetime import timedelta

from django.utils import timezone

from extensions.actions.revisions import roll_back
from extensions.models import Extension
from extensions.windows import next_opening
from tests.support.bundles import config_map, plain_files, workload
from tests.support.pods import unattended


def opening_in(**span):
    return [{"start": f"{timezone.now() + timedelta(**span):%H:%M}", "hours": 1}]


def level(operator):
    return operator.live(config_map())["data"]["level"]


def test_a_change_is_granted_ahead_of_its_window_and_nothing_else_waits(operator):
    closed = {"maintenance_windows": opening_in(minutes=5), "hold_all_changes": True}
    first = operator.ship(config_map(), maintenance_windows=closed["maintenance_windows"]).extension.installed_revision
    operator.declare(files=plain_files(config_map(level="debug"), workload()), **closed).approve()
    assert operator.run_pass().state == "NeedsPermissions"
    operator.grant()
    operator.reach("AwaitingWindow")

    operator.kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    Extension.objects.update(drift=operator.extension.drift | {"poll_seconds": 600})
    held = operator.run_pass()
    assert level(operator) == "info"
    assert held.due_at < next_opening(held.maintenance_windows, timezone.now()) + timedelta(seconds=30)

    operator.change(maintenance_windows=opening_in(minutes=-5))
    operator.reach("Healthy")
    assert level(operator) == "debug"

    operator.change(**closed)
    roll_back(operator.administrator, first)
    operator.reach("Healthy")
    assert level(operator) == "info"
    operator.remove()
    operator.await_removal()


def test_a_change_that_has_begun_runs_on(operator):
    operator.offer(unattended(workload()), maintenance_windows=opening_in(minutes=-5), hold_all_changes=True)
    operator.reach("RollingOut")
    operator.change(maintenance_windows=opening_in(hours=5))
    assert operator.run_pass().reason == "RollingOut"
