from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import F

from extensions.actions.accounts import register_account, update_account
from extensions.actions.errors import ConflictError, StaleError
from extensions.actions.revisions import approve_revision, reject_revision, release_pin, roll_back
from extensions.planning.grants import grant_for
from extensions.rbac.objects import account_object, namespace_object, subject_for
from tests.support.bundles import RBAC, config_map, crd, csv, deployment, manifest, plain_files, rule, webhook

GREEDY = csv("2.0.0", rules=[rule("configmaps"), rule("secrets")])
NEW_IMAGE = csv("1.1.0", deployments=[deployment(image="example.com/widgets:2")])


@pytest.fixture
def mighty(operator, kube):
    """An operator whose installer is cluster-admin, so that only approval stands in the way."""
    account = operator.account.account
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"}
    kube.apply(namespace_object(operator.namespace))
    kube.apply(account_object(account))
    kube.apply(
        manifest(
            f"{RBAC}/v1", "ClusterRoleBinding", operator.name, roleRef=role, subjects=[subject_for(account.username)]
        )
    )
    return operator.install()


def configure(operator, **settings):
    operator.account = update_account(operator.administrator, operator.account, **settings)


def waits(operator):
    """The revision that waits, having seen that it is not applied."""
    before = operator.writes()
    extension = operator.run_pass()
    assert extension.state == "NeedsApproval", extension.message
    assert operator.writes() == before
    return extension.proposed_revision


def test_new_rights_wait_even_under_cluster_admin_and_no_grant_covers_them(mighty, administrator):
    revision = waits(mighty.declare(GREEDY, config_map()))
    assert "secrets" in str(revision.permissions_added)
    assert "secrets" not in str(grant_for(mighty.extension))
    with pytest.raises(StaleError):
        approve_revision(administrator, revision, digest="sha256:other")
    approve_revision(administrator, revision, digest=revision.digest)
    assert mighty.reach("Ready").installed_version == "2.0.0"
    assert [event.actor for event in mighty.events("Approved")] == ["administrator"]


def test_the_installed_revision_is_repaired_while_another_waits(mighty, kube):
    waits(mighty.declare(GREEDY, config_map()))
    kube.delete("v1", "ConfigMap", "settings", mighty.namespace)
    assert mighty.run_pass().state == "NeedsApproval"
    assert mighty.get("ConfigMap", "settings")


def test_rejecting_changes_nothing_and_the_same_content_is_not_offered_again(mighty, administrator):
    before = mighty.writes()
    reject_revision(administrator, waits(mighty.declare(GREEDY, config_map())), note="Too wide.")
    mighty.declare().run_pass()
    extension = mighty.declare(GREEDY, config_map()).run_pass()
    assert (extension.state, extension.reason, extension.installed_version) == ("Ready", "RevisionRejected", "1.0.0")
    assert "Too wide." in extension.message
    assert (extension.revisions.count(), mighty.writes()) == (2, before)


def test_an_approval_does_not_carry_over_to_other_content(mighty, administrator):
    seen = waits(mighty.declare(GREEDY, config_map()))
    mighty.declare(csv("2.0.0", rules=[rule("*", ["*"], "*")]), config_map())
    with pytest.raises(ConflictError):
        approve_revision(administrator, seen)
    assert waits(mighty) != seen


def test_always_holds_even_an_administrators_first_install(operator):
    waits(operator.declare(approval="always"))
    assert grant_for(operator.extension) == []


def test_never_lets_an_administrators_new_rights_through(mighty):
    mighty.change(approval="never")
    assert mighty.declare(GREEDY, config_map(), approval="never").reach("Ready").installed_version == "2.0.0"


def test_a_members_new_code_waits_unless_the_account_trusts_its_teams(mighty, owner):
    assert waits(mighty.declare(NEW_IMAGE, config_map(), by=owner)).permissions_added == []
    mighty.declare().reach("Ready")
    configure(mighty, trusts_teams=True)
    assert mighty.declare(NEW_IMAGE, config_map(), by=owner).reach("Ready").installed_version == "1.1.0"


def test_an_administrators_later_edit_does_not_carry_a_members_change_through(mighty, owner):
    mighty.declare(NEW_IMAGE, config_map(), by=owner).change(config={"commonLabels": {"a": "b"}})
    assert waits(mighty).authors == ["administrator", "owner"]


