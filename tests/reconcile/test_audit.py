import pytest

from extensions.kube.installer import InstallerClient
from extensions.kube.rights import MOST_DENIALS, InstallerRights
from extensions.planning.audits import audit
from extensions.planning.grants import grant_for, granted_needs, missing_grant
from extensions.rbac.needs import Need, Purpose
from extensions.rbac.rules import Permission, PermissionSet, permissions_of, rules_by_namespace
from tests.support import until
from tests.support.bundles import RBAC, config_map, csv, rule, webhook


def installer(operator):
    return InstallerClient(operator.cluster.endpoint(), operator.account.account)


def granted(parts):
    return {p for part in parts for p in permissions_of(part.get("rules"), part["metadata"].get("namespace", ""))}


def test_taking_any_one_permission_out_of_the_grant_makes_the_audit_name_it(operator, kube):
    rules = [rule("widgets", group=operator.group)]
    hook = webhook(rules=[{"apiGroups": [operator.group], "apiVersions": ["v1"], "resources": ["widgets"]}])
    operator.declare(csv(cluster_rules=rules, webhookdefinitions=[hook])).grant()
    extension = operator.extension
    needs = granted_needs(extension)
    roles = [part for part in grant_for(extension) if "rules" in part]
    assert len(granted(roles)) > 60

    def missing():
        return {need.permission for need in audit(extension, InstallerRights(installer(operator)), needs).missing}

    for role in roles:
        namespace = role["metadata"].get("namespace", "")
        for taken in granted([role]):
            kube.apply(role | {"rules": rules_by_namespace(granted([role]) - {taken}).get(namespace, [])})
            until(lambda taken=taken: taken in missing(), f"the audit to name {taken}", 5)
        kube.apply(role)
    until(lambda: not missing(), "a clean audit")


def test_the_grant_for_the_difference_holds_just_that_and_is_enough(operator, kube):
    operator.install().declare(csv("1.1.0"), config_map(), config_map("more")).reach("PermissionsMissing")
    difference = missing_grant(operator.extension)
    assert granted(difference) == {
        Permission(operator.namespace, verb, "", "configmaps", "more") for verb in ("create", "patch", "delete")
    }
    for part in difference:
        kube.apply(part)
    assert missing_grant(operator.reach("Ready")) == []


def test_a_new_role_and_its_binding_need_no_bind(operator):
    operator.install()
    assert "bind" not in {permission.verb for permission in granted(grant_for(operator.extension))}


def test_escalate_and_bind_on_a_role_stand_in_for_its_rules(operator, kube):
    grant = grant_for(operator.declare(csv(rules=[rule("pods", ["delete"])], cluster_rules=[])).run_pass())
    for part in grant:
        if part["kind"] == "ClusterRole":
            kept = [held for held in part["rules"] if "pods" not in held["resources"]]
            part["rules"] = [*kept, rule(["roles", "clusterroles"], ["escalate", "bind"], RBAC)]
        kube.apply(part)
    operator.reach("Ready")


def test_the_grant_asks_to_delete_what_an_upgrade_drops_until_it_is_gone(operator):
    drop = Permission(operator.namespace, "delete", "", "configmaps", "settings")
    operator.install().declare(csv("2.0.0"), config_map("other")).run_pass()
    assert PermissionSet(granted(grant_for(operator.extension))).covers(drop)
    operator.grant()
    assert not PermissionSet(granted(grant_for(operator.reach("Ready")))).covers(drop)


@pytest.fixture
def behind_another_authorizer(monkeypatch):
    """RBAC alone never gives an incomplete rules review. The access reviews stay real."""
    monkeypatch.setattr(InstallerClient, "rules", lambda self, namespace: ([], False))


def test_where_the_rules_review_is_incomplete_access_reviews_decide_and_are_bounded(
    operator, behind_another_authorizer
):
    operator.declare(csv(rules=[], cluster_rules=[], account="default"), config_map()).grant()
    needs = {need for need in granted_needs(operator.extension) if not need.role}
    until(lambda: not InstallerRights(installer(operator)).missing(needs), "the access reviews to allow it")

    before = len(operator.requests())
    forbidden = {Need(Permission("", "get", "", f"things{number}"), Purpose.MANAGE) for number in range(500)}
    assert InstallerRights(installer(operator)).missing(forbidden) == forbidden
    assert len(operator.requests()) - before <= MOST_DENIALS + 1


def test_each_call_names_the_extension_the_revision_and_the_pass(operator):
    operator.install()
    agents = {line["userAgent"] for line in operator.requests() if line["verb"] == "patch"}
    assert {agent.rpartition("/")[0] for agent in agents} == {f"leastwise extension/{operator.name} revision/1 pass"}
