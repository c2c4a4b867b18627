"""Work that outlasts a pass's turn. Here a turn is over at once, so each step gets only its first two objects done."""

from collections import Counter

import pytest
from django.utils import timezone

from extensions.reconcile import context
from tests.support.bundles import config_map, workload


@pytest.fixture(autouse=True)
def short_turns(settings, monkeypatch):
    settings.LEASTWISE_CALLS_PER_PASS = 2
    monkeypatch.setattr(context, "LATEST_SECONDS", 0)


def parts(count, **data):
    return [config_map(f"part-{number}", **data) for number in range(count)]


def present(operator):
    found = operator.kube.list("v1", "ConfigMap", operator.namespace)
    return [each for each in found if each["metadata"]["name"].startswith("part-")]


def dry_runs(operator):
    return Counter(line["objectRef"]["name"] for line in operator.requests() if "dryRun" in line["requestURI"])


def test_an_install_goes_on_at_once_from_where_it_was_and_keeps_its_phases(operator):
    extension = operator.offer(*parts(5), workload()).reach("RollingOut")
    assert "3 objects, from ConfigMap" in extension.message
    assert extension.due_at <= timezone.now()
    assert (len(present(operator)), operator.live(workload())) == (2, None)
    operator.reach("Healthy")
    assert sorted(Counter(operator.writes()).values()) == [1] * 6

    operator.remove()
    assert "3 more objects are deleted next" in operator.run_pass().message
    operator.await_removal()
    assert not present(operator)


def test_an_upgrade_is_rehearsed_once_and_whole_before_anything_changes(operator):
    operator.ship(*parts(5, colour="red"))
    refused = config_map("part-9") | {"data": {"not a key": "x"}}
    extension = operator.offer(*parts(5, colour="blue"), refused).reach("RollingOut")
    assert "2 of 6 writes have been tried" in extension.message
    operator.reach("ApplyRejected")
    assert sorted(dry_runs(operator).values()) == [1] * 6
    assert {each["data"]["colour"] for each in present(operator)} == {"red"}

    operator.ship(*parts(5, colour="green"))
    assert {each["data"]["colour"] for each in present(operator)} == {"green"}


def test_a_refusal_is_told_though_the_turn_is_over(operator):
    refused = [each | {"data": {"not a key": "x"}} for each in parts(3)]
    extension = operator.offer(*refused).reach("ApplyRejected")
    assert extension.due_at > timezone.now()
