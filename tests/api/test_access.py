"""Every route, for people with and without access."""

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from extensions.actions import sinks
from extensions.actions.audit_logs import create_audit_token
from extensions.actions.charts import open_chart
from extensions.actions.pausing import freeze
from extensions.actions.registries import create_credential
from extensions.actions.reviews import sign_off
from extensions.api.urls import urlpatterns
from extensions.models import AccountReview, InventoryItem, Survey, Token
from extensions.planning.audits import Findings, store_audit
from tests.api.support import ACCOUNT, EXTENSION, Api, plan, stored
from tests.fleets.records import add_set_and_folder
from tests.support.catalogs import fbc
from tests.support.chart_repositories import chart_repository
from tests.support.charts import chart_files
from tests.support.hook_runs import failed_hook
from tests.support.listings import add_repository
from tests.support.uploads import add_catalog
from tests.usage.support import add_unused_right

OPEN_TO_ALL = {"cluster-identity/", "schema/", "tokens/", "me/", "users/", "teams/", "apply/", "export/"}
EXPORTS = {"events/csv/", "events/json/", "images/csv/", "unused-rights/csv/"}
TOP_LISTS = {
    "clusters/",
    "bundles/",
    "extensions/",
    "events/",
    "audits/",
    "approvals/",
    "reviews/",
    "freezes/",
    "sinks/",
    "registry-credentials/",
    "chart-repositories/",
    "charts/",
    "images/",
    "extension-sets/",
    "git-folders/",
    "unused-rights/",
}
CATALOGS = ("catalogs/", "packages/")  # everyone reads them
ADOPTION = f"{EXTENSION}adoption/"  # a conflict, until the installer has its grant


@pytest.fixture
def routes(declared, administrator, team):
    """Each method and path in the URL table, with records behind them all."""
    extension = plan()
    extension.proposed_revision, extension.planned_generation = extension.target_revision, extension.generation
    extension.observed_generation = extension.generation
    extension.save()
    store_audit(extension, extension.target_revision, Findings((), ()))
    InventoryItem.objects.create(extension=extension, cluster=extension.cluster, kind="Secret", name="key")
    extension.running_images.create(kind="Deployment", namespace="widgets", workload="widgets", image="widgets:1")
    add_unused_right(extension)
    extension.drifts.create(kind="Secret", name="key", deleted=True)
    extension.observations.create(kind="Secret", method="named")
    account = extension.service_account
    survey = Survey.objects.create(account=account, rights_digest="read")
    AccountReview.objects.update_or_create(account=account, defaults={"survey": survey})
    sign_off(administrator, account, verdict="accepted", due_on=timezone.localdate(), rights_digest="read")
    frozen = freeze(administrator, extension.cluster)
    sinks.test_sink(administrator, sinks.create_sink(administrator, name="widgets", url="https://127.0.0.1:1/")[0])
    add_catalog(administrator, *fbc("widgets", "1.0.0"), name="widgets")
    create_credential(administrator, name="widgets", plain_http=["127.0.0.1:1"])
    with chart_repository() as server:  # a version that was read once is not asked for again
        open_chart(add_repository(administrator, server.publish(chart_files()).url, "widgets", team=team).charts.get())
    add_set_and_folder(administrator, extension, team)
    audit_token, _ = create_audit_token(administrator, extension.cluster, name="api-server")
    values = {
        "<str:chart>": "widgets",
        "hooks/<int:id>": f"hooks/{failed_hook(extension).pk}",
        "<str:catalog>": "widgets",
        "<str:finding>": "any",
        "<str:username>": "administrator",
        "<path:name>": "platform",
        "secret-readers/": "secret-readers/?namespace=widgets",
        "freezes/<int:id>": f"freezes/{frozen.pk}",
        "audit-tokens/<int:id>": f"audit-tokens/{audit_token.pk}",
        "clusters/<str:name>": "clusters/lab",
        "<str:cluster>": "lab",
        "<str:namespace>/<str:name>": "widgets/installer",
        "<str:name>": "widgets",
        "<str:digest>": declared["source"]["bundle"],
        "<int:number>": "1",
        "<int:id>": str(Token.objects.get(key__user__username="administrator").pk),
    }
    found = []
    for pattern in urlpatterns[:-2]:  # without the viewer, which is a page, and the unknown route
        path = str(pattern.pattern)
        for placeholder, value in values.items():
            path = path.replace(placeholder, value)
        found += [(method.upper(), path) for method in pattern.callback.actions if method != "head"]
    return [route for route in found if not route[1].endswith("/webhook/")]  # which takes a signature, and no token


