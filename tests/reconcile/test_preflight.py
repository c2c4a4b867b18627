import dataclasses

import pytest
from django.core.exceptions import ValidationError

from controlplane.local.host import free_port
from extensions.actions.accounts import accept_replacement, update_account
from extensions.actions.clusters import register_cluster
from extensions.planning.grants import grant_for


def test_a_deleted_account_is_not_used_and_its_replacement_waits_for_an_administrator(operator, kube):
    operator.install()
    kube.delete("v1", "ServiceAccount", "installer", operator.namespace)
    kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    assert operator.run_pass().reason == "AccountDeleted"
    operator.grant()
    assert operator.run_pass().reason == "AccountReplaced"
    assert not operator.get("ConfigMap", "settings")

    accept_replacement(operator.administrator, operator.account)
    operator.reach("Ready")
    assert operator.get("ConfigMap", "settings")


def test_an_account_that_loses_its_namespace_blocks_and_gets_no_grant(operator, cluster):
    operator.declare().run_pass()
    operator.add_namespace("elsewhere")
    update_account(operator.administrator, operator.account, namespaces=cluster.namespaces.filter(name="elsewhere"))
    extension = operator.run_pass()
    assert extension.reason == "OutOfBounds"
    assert grant_for(extension) == []


def change_endpoint(cluster, **changes):
    cluster.set_endpoint(dataclasses.replace(cluster.endpoint(), **changes))
    cluster.save()


def test_a_cluster_that_is_down_degrades_and_recovers(operator, cluster):
    operator.install()
    server = cluster.server
    change_endpoint(cluster, server=f"https://127.0.0.1:{free_port()}")
    extension = operator.run_pass()
    assert (extension.state, extension.reason) == ("Degraded", "ClusterUnreachable")
    assert "connection refused" in extension.message
    change_endpoint(cluster, server=server)
    assert operator.run_pass().state == "Ready"
    assert operator.events("Recovered")


def test_a_credential_that_stops_working_is_named_but_not_shown(operator, cluster):
    change_endpoint(cluster, token="planted-token")
    extension = operator.declare().run_pass()
    assert extension.reason == "CredentialRejected"
    assert "planted-token" not in extension.message


def test_an_uninstall_on_a_cluster_that_is_gone_names_the_way_out(operator, cluster):
    operator.install().remove()
    change_endpoint(cluster, server=f"https://127.0.0.1:{free_port()}")
    assert "orphan" in operator.reach("UninstallBlocked").next_step


def test_one_api_server_cannot_be_registered_twice(administrator, cluster, kube):
    with pytest.raises(ValidationError, match="registered already"):
        register_cluster(administrator, name="again", kubeconfig=kube.kubeconfig())
