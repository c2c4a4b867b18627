from datetime import timedelta

import pytest
from django.utils import timezone

from controlplane.local.sandbox.kubelet import SIMULATE
from extensions.actions.catalogs import delete_catalog, update_catalog
from extensions.models import Extension
from tests.ingest.support import publish, releases
from tests.support import until
from tests.support.bundles import config_map, csv, deployment
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package


def install(operator, **source):
    return operator.install(source={"package": operator.name, **source})


def reach_version(operator, version):
    try:
        until(lambda: operator.run_pass().installed_version == version, version, 20)
    except AssertionError as late:
        raise AssertionError(f"{late}; it is {operator.extension.reason}: {operator.extension.message}") from None


def versions(operator):
    return list(operator.extension.revisions.order_by("pk").values_list("version", flat=True))


def test_a_new_catalog_wakes_the_extension_that_waits_for_its_package(operator, administrator):
    assert operator.declare(source={"package": operator.name}).run_pass().reason == "SourceUnavailable"
    assert operator.extension.due_at > timezone.now()
    publish(administrator, releases(operator, "1.0.0"))
    assert operator.extension.due_at <= timezone.now()


def test_an_upgrade_goes_through_each_hop(operator, administrator):
    publish(administrator, releases(operator, "1.0.0"))
    install(operator)
    publish(administrator, releases(operator, "1.0.0", "1.1.0", "1.2.0"))
    reach_version(operator, "1.2.0")
    assert versions(operator) == ["1.0.0", "1.1.0", "1.2.0"]


def rebuilds(operator, *numbers, in_csv):
    """Releases of 1.0.0, each of which replaces the one before."""
    name, bundles = operator.name, []
    for number in numbers:
        manifest = csv("1.0.0", **({"release": number} if in_csv else {}))
        manifest["metadata"]["name"] = f"{name}.v1.0.0-{number}"
        bundle = fbc_bundle(name, "1.0.0", files=operator.files(manifest, config_map(built=f"no. {number}")))
        bundle["properties"][0]["value"]["release"] = str(number)
        bundles.append(bundle | {"name": manifest["metadata"]["name"]})
    return [fbc_package(name), fbc_channel(name, *(f"1.0.0-{number}" for number in numbers)), *bundles]


@pytest.mark.parametrize(("in_csv", "shown"), [(True, ["1.0.0+2", "1.0.0+10"]), (False, ["1.0.0", "1.0.0"])])
def test_a_later_release_of_the_same_version_is_an_upgrade(operator, administrator, in_csv, shown):
    publish(administrator, rebuilds(operator, 1, 2, in_csv=in_csv))
    install(operator)
    publish(administrator, rebuilds(operator, 1, 2, 10, in_csv=in_csv))
    explanation = ["1.0.0+10 is up to date: nothing in the channel stable is newer."]
    until(lambda: operator.run_pass().resolution["explanation"] == explanation, "the last release", 20)
    assert versions(operator) == shown
    assert config_map(built="no. 10")["data"] in [
        item.get("data") for item in operator.extension.applied_revision.manifests
    ]


def test_an_unhealthy_hop_holds_the_next_until_its_deadline_and_is_then_rescued(operator, administrator):
    publish(administrator, releases(operator, "1.0.0"))
    install(operator)
    stalled = deployment()
    stalled["spec"]["template"]["metadata"]["annotations"] = {SIMULATE: "false"}
    files = {"1.1.0": operator.files(csv("1.1.0", deployments=[stalled]), config_map())}
    publish(administrator, releases(operator, "1.0.0", "1.1.0", "1.2.0", files=files))
    for _ in range(4):
        extension = operator.run_pass()
    assert (extension.applied_revision.version, extension.installed_version) == ("1.1.0", "1.0.0")
    assert "1.2.0 follows once 1.1.0 is ready." in extension.resolution["explanation"]

    Extension.objects.update(applied_at=timezone.now() - timedelta(hours=1))
    reach_version(operator, "1.2.0")


def test_an_extension_stays_with_its_catalog(operator, administrator):
    publish(administrator, releases(operator, "1.0.0"))
    install(operator)
    publish(administrator, releases(operator, "1.0.0", "2.0.0"), name="other", priority=10)
    assert operator.run_pass().catalog == "main"
    assert versions(operator) == ["1.0.0"]
    operator.change(source={"catalog": "other"})
    reach_version(operator, "2.0.0")


