import pytest

from extensions.rbac.needs import Need, Purpose, impersonating
from extensions.rbac.objects import Account
from extensions.rbac.risks import (
    Severity,
    amounts_to_admin,
    installer_risks,
    operator_risks,
    permission_risks,
    reads_secrets,
)
from extensions.rbac.rules import Permission, permissions_of
from tests.rbac.objects import VIEW, binding, held, hook, host_path, pod, role, secured
from tests.support.bundles import RBAC, rule

SCC = rule("securitycontextconstraints", ["use"], "security.openshift.io")


def graded(risks):
    return [f"{risk.severity} {risk.code}" for risk in risks]


@pytest.mark.parametrize(
    ("allowed", "namespace", "expected"),
    [
        (rule("secrets", ["list"]), "", ["critical read-secrets"]),
        (rule("secrets"), "ops", ["medium read-secrets-in-namespace"]),
        (rule("secrets"), "kube-system", ["critical read-secrets-in-kube-system"]),
        (rule("secrets", resourceNames=["a"]), "", ["low read-secrets-by-name"]),
        (rule("secrets", group="example.com"), "", []),
        (rule("clusterroles", ["escalate"], RBAC, resourceNames=["a"]), "", ["critical escalate"]),
        (rule("clusterroles", ["escalate"], RBAC), "ops", []),
        (rule("clusterroles", ["bind"], RBAC), "ops", ["high bind-in-namespace"]),
        (rule("clusterroles", ["bind"], RBAC, resourceNames=["view"]), "", ["medium bind-by-name"]),
        (rule("clusterroles", ["bind"], RBAC, resourceNames=["cluster-admin"]), "", ["critical bind"]),
        (rule("groups", ["impersonate"]), "", ["critical impersonate"]),
        (rule("groups", ["impersonate"]), "ops", []),
        (rule("users", ["impersonate:user-info"], group="authentication.k8s.io"), "", ["critical impersonate"]),
        (rule("*/token", ["create"]), "", ["critical mint-tokens", "medium wildcards"]),
        (rule("pods/exec", ["create"]), "ops", ["high exec-in-namespace"]),
        (rule("jobs", ["patch"], "batch", resourceNames=["a"]), "ops", ["medium create-workloads-in-namespace"]),
        (rule("nodes/proxy", ["get"]), "", ["critical node-proxy"]),
        (rule("nodes", ["patch"]), "", ["high change-nodes"]),
        (rule("nodes", ["patch"]), "ops", []),
        (SCC | {"resourceNames": ["privileged"]}, "ops", ["high security-context-constraints-in-namespace"]),
        (SCC | {"resourceNames": ["nonroot"]}, "ops", ["medium security-context-constraints-by-name"]),
    ],
)
def test_a_rule_is_graded_by_its_scope_and_names(allowed, namespace, expected):
    assert graded(permission_risks(permissions_of([allowed], namespace))) == expected


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (hook(), ["medium validating-webhook"]),
        (hook("Mutating"), ["high mutating-webhook"]),
        (hook("Mutating", group="example.com"), []),
        (secured(privileged=True), ["critical privileged-pod"]),
        (host_path("/var/log"), ["high host-pod"]),
        ([*pod(), binding("cluster-admin")], ["critical admin-role"]),
        ([*pod(), binding("view")], ["medium outside-role"]),
        (held(rule("pods")), ["medium outside-subject"]),
        (held(rule("pods"), subject={"kind": "Group", "name": "system:authenticated"}), ["high everyone"]),
        ([role(rule("secrets"), labels=VIEW)], ["high aggregated-rights"]),
        ([role(rule("secrets"))], []),
    ],
)
def test_objects_carry_risks_of_their_own(objects, expected):
    assert graded(operator_risks(objects)) == expected


def test_get_on_all_groups_and_resources_is_reported_as_reading_every_secret():
    """keda-docs#1307"""
    permissions = list(permissions_of([rule("*", ["get"], "*")]))
    [risk] = [risk for risk in permission_risks(permissions) if risk.code == "read-secrets"]
    assert risk.title == "Can read Secrets in every namespace"
    assert risk.evidence == ("get every resource of every API group cluster-wide",)
    assert amounts_to_admin([risk])
    assert reads_secrets(permissions, "any")


def test_only_a_full_wildcard_can_do_anything():
    assert "critical full-wildcard" in graded(permission_risks([Permission("", "*", "*", "*")]))
    assert graded(permission_risks([Permission("", "*", "example.com", "*")])) == ["medium wildcards"]


def test_secrets_are_read_only_where_the_role_is():
    permissions = [Permission("ops", "get", "", "secrets", "key")]
    assert reads_secrets(permissions, "ops")
    assert not reads_secrets(permissions, "other")


def test_the_control_planes_right_is_no_risk_of_the_installer():
    needs = [impersonating(Account("ops", "installer")), Need(Permission("", "get", "", "secrets"), Purpose.DELEGATE)]
    assert graded(installer_risks(needs)) == ["critical read-secrets"]


def test_severities_sort_by_gravity():
    assert sorted(Severity, reverse=True) == ["critical", "high", "medium", "low"]
