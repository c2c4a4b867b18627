"""An upgrade is refused whole where it cannot finish, and is not refused where it can."""

import random

from extensions.actions.adoption import adopt
from tests.support import until
from tests.support.admission import dead_webhook, in_force, is_admitted, policy
from tests.support.bundles import config_map, crd, manifest, service, workload

SECOND = "example.com/widgets:2"


def test_one_refused_newcomer_holds_back_the_whole_upgrade_and_no_repair(operator, kube):
    operator.ship(config_map(), workload())
    with in_force(operator, *policy(operator, "services", "false"), refuses=service()):
        writes = operator.writes()
        operator.offer(config_map(level="debug"), config_map("new"), service(), workload(image=SECOND))
        assert "house rules" in operator.reach("ApplyRejected").message
        assert operator.writes() == writes
        kube.delete("v1", "ConfigMap", "settings", operator.namespace)
        operator.run_pass()
        assert operator.live(config_map())["data"] == {"level": "info"}
    operator.reach("Healthy")
    assert operator.live(config_map())["data"] == {"level": "debug"}


def test_another_partys_dead_webhook_holds_back_the_whole_upgrade(operator):
    operator.ship(config_map(), service())
    with in_force(operator, dead_webhook(operator, "deployments"), refuses=workload()):
        operator.offer(config_map(level="debug"), service(), workload())
        assert "failed calling webhook" in operator.reach("ApplyRejected").message
        assert operator.live(config_map())["data"] == {"level": "info"}


def test_an_upgrade_may_bring_a_custom_resource_along_with_its_kind(operator):
    widget = manifest(f"{operator.group}/v1", "Widget", "main", spec={"size": 1})
    operator.ship(config_map()).ship(config_map(), crd(group=operator.group), widget)
    assert operator.live(widget)["spec"] == {"size": 1}


def test_an_upgrade_may_drop_the_policy_that_refuses_its_other_changes(operator):
    operator.ship(config_map(), *policy(operator, "services", "false"))
    until(lambda: not is_admitted(operator, service()), "the policy to take effect")
    assert operator.ship(config_map(), service()).live(service())


def test_the_dry_run_of_an_upgrade_leaves_out_an_ignored_field_as_the_write_does(operator):
    ignoring = {"drift": {"ignore": [{"kind": "ConfigMap", "paths": ["/data/level"]}]}}
    operator.ship(config_map(), **ignoring)
    operator.edit(config_map(), lambda live: live["data"].update(level="debug"))
    with in_force(operator, *policy(operator, "configmaps", "object.data.level != 'info'"), refuses=config_map()):
        operator.ship(config_map(level="info", colour="blue"), **ignoring)
    assert operator.live(config_map())["data"] == {"level": "debug", "colour": "blue"}


def test_a_node_port_moves_to_a_renamed_service(operator):
    ports = [{"port": 443, "nodePort": random.Random(operator.name).randrange(30000, 30080)}]
    operator.ship(service("old", type="NodePort", ports=ports)).ship(service("new", type="NodePort", ports=ports))
    assert not operator.live(service("old"))
    assert operator.live(service("new"))["spec"]["ports"][0]["nodePort"] == ports[0]["nodePort"]
    operator.remove()
    operator.await_removal()


def test_one_dropped_service_may_stand_in_the_way_of_two(operator):
    ports = [{"name": f"port-{port}", "port": port, "nodePort": 30000 + port} for port in (82, 83)]
    operator.ship(service("both", type="NodePort", ports=ports))
    operator.offer(*(service(port["name"], type="NodePort", ports=[port]) for port in ports))
    assert until(lambda: (now := operator.run_pass()).state != "NeedsPermissions" and now, "the grant").state == "Ready"


def test_a_node_port_moves_between_two_services_that_both_stay(operator):
    exposed = {"type": "NodePort", "ports": [{"port": 443, "nodePort": 30081}]}
    operator.ship(service("a"), service("b", **exposed)).ship(service("a", **exposed), service("b"))
    assert operator.live(service("a"))["spec"]["ports"][0]["nodePort"] == 30081


def test_the_default_priority_moves_to_a_renamed_class(operator, kube):
    def default(suffix):
        return manifest("scheduling.k8s.io/v1", "PriorityClass", operator.name + suffix, value=0, globalDefault=True)

    operator.ship(default("-old")).ship(default("-new"))
    defaults = [found for found in kube.list("scheduling.k8s.io/v1", "PriorityClass") if found.get("globalDefault")]
    operator.remove()
    operator.await_removal()
    assert [found["metadata"]["name"] for found in defaults] == [f"{operator.name}-new"]


def test_with_no_rival_the_old_object_stays_until_the_new_one_is_there(operator):
    writes = len(operator.ship(service("old")).writes())
    created, deleted = operator.ship(service("new")).writes()[writes:]
    assert "/services/new" in created
    assert "/services/old" in deleted


def limit_node_ports(operator, *, hard, used):
    """The sandbox has no controller that works out a quota's status."""
    amounts = {"hard": {"services.nodeports": str(hard)}, "used": {"services.nodeports": str(used)}}
    operator.kube.apply(manifest("v1", "ResourceQuota", "q", operator.namespace, spec={"hard": amounts["hard"]}))
    operator.kube.call("PATCH", f"/api/v1/namespaces/{operator.namespace}/resourcequotas/q/status", {"status": amounts})
    until(lambda: is_admitted(operator, service("probe", type="NodePort")) == (used < hard), "the quota to hold")


def test_an_object_that_holds_none_of_a_quota_does_not_go_to_make_room(operator):
    limit_node_ports(operator.ship(config_map(), service("old")), hard=0, used=0)
    writes = operator.writes()
    operator.offer(config_map(level="debug"), service("new", type="NodePort"))
    assert "exceeded quota" in operator.reach("ApplyRejected").message
    assert operator.writes() == writes


def test_an_object_that_holds_the_last_of_a_quota_goes_first(operator):
    limit_node_ports(operator.ship(service("old", type="NodePort")), hard=1, used=1)
    operator.offer(service("new", type="NodePort"))
    until(lambda: operator.run_pass() and not operator.live(service("old")), "the old Service to go")
    limit_node_ports(operator, hard=1, used=0)
    operator.reach("Healthy")
    assert operator.live(service("new"))


def test_an_adoption_with_one_refused_object_takes_nothing_over(operator, kube, administrator):
    kube.apply(manifest("v1", "Namespace", operator.namespace))
    kube.apply(config_map(namespace=operator.namespace), manager="helm")
    operator.offer(config_map(level="debug"), service()).reach("OwnershipConflict")
    with in_force(operator, *policy(operator, "services", "false"), refuses=service()):
        adopt(administrator, operator.extension)
        operator.reach("ApplyRejected")
        assert not operator.writes()
    operator.reach("Healthy")


def test_a_refused_deletion_does_not_quote_a_secret(operator):
    operator.ship(manifest("v1", "Secret", "login", data={"token": "TUFSS0VE"}), config_map())
    guards = policy(operator, "secrets", "false", ["CREATE", "DELETE"])
    guards[0]["spec"]["validations"][0]["messageExpression"] = "'in use: ' + oldObject.data.token"
    with in_force(operator, *guards, refuses=manifest("v1", "Secret", "probe")):
        message = operator.offer(config_map()).reach("PruneBlocked").message
    assert "withheld" in message
    assert "TUFSS0VE" not in message