def test_the_higher_priority_wins_and_a_tie_is_not_guessed(operator, administrator):
    publish(administrator, releases(operator, "2.0.0"))
    other = publish(administrator, releases(operator, "1.0.0"), name="other")
    assert "same priority" in operator.declare(source={"package": operator.name}).run_pass().message
    update_catalog(administrator, other, priority=1)
    extension = operator.run_pass()
    assert (extension.catalog, extension.bundle.version) == ("other", "1.0.0")


def test_an_automatic_upgrade_waits_for_the_maintenance_window(operator, administrator):
    def window(hours):
        return [{"start": f"{timezone.now() + timedelta(hours=hours):%H:%M}", "hours": 1}]

    publish(administrator, releases(operator, "1.0.0"))
    operator.install(source={"package": operator.name}, maintenance_windows=window(6))
    publish(administrator, releases(operator, "1.0.0", "1.1.0"))
    assert "waits for the maintenance window" in str(operator.run_pass().resolution)
    assert versions(operator) == ["1.0.0"]
    Extension.objects.update(maintenance_windows=window(0))
    reach_version(operator, "1.1.0")


def test_an_object_is_repaired_after_its_catalog_was_removed(operator, administrator):
    """OC#2439"""
    catalog = publish(administrator, releases(operator, "1.0.0"))
    install(operator)
    delete_catalog(administrator, catalog)
    name = config_map()["metadata"]["name"]
    operator.kube.delete("v1", "ConfigMap", name, operator.namespace)
    operator.reach("Ready")
    assert operator.get("ConfigMap", name)


def stall(operator, administrator):
    """Leave 1.1.0 applied and never ready, with 1.2.0 on offer."""
    stalled = deployment()
    stalled["spec"]["template"]["metadata"]["annotations"] = {SIMULATE: "false"}
    files = {"1.1.0": operator.files(csv("1.1.0", deployments=[stalled]), config_map())}
    publish(administrator, releases(operator, "1.0.0"))
    install(operator, version="<1.2.0")
    publish(administrator, releases(operator, "1.0.0", "1.1.0", "1.2.0", files=files))
    operator.reach("RollingOut")


def test_a_members_change_still_needs_approval_after_its_hop_was_held_back(operator, administrator, owner):
    stall(operator, administrator)
    operator.change(by=owner, source={"version": "1.2.0"})
    operator.run_pass()
    Extension.objects.update(applied_at=timezone.now() - timedelta(hours=1))
    assert operator.reach("NeedsApproval").proposed_revision.version == "1.2.0"


def test_a_long_pause_does_not_count_as_a_stuck_rollout(operator, administrator):
    stall(operator, administrator)
    operator.change(source={"version": "1.2.0"})
    Extension.objects.update(reason="Paused", applied_at=timezone.now() - timedelta(hours=1))
    assert operator.run_pass().applied_revision.version == "1.1.0"


def test_a_hop_that_fails_goes_back_and_is_not_taken_again(operator, administrator):
    stall(operator, administrator)
    operator.change(source={"version": None}, rollback_on_failure=True)
    Extension.objects.update(applied_at=timezone.now() - timedelta(hours=1))
    operator.reach("RolledBack")
    assert operator.run_pass().reason == "RolledBack"
    assert versions(operator) == ["1.0.0", "1.1.0", "1.0.0"]


def test_an_automatic_upgrade_is_planned_ahead_of_a_window_that_holds_every_change(operator, administrator):
    publish(administrator, releases(operator, "1.0.0"))
    closed = [{"start": f"{timezone.now() + timedelta(hours=6):%H:%M}", "hours": 1}]
    install(operator).change(maintenance_windows=closed, hold_all_changes=True)
    operator.run_pass()
    publish(administrator, releases(operator, "1.0.0", "1.1.0"))
    held = operator.reach("AwaitingWindow")
    assert (held.target_revision.version, held.applied_revision.version) == ("1.1.0", "1.0.0")


def test_a_proposal_that_was_never_approved_does_not_change_the_catalog(operator, administrator, owner):
    publish(administrator, releases(operator, "1.0.0"))
    install(operator)
    publish(administrator, releases(operator, "1.0.0", "2.0.0"), name="other", priority=10)
    operator.change(by=owner, source={"catalog": "other"})
    operator.reach("NeedsApproval")
    operator.change(by=owner, source={"catalog": None})
    assert operator.reach("Ready").catalog == "main"
