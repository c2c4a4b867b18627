import shlex
import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.actions.reviews import sign_off
from extensions.jobs.kinds import SURVEYS
from extensions.kube.errors import UnreachableError
from extensions.kube.installer import InstallerClient
from extensions.models import AccountReview, Event, Extension, Survey
from extensions.reviews.surveys import claim_survey, survey_account
from tests.reviews.support import named, surveyed, widen
from tests.support.bundles import manifest, rule
from tests.support.jobs import swept

RBAC = "rbac.authorization.k8s.io/v1"


def alerts():
    return list(Event.objects.filter(reason__startswith="Grant", kind="ServiceAccount"))


def test_the_expected_grant_leaves_nothing_spare_or_missing_and_raises_no_event(operator):
    operator.declare().approve().run_pass()
    before = surveyed(operator).survey
    assert "unknown" in before.caveats[0]
    assert before.missing == before.needed != []

    operator.grant()
    operator.reach("Ready")
    survey = surveyed(operator).survey
    assert (survey.spare, survey.missing, survey.caveats) == ([], [], [])
    assert survey.held == survey.needed
    assert surveyed(operator).survey == survey
    assert alerts() == []


def test_a_grant_widened_by_hand_is_named_once_and_raises_the_risk(operator):
    rank = surveyed(operator.install()).survey.risk_rank
    survey = widen(operator, rule(["secrets"], ["list"]), namespace="").survey
    surveyed(operator)
    assert named(survey.spare) == {"list secrets cluster-wide"}
    assert survey.risk_rank > rank
    assert survey.amounts_to_admin
    [event] = alerts()
    assert (event.reason, event.type, event.count) == ("GrantWidened", "Warning", 1)
    assert event.message.endswith("needs:\nlist secrets cluster-wide")


def test_a_grant_cut_by_hand_is_named_and_wakes_the_extension(operator, kube):
    surveyed(operator.install())
    Extension.objects.update(due_at=None)
    role = kube.get(RBAC, "Role", f"leastwise:{operator.name}:installer", operator.namespace)
    kept = [entry for entry in role["rules"] if entry["apiGroups"] != ["events.k8s.io"]]
    kube.patch(RBAC, "Role", role["metadata"]["name"], operator.namespace, {"rules": kept})
    survey = surveyed(operator, lambda review: review.survey.missing).survey
    lost = {f"{verb} events.events.k8s.io in {operator.namespace}" for verb in ("create", "patch")}
    [event] = alerts()
    assert named(survey.missing) == named(event.changes["held"]["from"]) == lost
    assert (event.reason, event.type) == ("GrantNarrowed", "Warning")
    assert operator.extension.due_at


def test_a_grant_is_spare_from_the_uninstall_until_it_is_revoked(operator, kube):
    surveyed(operator.install())
    operator.remove()
    operator.await_removal()
    review = surveyed(operator)
    [grant] = review.spare_grants
    assert any(f"leastwise:{operator.name}:installer" in name for name in grant["objects"])
    assert review.survey.spare == review.survey.held != []
    assert alerts() == []

    arguments = shlex.split(grant["command"].partition(" delete ")[2])
    subprocess.run([kube.kubectl, "--kubeconfig", kube.admin_kubeconfig, "delete", *arguments], check=True, timeout=60)
    surveyed(operator, lambda review: not review.spare_grants)
    assert {event.type for event in alerts()} == {"Normal"}


@pytest.mark.parametrize("namespace", ["kube-system", "default", "leastwise"])
def test_an_accepted_account_that_is_bound_in_an_unregistered_system_namespace_goes_stale(
    operator, kube, administrator, namespace
):
    digest = surveyed(operator.install()).survey.rights_digest
    sign_off(administrator, operator.account, verdict="accepted", due_on=timezone.localdate(), rights_digest=digest)
    assert surveyed(operator).status == "accepted"
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    subject = {"kind": "ServiceAccount", "namespace": operator.namespace, "name": "installer"}
    kube.apply(manifest(RBAC, "RoleBinding", operator.name, namespace, roleRef=role, subjects=[subject]))

    review = surveyed(operator, lambda review: review.status == "stale")

    assert review.survey.amounts_to_admin or namespace != "kube-system"
    [event] = alerts()
    assert (event.reason, f"in {namespace}" in event.message) == ("GrantWidened", True)


def test_the_pages_say_what_was_read_and_what_was_not(operator, client, auditor):
    surveyed(operator.install())
    client.force_login(auditor)
    number = operator.account.pk
    for url in (f"/clusters/lab/service-accounts/{number}/", f"/admin/extensions/accountreview/{number}/change/"):
        page = client.get(url).text
        assert f"cluster-wide, and in default, kube-system, leastwise, {operator.namespace}" in page
        assert "Every other namespace" in page


def test_an_unreachable_cluster_keeps_the_last_survey(operator, monkeypatch):
    survey = surveyed(operator).survey

    def fail(*_):
        raise UnreachableError("No answer.")

    monkeypatch.setattr(InstallerClient, "rules", fail)
    review = surveyed(operator)
    assert (review.survey, review.problem, review.leased_until) == (survey, "No answer.", None)


def test_the_sweep_sends_new_due_and_abandoned_accounts_once(operator):
    account, past = operator.account.pk, timezone.now() - timedelta(seconds=1)
    assert (swept(SURVEYS), swept(SURVEYS)) == ([account], [])
    survey_account(account)
    assert (Survey.objects.count(), swept(SURVEYS)) == (1, [])
    AccountReview.objects.update(due_at=past)
    assert swept(SURVEYS) == [account]
    assert claim_survey(account)
    assert not claim_survey(account)
    AccountReview.objects.update(leased_until=past)
    assert swept(SURVEYS) == [account]


def test_a_changed_audit_makes_the_account_due(operator):
    surveyed(operator)
    operator.declare().approve().run_pass()
    survey_account(operator.account.pk)
    assert AccountReview.objects.get().survey.needed
