"""Work that outlasts a pass's turn. Here a turn is over at once, so each step gets only its first two objects done."""

from collections import Counter

import pytest
from django.utils import timezone

from extensions.actions.pausing import request_repair
from extensions.reconcile import context
from tests.support.bundles import config_map, service, workload
from tests.support.charts import chart_files, job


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
    assert [operator.run_pass().reason for _ in range(2)] == ["ApplyRejected"] * 2
    assert {each["data"]["colour"] for each in present(operator)} == {"red"}

    operator.ship(*parts(5, colour="green"))
    assert {each["data"]["colour"] for each in present(operator)} == {"green"}


def test_a_refusal_is_told_though_the_turn_is_over(operator):
    refused = [each | {"data": {"not a key": "x"}} for each in parts(3)]
    extension = operator.offer(*refused).reach("ApplyRejected")
    assert extension.due_at > timezone.now()


def test_an_upgrade_is_not_ready_where_refusals_that_have_ended_used_up_its_turn(operator):
    ports = [{"name": f"port-{port}", "port": port, "nodePort": 30000 + port} for port in (84, 85)]
    operator.ship(service("both", type="NodePort", ports=ports), service("spare"))
    spare = service("spare", selector={"app": "new"})
    operator.ship(*(service(port["name"], type="NodePort", ports=[port]) for port in ports), spare)
    assert operator.live(spare)["spec"].get("selector") == {"app": "new"}


def test_a_running_hook_is_not_interrupted_by_another_rehearsal(operator):
    operator.install(files=chart_files(*parts(5, colour="red")))
    waiting = job("migrate", "pre-upgrade", waits=True)
    operator.declare(files=chart_files(*parts(5, colour="blue"), waiting)).approve().grant()
    operator.reach("HookRunning")
    assert [operator.run_pass().reason for _ in range(2)] == ["HookRunning"] * 2


def test_a_repair_that_was_asked_for_goes_on_to_its_end(operator, administrator):
    operator.ship(*parts(5), drift={"repair": False})
    for each in parts(5):
        operator.kube.delete("v1", "ConfigMap", each["metadata"]["name"], operator.namespace)
    request_repair(administrator, operator.extension)
    operator.reach("Healthy")
    assert len(present(operator)) == 5