def test_who_may_approve(mighty, owner, teammate, outsider, auditor, team):
    revision = waits(mighty.declare(GREEDY, config_map(), by=owner))
    for person in (owner, outsider, auditor):
        with pytest.raises(PermissionDenied):
            approve_revision(person, revision)
    configure(mighty, approvers=[team], requires_second_person=True)
    with pytest.raises(PermissionDenied, match="other than its authors"):
        approve_revision(owner, revision)
    assert approve_revision(teammate, revision).decided_by == "teammate"


def test_an_approver_who_may_not_use_the_account_cannot_change_its_extensions(mighty, outsider):
    configure(mighty, approvers=Group.objects.filter(user=outsider))
    with pytest.raises(PermissionDenied):
        mighty.change(by=outsider, config={"commonLabels": {"a": "b"}})


def test_a_member_cannot_get_round_by_deleting_and_recreating(mighty, owner):
    configure(mighty, trusts_teams=True)
    mighty.remove(policy="orphan")
    mighty.await_removal()
    waits(mighty.declare(GREEDY, config_map(), by=owner))


def test_a_member_cannot_get_round_by_changing_the_policy(mighty, owner):
    configure(mighty, trusts_teams=True)
    with pytest.raises(ValidationError, match="at least new-permissions"):
        mighty.change(by=owner, approval="never")
    configure(mighty, approval_floor="never")
    waits(mighty.declare(GREEDY, config_map(), by=owner, approval="never"))


def test_raising_the_floor_raises_the_extensions_below_it(mighty):
    configure(mighty, approval_floor="always")
    assert mighty.extension.approval == "always"


@pytest.mark.parametrize(
    ("kind", "patch"),
    [
        ("Role", {"json": [{"op": "add", "path": "/rules/-", "value": rule("secrets")}]}),
        ("RoleBinding", {"json": [{"op": "add", "path": "/subjects/-", "value": {"kind": "User", "name": "owner"}}]}),
        ("Deployment", {"merge": {"spec": {"template": {"spec": {"hostPID": True}}}}}),
        ("Deployment", {"merge": {"spec": {"template": {"spec": {"serviceAccountName": "neighbour"}}}}}),
    ],
)
def test_a_member_cannot_get_round_by_a_patch(mighty, owner, kind, patch):
    configure(mighty, trusts_teams=True)
    mighty.change(by=owner, config={"patches": [{"target": {"kind": kind}, **patch}]})
    assert waits(mighty).permissions_added


def test_a_member_cannot_get_round_by_running_a_pod_as_the_installer(mighty, owner):
    configure(mighty, trusts_teams=True, approval_floor="never")
    mighty.change(approval="never")
    as_installer = {"spec": {"template": {"spec": {"serviceAccountName": "installer"}}}}
    before = mighty.writes()
    mighty.change(by=owner, config={"patches": [{"target": {"kind": "Deployment"}, "merge": as_installer}]})
    assert mighty.run_pass().reason == "OutOfBounds"
    assert mighty.writes() == before


def test_a_member_cannot_get_round_by_rollback(mighty, owner, administrator):
    configure(mighty, trusts_teams=True)
    greedy = waits(mighty.declare(GREEDY, config_map(), by=owner))
    with pytest.raises(ConflictError, match="never ready"):
        roll_back(owner, greedy)
    approve_revision(administrator, greedy)
    mighty.reach("Ready")
    mighty.declare(csv("3.0.0"), config_map()).reach("Ready")
    mighty.declare(csv("4.0.0"), config_map()).reach("Ready")
    greedy.refresh_from_db()
    roll_back(owner, greedy)
    assert waits(mighty).rollback_of == greedy.number


def test_going_back_one_needs_no_approval_and_a_change_while_pinned_still_does(mighty, owner):
    first = mighty.extension.installed_revision
    mighty.declare(NEW_IMAGE, config_map()).reach("Ready")
    roll_back(owner, first)
    assert mighty.reach("Ready").installed_version == "1.0.0"
    assert mighty.declare(csv("1.2.0"), config_map(), by=owner).reach("Ready").installed_version == "1.0.0"
    release_pin(mighty.administrator, mighty.extension)
    assert waits(mighty).version == "1.2.0"


def test_a_member_cannot_get_round_by_switching_accounts(mighty, owner, team, cluster, administrator):
    mighty.remove(policy="orphan")
    mighty.await_removal()
    lax = {"teams": [team], "trusts_teams": True, "approval_floor": "never"}
    register_account(administrator, cluster, namespace=mighty.namespace, name="lax", **lax)
    configure(mighty, trusts_teams=True)
    mighty.declare(GREEDY, by=owner, service_account="lax", approval="never").reach("NeedsPermissions")
    mighty.change(by=owner, service_account="installer", approval="new-permissions")
    waits(mighty)


