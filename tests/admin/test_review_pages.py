import csv
import json
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from extensions.models import AccountReview, Event, SignOff
from tests.reviews.support import surveyed, widen
from tests.support import bundles
from tests.support.bundles import rule
from tests.support.cast import member

LISTS = ("accountreview", "survey", "audit", "signoff", "pendingapproval")


def url(name, *args):
    return reverse(f"admin:extensions_{name}", args=args)


def text(response):
    return b"".join(response.streaming_content).decode()


def sign(client, review, **fields):
    due_on = timezone.localdate() + timedelta(days=30)
    form = {"verdict": "accepted", "due_on": due_on, "rights_digest": review.survey.rights_digest, **fields}
    return client.post(url("accountreview_change", review.pk), form)


@pytest.fixture
def approver(operator):
    team = Group.objects.create(name="security")
    operator.account.approvers.add(team)
    return member("approver", team)


def test_a_sign_off_is_recorded_and_goes_overdue_and_stale(client, operator, approver):
    def standing():
        return AccountReview.objects.get().status, AccountReview.objects.needing_review().exists()

    review = surveyed(operator.install())
    client.force_login(approver)
    assert standing() == ("unreviewed", True)
    assertContains(sign(client, review, verdict="flagged"), "Say what is wrong")
    assertContains(sign(client, review, due_on="2001-01-01"), "within the coming year")
    sign(client, review, note="=1+1")
    assert standing() == ("accepted", False)
    assert Event.objects.get(reason="RightsAccepted").actor == "approver"
    assert next(csv.DictReader(text(client.get(url("signoff_export", "csv"))).splitlines()))["note"] == "'=1+1"
    with pytest.raises(ValueError, match="cannot be changed"):
        SignOff.objects.get().save()

    SignOff.objects.update(due_on=timezone.localdate() - timedelta(days=1))
    assert standing() == ("overdue", True)
    sign(client, review)
    widen(operator, rule(["pods"], ["delete"]))
    assert standing() == ("stale", True)
    assertContains(sign(client, review), "have changed meanwhile")
    assert SignOff.objects.count() == 2


def test_each_person_sees_and_does_only_their_part(client, operator, approver, auditor, owner, outsider):
    review = surveyed(operator)
    page, matrix = url("accountreview_change", review.pk), url("accountreview_matrix", review.pk, "csv")
    client.force_login(owner)
    assert client.get(page).url.startswith("/admin/login/")

    User.objects.filter(pk__in=[owner.pk, outsider.pk]).update(is_staff=True)
    table = {approver: (200, 302, 302), auditor: (200, 403, 403), owner: (200, 302, 403), outsider: (404, 404, 404)}
    for user, (read, survey, signing) in table.items():
        client.force_login(user)
        assert (client.get(page).status_code, client.get(matrix).status_code) == (read, read), user
        assert client.post(url("accountreview_survey", review.pk)).status_code == survey, user
        assert sign(client, review).status_code == signing, user
        for name in ("accountreview", "survey", "signoff"):
            assert len(json.loads(text(client.get(url(f"{name}_export", "json"))))) == (read == 200), (user, name)
        secrets = client.get(url("accountreview_secrets"), {"cluster": "lab", "namespace": "default"})
        assert (operator.namespace in secrets.text) == (read == 200)


def test_readers_of_secrets_are_found_among_installers_and_operators(client, operator, auditor):
    operator.add_namespace("elsewhere")
    operator.install(bundles.csv(rules=[rule(["secrets"], ["get"])], modes=["OwnNamespace"]))
    surveyed(operator)
    client.force_login(auditor)

    def readers(namespace):
        found = client.get(url("accountreview_secrets_export", "json"), {"cluster": "lab", "namespace": namespace})
        return {row["kind"]: row["reach"] for row in json.loads(text(found))}

    assert readers(operator.namespace) == {"Installer": "all", "Operator": "all"}
    assert set(readers("elsewhere").values()) <= {"unknown"}
    assert readers("unregistered") == {"Installer": "unknown"}


def test_a_survey_shows_what_changed_since_the_one_before(client, operator, auditor):
    survey = widen(operator.install(), rule(["nodes"], ["delete"])).survey
    client.force_login(auditor)
    spare, held = client.get(url("survey_change", survey.pk)).context["differences"]
    assert spare.added == held.added == [{"namespace": operator.namespace, **rule(["nodes"], ["delete"])}]
    assert spare.removed == held.removed == []


def test_a_revision_is_listed_for_as_long_as_it_waits(client, operator, owner, approver):
    revision = operator.declare(by=owner).run_pass().proposed_revision
    decide = reverse("web:extension-revision", args=["lab", operator.name, revision.number])
    client.force_login(approver)
    assertContains(client.get(url("pendingapproval_changelist")), decide)
    assertContains(client.get(url("pendingapproval_change", revision.pk)), decide)
    assert json.loads(text(client.get(url("pendingapproval_export", "json"))))[0]["extension"] == operator.name
    operator.approve()
    assertNotContains(client.get(url("pendingapproval_changelist")), decide)


def test_lists_take_no_more_queries_for_more_accounts(client, new_operator, administrator, owner):
    def queries():
        operator = new_operator()
        operator.declare(by=owner).run_pass()
        sign(client, surveyed(operator))
        with CaptureQueriesContext(connection) as captured:
            for name in LISTS:
                assert client.get(url(f"{name}_changelist")).status_code == 200
                text(client.get(url(f"{name}_export", "csv")))
            client.get(url("accountreview_secrets"), {"cluster": "lab", "namespace": "default"})
        return len(captured)

    client.force_login(administrator)
    assert queries() == queries()


def test_the_riskiest_account_comes_first(client, new_operator, auditor):
    mild, grave = sorted((new_operator().install(), new_operator().install()), key=lambda operator: operator.name)
    widen(mild, rule(["secrets"]))
    widen(grave, rule(["*"], ["*"], group="*"), namespace="")
    client.force_login(auditor)
    page = client.get(url("accountreview_changelist"))
    assert [review.account for review in page.context["cl"].result_list] == [grave.account, mild.account]
    for column in ("risk", "with_locks"):  # no lock takes away a right that no grant gave
        assertContains(page, f'"field-{column}"><span class="badge critical">Amounts to admin</span>', count=1)
