import pytest
from django.core.cache import cache
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from extensions.actions.sinks import create_sink
from extensions.actions.tokens import create_token
from extensions.models import Event
from extensions.web.lists import PAGE_SIZE
from tests.support.bundles import csv, manifest

LISTS = ("/", "/extensions/", "/clusters/", "/bundles/", "/events/", "/audits/", "/sinks/", "/tokens/")
HTMX = {"HX-Request": "true"}


def pages_about(operator):
    tabs = ("", "objects/", "drift/", "revisions/", "revisions/1/", "permissions/", "events/", "grant/")
    bundle, audit = operator.extension.bundle, operator.audits()[0]
    return [
        *(operator.url + tab for tab in tabs),
        "/clusters/lab/",
        f"/bundles/{bundle.digest}/",
        f"/audits/{audit.pk}/",
    ]


def test_every_page_asks_for_sign_in(client, waiting):
    for url in (*LISTS, *pages_about(waiting)):
        assertRedirects(client.get(url), f"/accounts/login/?next={url}", fetch_redirect_response=False)


def test_nobody_can_sign_up(client, db):
    assert client.get("/accounts/signup/").status_code == 404


def test_a_person_signs_in_and_changes_their_password(client, owner):
    owner.set_password("the first password")
    owner.save()
    assertContains(client.post("/accounts/login/", {"login": "owner", "password": "wrong"}), "not correct")
    assertRedirects(client.post("/accounts/login/", {"login": "owner", "password": "the first password"}), "/")
    assertContains(client.get("/accounts/password/"), "Change password")
    new = dict.fromkeys(("password1", "password2"), "the second password")
    assertRedirects(client.post("/accounts/password/", {"oldpassword": "the first password", **new}), "/")
    owner.refresh_from_db()
    assert owner.check_password("the second password")


def test_a_team_sees_its_extension_and_an_outsider_finds_nothing(signed_in, waiting, owner, outsider):
    for url in pages_about(waiting):
        assertContains(signed_in(owner).get(url), waiting.name)
        assert signed_in(outsider).get(url).status_code == 404, url
    for url in LISTS:
        assertNotContains(signed_in(outsider).get(url), waiting.name)


def test_an_auditor_gets_no_controls_and_changes_nothing(signed_in, waiting, owner, auditor):
    for control in ("edit/", "uninstall/"):
        assertContains(signed_in(owner).get(waiting.url), waiting.url + control)
        assertNotContains(signed_in(auditor).get(waiting.url), waiting.url + control)
    for url in (waiting.url + "reconcile/", waiting.url + "uninstall/", "/install/", "/clusters/lab/add-namespace/"):
        assertContains(
            signed_in(auditor).post(url, {"policy": "orphan", "name": "new"}), "Not allowed", status_code=403
        )


def test_an_empty_overview_leads_to_adding_a_cluster(signed_in, administrator, outsider):
    assertContains(signed_in(administrator).get("/"), "/add-cluster/")
    assertNotContains(signed_in(outsider).get("/"), "/add-cluster/")


def test_htmx_gets_the_live_part_from_the_same_url(signed_in, waiting, owner):
    response = signed_in(owner).get(waiting.url, headers=HTMX)
    assertContains(response, "kubectl apply --server-side")
    assertNotContains(response, "<html")
    assert "HX-Request" in response["Vary"]


def test_the_rbac_only_grant_holds_no_namespace(signed_in, waiting, owner):
    assertContains(signed_in(owner).get(waiting.url + "grant/"), "kind: Namespace")
    assertNotContains(signed_in(owner).get(waiting.url + "grant/?rbac_only=true"), "kind: Namespace")


def test_a_bundle_shows_markup_as_text_and_hides_secret_values(signed_in, operator, owner):
    secret = manifest("v1", "Secret", "login", stringData={"password": "hunter2"})
    extension = operator.declare(csv(description="<b>bold</b>"), secret).run_pass()
    client = signed_in(owner)
    assertContains(client.get(f"/bundles/{extension.bundle.digest}/"), "&lt;b&gt;bold")
    response = client.get(f"/clusters/lab/extensions/{operator.name}/revisions/1/")
    assertContains(response, "password: (hidden)")
    assertNotContains(response, "hunter2")


def test_filters_stay_in_the_link_to_the_next_page(signed_in, auditor):
    Event.objects.bulk_create(Event(cluster="lab", message=f"wanted {number}") for number in range(PAGE_SIZE + 1))
    Event.objects.create(cluster="other", message="elsewhere")
    response = signed_in(auditor).get("/events/?cluster=lab")
    assertContains(response, "?cluster=lab&amp;page=2")
    assertNotContains(response, "elsewhere")
    assertContains(signed_in(auditor).get("/events/?q=ELSEWHERE"), "elsewhere")


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/clusters/a%00/", 404),
        ("/clusters/lab/extensions/a%00/", 404),
        ("/bundles/sha256:%00/", 404),
        (f"/audits/{'9' * 30}/", 404),
        ("/extensions/?q=%00&state=%00&cluster=%00", 200),
        ("/events/?actor=%00&page=%00", 200),
        ("/install/?cluster=%00&bundle=%00", 200),
    ],
)
def test_a_strange_url_is_no_fault(signed_in, administrator, cluster, url, status):
    assert signed_in(administrator).get(url).status_code == status


def test_the_fault_page_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")


def test_lists_make_as_many_queries_for_four_rows_as_for_one(signed_in, owner, team, new_operator):
    client = signed_in(owner)

    def queries_after_adding(count):
        for _ in range(count):
            extension = new_operator().declare().run_pass()
            create_sink(owner, name=extension.name, url="https://127.0.0.1:1/", team=team)
            create_token(owner, name="pipeline")
        cache.clear()  # or the overview's chart would be counted the first time only
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(url).status_code for url in (*LISTS, "/clusters/lab/", "/install/")} == {200}
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(3)
