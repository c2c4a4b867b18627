from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from extensions.actions.accounts import update_account
from extensions.models import AccountReview, SignOff, Survey
from tests.support.bundles import rule


def url(account):
    return f"/clusters/lab/service-accounts/{account.pk}/"


def test_an_approver_reads_an_account_that_an_outsider_cannot_find(signed_in, operator, administrator, outsider):
    assert signed_in(outsider).get(url(operator.account)).status_code == 404
    update_account(administrator, operator.account, approvers=outsider.groups.all())
    response = signed_in(outsider).get(url(operator.account))
    assertContains(response, "Administrators, others")
    assertContains(response, "have not been read yet")
    assertNotContains(response, "/edit/")


def test_an_account_shows_what_is_spare_and_that_its_sign_off_is_stale(signed_in, operator, owner):
    account = operator.account
    survey = Survey.objects.create(account=account, rights_digest="new", spare=[rule("nodes")], missing=[rule("pods")])
    sign_off = SignOff.objects.create(survey=survey, rights_digest="old", note="Fine.", due_on=timezone.localdate())
    grant = {"extension": "gone", "objects": ["ClusterRole leastwise:gone"], "command": "kubectl delete it"}
    review = {"survey": survey, "sign_off": sign_off, "spare_grants": [grant]}
    AccountReview.objects.update_or_create(account=account, defaults=review)
    response = signed_in(owner).get(url(account))
    for words in ("nodes", "pods", "Stale", "Fine.", "ClusterRole leastwise:gone", "kubectl delete it"):
        assertContains(response, words)


def test_the_form_saves_every_setting_and_shows_it_again(signed_in, operator, administrator, team):
    client, edit = signed_in(administrator), url(operator.account) + "edit/"
    typed = {"packages": "a, b", "approvers": team.pk, "approval_floor": "always", "trusts_teams": "on"}
    assert client.post(edit, typed).status_code == 302
    form = client.get(edit).context["form"]
    fields = ("packages", "approvers", "approval_floor", "trusts_teams", "cluster_wide")
    assert [form[field].value() for field in fields] == ["a, b", [team.pk], "always", True, False]
