from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from extensions.actions.accounts import update_account
from extensions.actions.sinks import create_sink
from extensions.manifests.yaml import read_documents
from extensions.models import AccountReview, Catalog, Destination, Event, Extension, Revision, SignOff, Survey
from extensions.web.status.overview import activity_of
from extensions.web.status.versions import Upgrades, VersionTable
from tests.support.bundles import bundle_files, csv
from tests.support.catalogs import fbc
from tests.support.uploads import add_catalog


def installed(account, name, version, within="", **fields):
    """The rows that an install of `demo` from the catalog leaves."""
    source = {"package": "demo", "version": within}
    extension = Extension.objects.create(
        cluster=account.cluster, name=name, service_account=account, source=source, drift={}, **fields
    )
    extension.installed_revision = extension.revisions.create(number=1, package="demo", version=version, catalog="shop")
    extension.save()
    return extension


@pytest.fixture
def alike(new_operator, owner):
    """Three extensions that wait for approval, the first two for the same change."""
    operators = [new_operator() for _ in range(3)]
    for operator, version in zip(operators, ("1.0.0", "1.0.0", "2.0.0"), strict=True):
        files = bundle_files(csv(version, rules=[]), crds=[])
        operator.declare(files=files, by=owner, approval="always").reach("NeedsApproval")
    # As on two clusters, where both could have the same namespace.
    gained = operators[0].extension.proposed_revision.permissions_added
    operators[1].extension.revisions.update(permissions_added=gained)
    return operators


def batch_of(operators):
    revisions = [operator.extension.proposed_revision for operator in operators]
    url = f"/clusters/lab/extensions/{operators[0].name}/revisions/1/approve-together/"
    return url, [f"{revision.pk}@{revision.digest}" for revision in revisions]


def test_the_same_change_is_approved_together_and_only_as_it_was_read(signed_in, alike, administrator):
    client, (url, (first, second, other)) = signed_in(administrator), batch_of(alike)
    assertContains(client.get("/"), "Review all 2")
    assertContains(client.get(url), second)
    for wrong in (other, second[:-4] + "beef"):
        refused = client.post(url, {"revisions": [first, wrong], "note": "Read both."})
        assertContains(refused, "nothing was approved")
        assertContains(refused, "Read both.")
    assert not Revision.objects.filter(decision="approved")

    assertRedirects(client.post(url, {"revisions": [first, second], "note": "Read both."}), "/")
    assert [operator.extension.proposed_revision.note for operator in alike] == ["Read both.", "Read both.", ""]


def test_a_batch_offers_only_what_this_person_may_approve(signed_in, alike, administrator, owner, teammate, team):
    url, (first, second, _) = batch_of(alike)
    assert signed_in(owner).post(url, {"revisions": [first]}).status_code == 403
    update_account(administrator, alike[0].account, approvers=[team], requires_second_person=True)
    assertContains(signed_in(owner).get(url), "A second person must")
    assertContains(signed_in(teammate).get(url), first)
    assertNotContains(signed_in(teammate).get(url), second)


def test_one_document_grants_all_that_wait_on_a_cluster(signed_in, new_operator, owner, kube):
    operators = [new_operator().declare(), new_operator().declare()]
    for operator in operators:
        operator.reach("NeedsPermissions")
    client = signed_in(owner)
    assertContains(client.get("/"), "/clusters/lab/grants/")
    assertContains(client.get("/clusters/lab/grants/"), "-f lab-grants.yaml")
    for manifest in read_documents(client.get("/clusters/lab/grants/download/").content, "grants"):
        kube.apply(manifest, manager="leastwise-grants")
    for operator in operators:
        operator.reach("Ready")
    assert client.get("/clusters/lab/grants/download/").status_code == 404
    assertContains(client.get("/"), "Nothing is waiting for you")