def test_an_administrator_reads_every_route(routes, admin_api):
    for path in (path for method, path in routes if method == "GET" and path not in {*EXPORTS, ADOPTION}):
        answer = admin_api.get(path)
        assert answer.get("results", answer) or path == "approvals/", path  # here, nothing waits


def test_an_outsider_sees_nothing_and_changes_nothing(routes, outsider_api, declaration):
    before = stored()
    for method, path in routes:
        if path.startswith(CATALOGS):
            assert (outsider_api.send(method, path).status_code == 200) == (method == "GET"), (method, path)
        elif path not in OPEN_TO_ALL | TOP_LISTS | EXPORTS:
            assert outsider_api.send(method, path, declaration).status_code == 404, (method, path)
    assert {event["name"] for event in outsider_api.rows("events/")} == {"outsider/tests"}  # their own token
    for path in TOP_LISTS - {"events/"}:
        assert outsider_api.get(path) == {"results": [], "next": None}
    assert [token["user"] for token in outsider_api.rows("tokens/")] == ["outsider"]
    assert [user["username"] for user in outsider_api.rows("users/")] == ["outsider"]
    assert [team["name"] for team in outsider_api.rows("teams/")] == ["others"]
    assert {document["kind"] for document in outsider_api.get("export/")["documents"]} == {"Catalog"}
    outsider_api.call(403, "POST", "users/", {"username": "mine"})
    outsider_api.call(403, "POST", "teams/", {"name": "mine"})
    outsider_api.call(403, "POST", "clusters/", {"name": "mine", "in_cluster": True})
    outsider_api.upload(403, b"anything")
    assert stored() == before


def test_every_route_needs_a_token_and_takes_no_session_instead(routes):
    visitor = Api(None)
    visitor.client.force_login(User.objects.get(username="administrator"))
    for method, path in routes:
        response = visitor.send(method, path)
        assert (response.status_code, response.get("WWW-Authenticate")) == (401, "Bearer"), (method, path)


def test_a_read_only_token_reads_every_route_and_writes_to_none(routes, admin_api):
    reader = Api(admin_api.call(201, "POST", "tokens/", {"name": "reader", "read_only": True})["secret"])
    for method, path in routes:
        expected = 403 if method != "GET" else 409 if path == ADOPTION else 200
        assert reader.send(method, path).status_code == expected, (method, path)


def test_a_teammate_may_not_change_what_administrators_register(declared, teammate_api):
    before = stored()
    for method, path, body in [
        ("PATCH", "clusters/lab/", {"administrators": ["platform"]}),
        ("PATCH", "clusters/lab/", {"watch_budget": 1}),
        ("POST", "freezes/", {"cluster": "lab"}),
        ("POST", "freezes/", {}),
        ("DELETE", "clusters/lab/", None),
        ("POST", "clusters/lab/namespaces/", {"name": "kube-system"}),
        ("DELETE", "clusters/lab/namespaces/widgets/", None),
        ("POST", "clusters/lab/service-accounts/", {"namespace": "widgets", "name": "other"}),
        ("PATCH", ACCOUNT, {"teams": []}),
        ("POST", f"{ACCOUNT}accept/", None),
        ("DELETE", ACCOUNT, None),
    ]:
        teammate_api.call(403, method, path, body)
    assert stored() == before


def test_an_auditor_reads_an_extension_but_cannot_change_it(declared, auditor):
    auditor_api = Api.of(auditor)
    assert auditor_api.get(EXTENSION) == declared
    requests = [("POST", f"{action}/") for action in ("reconcile", "pause", "resume", "repair", "release")]
    for method, path in [("PUT", ""), ("PATCH", ""), ("DELETE", ""), *requests]:
        auditor_api.call(403, method, EXTENSION + path, declared)


def test_another_team_on_the_cluster_cannot_read_or_take_over_an_extension(
    routes, declaration, admin_api, outsider_api
):
    account = {"namespace": "widgets", "name": "other", "teams": ["others"]}
    admin_api.call(201, "POST", "clusters/lab/service-accounts/", account)
    assert outsider_api.rows("clusters/lab/extensions/") == []
    for method, path in routes:
        if path.startswith((EXTENSION, ACCOUNT)):
            outsider_api.call(404, method, path, declaration | {"service_account": "other"})
