import subprocess

from extensions.actions.accounts import accept_replacement
from tests.support.bundles import RBAC, manifest


def test_uninstall_removes_all_but_the_crds_and_keeps_the_history(operator, kube):
    operator.install()
    kube.apply(manifest(f"{operator.group}/v1", "Widget", "mine", operator.namespace))
    items = list(operator.extension.inventory.all())
    operator.remove()
    operator.await_removal()
    left = [item.kind for item in items if kube.get(item.api_version, item.kind, item.name, item.namespace)]
    assert left == ["CustomResourceDefinition"]
    assert operator.get("Widget", "mine", f"{operator.group}/v1")
    assert [event.actor for event in operator.events("Deleted")] == ["administrator"]
    assert operator.audits()


def test_an_extension_whose_account_never_existed_goes_at_once(operator):
    operator.declare().run_pass()
    operator.remove()
    assert operator.run_pass() is None


def test_a_finalizer_that_holds_the_uninstall_is_named(operator, kube):
    operator.install()
    kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"metadata": {"finalizers": ["example.com/hold"]}})
    operator.remove()
    assert "example.com/hold" in operator.reach("Uninstalling").message
    kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"metadata": {"finalizers": None}})
    operator.await_removal()


def test_without_its_account_an_uninstall_lists_what_is_left_and_can_be_given_up(operator, kube):
    operator.install()
    kube.delete("v1", "ServiceAccount", "installer", operator.namespace)
    operator.remove()
    assert f"ConfigMap {operator.namespace}/settings" in operator.reach("UninstallBlocked").message
    assert operator.extension.inventory.filter(name=operator.crd_name).exists()
    operator.remove(policy="orphan")
    assert operator.run_pass() is None
    assert operator.get("ConfigMap", "settings")
    assert "settings" in operator.events("Deleted")[0].message


def test_a_blocked_uninstall_goes_on_once_the_grant_is_back_and_the_new_account_accepted(operator, kube):
    operator.install()
    kube.delete("v1", "ServiceAccount", "installer", operator.namespace)
    operator.remove()
    operator.grant()
    assert "new account has taken its name" in operator.reach("UninstallBlocked").message
    accept_replacement(operator.administrator, operator.account)
    operator.await_removal()
    assert not operator.get("ConfigMap", "settings")


def test_the_last_event_names_what_was_kept_and_a_command_that_revokes_the_grant(operator, kube):
    operator.install().remove()
    operator.await_removal()
    message = operator.events("Deleted")[0].message
    assert operator.crd_name in message
    arguments = message.partition("To revoke it: kubectl ")[2].split()
    subprocess.run([kube.kubectl, "--kubeconfig", kube.admin_kubeconfig, *arguments], check=True, capture_output=True)
    assert not kube.list(f"{RBAC}/v1", "Role", operator.namespace)
    assert not kube.get(f"{RBAC}/v1", "ClusterRole", f"leastwise:{operator.name}:installer")
