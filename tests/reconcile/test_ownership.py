from extensions.rbac.objects import namespace_object
from tests.support.bundles import RBAC, config_map, manifest, rule


def test_an_object_that_exists_already_blocks_before_any_write(operator, kube):
    kube.apply(namespace_object(operator.namespace))
    kube.apply(config_map(namespace=operator.namespace, theirs="yes"), manager="helm")
    operator.declare().grant()
    extension = operator.reach("OwnershipConflict")
    assert f"ConfigMap {operator.namespace}/settings exists already" in extension.message
    assert "helm" in extension.message
    assert not operator.writes()


def test_a_second_owner_is_refused_by_name_and_its_removal_leaves_the_object(new_operator, kube):
    first, second = new_operator(), new_operator()
    shared = manifest(f"{RBAC}/v1", "ClusterRole", f"{first.name}-metrics-reader", rules=[rule("pods")])
    first.install(shared)
    second.declare(shared).grant()
    assert f"belongs to the extension {first.name}" in second.reach("OwnershipConflict").message
    second.remove()
    second.await_removal()
    assert not second.writes()
    assert kube.get(f"{RBAC}/v1", "ClusterRole", shared["metadata"]["name"])


def test_the_crds_that_a_package_left_behind_are_taken_up_again(operator):
    operator.install()
    uid = operator.live_crd()["metadata"]["uid"]
    operator.remove()
    operator.await_removal()
    operator.install()
    assert operator.live_crd()["metadata"]["uid"] == uid


def test_an_object_that_someone_replaced_is_neither_overwritten_nor_deleted(operator, kube):
    operator.install()
    kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    kube.apply(config_map(namespace=operator.namespace, theirs="yes"))
    operator.reach("OwnershipConflict")
    operator.remove()
    operator.await_removal()
    assert operator.get("ConfigMap", "settings")["data"] == {"theirs": "yes"}


def test_an_object_that_was_applied_but_not_noted_is_still_removed(operator):
    operator.install()
    operator.extension.inventory.update(uid="", applied_digest="")  # as a crash just after the apply leaves it
    operator.remove()
    operator.await_removal()
    assert not operator.get("ConfigMap", "settings")
