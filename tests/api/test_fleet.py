"""Acting on several extensions at once, and reviewing an account."""

from django.utils import timezone

from extensions.manifests.objects import ObjectKey
from extensions.models import AccountReview, Survey


def test_revisions_are_approved_all_together_or_not_at_all(new_operator, admin_api):
    operators = [new_operator().declare(approval="always") for _ in range(2)]
    for operator in operators:
        operator.reach("NeedsApproval")
    keys = ("cluster", "extension", "number", "digest")
    first, second = ({key: row[key] for key in keys} for row in admin_api.rows("approvals/"))

    stale = admin_api.call(412, "POST", "approvals/", {"revisions": [first, second | {"digest": "other"}]})
    assert second["extension"] in stale["message"]
    admin_api.call(400, "POST", "approvals/", {"revisions": [first | {"nmber": 1}]})
    assert len(admin_api.rows("approvals/")) == 2

    answer = admin_api.call(200, "POST", "approvals/", {"revisions": [first, second], "note": "Read."})
    assert [(row["decision"], row["note"]) for row in answer["approved"]] == [("approved", "Read.")] * 2
    assert admin_api.rows("approvals/") == []


def test_one_document_grants_all_that_wait_on_a_cluster(new_operator, admin_api, kube):
    first, second = new_operator(), new_operator()
    first.declare().reach("NeedsPermissions")
    second.declare(service_account=str(first.account)).reach("NeedsPermissions")
    manifests = admin_api.get("clusters/lab/grants/")["items"]
    assert len(set(map(ObjectKey.of, manifests))) == len(manifests)
    for manifest in manifests:
        kube.apply(manifest, manager="leastwise-grants")
    first.reach("Ready")
    second.reach("Ready")
    assert admin_api.get("clusters/lab/grants/")["items"] == []


def test_a_sign_off_is_for_the_rights_that_were_read(operator, admin_api):
    path, account = f"clusters/lab/service-accounts/{operator.account}/", operator.account
    assert admin_api.call(202, "POST", f"{path}survey/")["state"] == "unsurveyed"
    held = [{"namespace": "", "apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]
    survey = Survey.objects.create(cluster="lab", account=account, rights_digest="read", held=held)
    AccountReview.objects.filter(account=account).update(survey=survey)
    assert [row["state"] for row in admin_api.rows("reviews/?due=true")] == ["unreviewed"]
    (reader,) = admin_api.get("clusters/lab/secret-readers/?namespace=any")["readers"]
    assert (reader["name"], reader["reach"]) == (str(account), "all")

    verdict = {"verdict": "accepted", "due_on": str(timezone.localdate())}
    admin_api.call(412, "POST", f"{path}sign-offs/", verdict | {"rights_digest": "other"})
    signed = admin_api.call(201, "POST", f"{path}sign-offs/", verdict | {"rights_digest": "read"})
    assert admin_api.rows(f"{path}sign-offs/") == [signed] == [admin_api.get(f"{path}review/")["sign_off"]]
    assert admin_api.rows("reviews/?due=true") == []