def test_each_kind_of_trouble_is_listed_briefly_for_those_who_see_it(signed_in, operator, administrator, outsider):
    account, yesterday = operator.account, timezone.localdate() - timedelta(days=1)
    for number in range(5):
        installed(account, f"blocked-{number}", "1.0.0", state="Blocked", reason="NoVersion")
    installed(account, "edited", "1.0.0", state="Ready", reason="Healthy").drifts.create(kind="Secret", name="key")
    survey = Survey.objects.create(rights_digest="d")
    sign_off = SignOff.objects.create(survey=survey, rights_digest="d", due_on=yesterday, verdict="accepted")
    AccountReview.objects.update_or_create(account=account, defaults={"survey": survey, "sign_off": sign_off})
    Catalog.objects.create(name="broken", state="Failed", message="<b>No route.</b>")
    sink = create_sink(administrator, name="chat", url="https://127.0.0.1:1/")[0]
    Destination.objects.update_or_create(sink=sink, defaults={"failures": 4})

    response = signed_in(administrator).get("/")
    found = {section.kind.name: (len(section.rows), section.more) for section in response.context["sections"]}
    assert found == {"troubles": (3, 2), **dict.fromkeys(("drift", "reviews", "catalogs", "sinks"), (1, 0))}
    for words in ("/attention/troubles/", "/edited/drift/", "Overdue", "&lt;b&gt;No route", "4 attempts"):
        assertContains(response, words)
    assertContains(signed_in(administrator).get("/attention/troubles/"), "blocked-4")
    assert signed_in(administrator).get("/attention/unknown/").status_code == 404
    assert [section.kind.name for section in signed_in(outsider).get("/").context["sections"]] == ["catalogs"]


def test_upgrades_are_shown_inside_and_outside_the_range(signed_in, operator, administrator, outsider):
    add_catalog(administrator, *fbc("demo", "1.0.0", "1.1.0", "2.0.0"))
    for name, version, within in (("a", "1.0.0", "<2.0.0"), ("b", "1.1.0", ""), ("c", "2.0.0", "")):
        installed(operator.account, name, version, within)
    [row] = VersionTable(administrator).rows(["demo"], ["lab"])
    assert [upgrades for _, upgrades in row.cells[0]] == [Upgrades("1.1.0", "2.0.0"), Upgrades("2.0.0"), Upgrades()]
    for url in ("/", "/versions/?clusters=x"):
        assertContains(signed_in(administrator).get(url), "2.0.0 out of range", count=1)
        assertNotContains(signed_in(outsider).get(url), "demo")


def test_activity_counts_two_weeks_of_what_one_may_see_and_keeps_up_with_today(owner, outsider):
    for days, fields in ((14, {}), (13, {"actor": "owner"}), (1, {"type": "Warning"}), (0, {})):
        Event.objects.create(owner=owner, last_seen_at=timezone.now() - timedelta(days=days), **fields)
    assert [count for *_, count in activity_of(owner).legend] == [1, 1, 1]
    Event.objects.create(owner=owner)
    activity = activity_of(owner)
    assert (activity.total, activity.peak, activity.days[0].segments[0].height) == (4, 2, 50)
    assert activity_of(outsider).total == 0


def test_the_overview_makes_as_many_queries_for_a_hundred_extensions_as_for_five(
    signed_in, operator, administrator, owner
):
    add_catalog(administrator, *fbc("demo", "1.0.0", "1.1.0"))
    client, states = signed_in(owner), ("Ready", "Blocked", "NeedsPermissions", "NeedsApproval", "Degraded")

    def queries_with(numbers):
        for number in numbers:
            extension = installed(operator.account, f"demo-{number}", "1.0.0", state=states[number % 5])
            extension.proposed_revision = extension.revisions.create(number=2, version=f"1.{number % 7}.0")
            extension.save()
        with CaptureQueriesContext(connection) as queries:
            for url in ("/", "/versions/", "/attention/approvals/", "/attention/troubles/", "/clusters/lab/grants/"):
                assert client.get(url).status_code == 200
        return len(queries)

    assert queries_with(range(5)) == queries_with(range(5, 100))


def test_the_set_up_ticks_off_what_is_done(signed_in, administrator, cluster):
    assertContains(signed_in(administrator).get("/"), "/add-catalog/")
    add_catalog(administrator, *fbc("demo", "1.0.0"))
    assertContains(signed_in(administrator).get("/"), 'class="complete"', count=2)