def test_an_account_may_be_kept_from_cluster_wide_rights(operator):
    configure(operator, cluster_wide=False)
    assert "cluster-wide" in operator.declare().reach("OutOfBounds").message
    operator.install(csv(cluster_rules=[]), watch_namespaces=[operator.namespace])


def test_an_account_may_be_kept_to_some_packages(operator):
    operator.declare().run_pass()
    configure(operator, packages=["other"])
    assert operator.run_pass().reason == "OutOfBounds"
    with pytest.raises(ValidationError, match="may not install"):
        operator.declare(csv("2.0.0"))


def test_a_webhook_whose_reach_cannot_be_read_is_a_bad_bundle(operator):
    hook = manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "x", webhooks=[{"rules": 1}])
    assert operator.declare(files=plain_files(hook)).run_pass().reason == "InvalidBundle"


def test_a_rollback_and_a_change_of_account_neither_skip_approval_nor_use_the_new_account(mighty, owner, team, cluster):
    first = mighty.extension.installed_revision
    mighty.declare(NEW_IMAGE, config_map()).reach("Ready")
    roll_back(owner, first)
    mighty.reach("Ready")
    register_account(mighty.administrator, cluster, namespace=mighty.namespace, name="strict", teams=[team])
    mighty.change(by=owner, service_account="strict")
    assert "in trouble" not in mighty.run_pass().message
    waits(mighty)
    assert "'create'" not in str(grant_for(mighty.extension))


def test_long_after_an_upgrade_a_member_cannot_win_rights_back_by_going_back_one(mighty, owner):
    first = mighty.extension.installed_revision
    revisions = mighty.declare(csv("2.0.0", rules=[]), config_map()).reach("Ready").revisions
    revisions.update(installed_at=F("installed_at") - timedelta(days=2))
    roll_back(owner, first)
    assert waits(mighty).permissions_added


def test_a_floor_can_be_raised_over_an_extension_that_is_out_of_bounds(operator):
    configure(operator.declare(), approval_floor="always", packages=["other"])
    assert operator.extension.approval == "always"


def test_a_decoy_crd_does_not_make_a_whole_group_the_bundles_own(operator):
    configure(operator, cluster_wide=False)
    hook = webhook(rules=[{"apiGroups": [operator.group], "apiVersions": ["*"], "resources": ["*"]}])
    operator.declare(csv(cluster_rules=[], webhookdefinitions=[hook]), watch_namespaces=[operator.namespace])
    assert "ValidatingWebhookConfiguration" in operator.reach("OutOfBounds").message


def test_a_crd_named_after_a_built_in_resource_does_not_make_it_the_bundles_own(operator):
    configure(operator, cluster_wide=False)
    role = manifest(f"{RBAC}/v1", "ClusterRole", operator.name, rules=[rule("rolebindings", ["create"], RBAC)])
    role["metadata"]["labels"] = {f"{RBAC}/aggregate-to-view": "true"}
    operator.declare(files=plain_files(crd("rolebindings", RBAC, "RoleBinding"), role))
    assert f"ClusterRole {operator.name} hands out" in operator.reach("OutOfBounds").message


def test_rules_that_multiply_out_are_a_bad_bundle(operator):
    names = [f"n{number}" for number in range(700)]
    wide = rule(names, resourceNames=names) | {"apiGroups": names}
    assert "multiply out" in operator.declare(csv(rules=[wide])).reach("InvalidBundle").message


def test_a_field_that_is_not_known_to_be_harmless_waits(mighty):
    revision = waits(mighty.declare(csv("1.1.0", deployments=[deployment(nodeName="first")]), config_map()))
    [gain] = revision.permissions_added
    assert 'nodeName was not set, and is now "first"' in gain["description"]


def test_watching_other_namespaces_waits_where_the_mode_was_left_open(mighty):
    revision = waits(mighty.declare(csv("1.1.0", modes=["OwnNamespace"]), config_map()))
    assert "watched all namespaces, and now watches the namespace" in revision.permissions_added[0]["description"]


def test_what_was_let_through_under_laxer_rules_does_not_start_to_wait(mighty, monkeypatch):
    pinned = [deployment(nodeName="first")]
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("extensions.planning.gains.gains", lambda before, after: [])
        mighty.declare(csv("1.1.0", deployments=pinned), config_map()).reach("Ready")
    mighty.change(drift={"detect": "poll"})
    assert mighty.reach("Ready").revisions.count() == 2
    assert mighty.declare(csv("1.2.0", deployments=pinned), config_map()).reach("Ready").installed_version == "1.2.0"
