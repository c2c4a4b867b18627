import copy
import re
from html import unescape

import pytest
from django.contrib.auth.models import Group, User
from django.core.paginator import Page
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from pytest_django.asserts import assertContains, assertNotContains

from extensions import models
from extensions.actions.tokens import create_token
from extensions.web.lists import PAGE_SIZE
from tests.access.world import World
from tests.support.cast import member
from tests.web.routes import pages


@pytest.fixture
def world(db, kube):
    return World(kube)


def twin(row, **changes):
    other = copy.copy(row)
    other.pk, other._state.adding = None, True
    for field, value in changes.items():
        setattr(other, field, value)
    other.save()
    return other


def add_rows(world, numbers):
    """For each number, one more row of each kind, which the owner may see."""
    team, owner = Group.objects.get(name="platform"), world.people["owner"]

    def first(model):
        return model.objects.get(pk=world.names[model._meta.model_name])

    extension, account = first(models.Extension), first(models.ServiceAccount)
    revision = extension.proposed_revision
    for number in numbers:  # before the sinks, which would each be asked about these events
        create_token(owner, name=f"row-{number}")
    for number in numbers:
        name = f"row-{number}"
        member(name, team).groups.add(other_team := Group.objects.create(name=name))
        twin(first(models.Cluster), name=name).administrators.add(team, other_team)
        twin(first(models.TargetNamespace), name=name)
        twin(account, name=name).teams.add(team, other_team)
        twin(extension.bundle, digest=f"sha256:{number:064}").teams.add(team)
        another = twin(extension, name=name)
        another.proposed_revision = another.installed_revision = twin(revision, extension=another)
        another.save()
        twin(revision, number=number + 1)
        models.Destination.objects.create(sink=twin(first(models.Sink), name=name))
        twin(first(models.Delivery), event=twin(first(models.Event)))
        twin(first(models.Audit))
        for model in (models.Catalog, models.CatalogPackage, models.RegistryCredential, models.InventoryItem):
            twin(first(model), name=name)
        twin(first(models.Drift), name=name)
        twin(first(models.RunningImage), extension=another)
        twin(first(models.ListedChart), repository=twin(first(models.ChartRepository), name=name))
        twin(first(models.HookRun), position=number)
        members = twin(models.ExtensionSet.objects.earliest("pk"), name=name).members
        members.create(cluster=another.cluster, extension=another, wave=1)
        twin(models.GitFolder.objects.earliest("pk"), name=name)


def lists(world, person):
    found = pages(world.clients[False][person], world.names)
    return {url: response for url, response in found.items() if isinstance(response.context.get("rows"), Page)}


def test_every_list_makes_as_many_queries_for_a_hundred_rows_as_for_five(world):
    people = {person: ["/", *lists(world, person)] for person in ("administrator", "owner")}

    def measure(person, url):
        with CaptureQueriesContext(connection) as queries:
            response = world.clients[False][person].get(url)
        assert response.status_code == 200
        return len(queries), response

    def measure_all():
        return {(person, url): measure(person, url) for person, urls in people.items() for url in urls}

    add_rows(world, range(1, 5))
    few = measure_all()
    add_rows(world, range(5, 100))
    many = measure_all()
    assert {case: (few[case][0], count) for case, (count, _) in many.items() if count != few[case][0]} == {}
    sizes = {
        url: client.get(url, {"limit": 100}).context["rows"].paginator.count
        for (person, url), (_, page) in many.items()
        if "sorting" in page.context and (client := world.clients[False][person])
    }
    assert {"/extensions/", "/users/"} <= sizes.keys()
    assert {url: size for url, size in sizes.items() if size < 100} == {}, "add_rows must fill each list"


def test_every_list_has_a_search_and_a_filter_and_sorts_by_each_of_its_linked_columns(world):
    add_rows(world, [1])
    client = world.clients[False]["administrator"]
    for url, response in lists(world, "administrator").items():
        if "web/list.html" not in {template.name for template in response.templates} or url == "/packages/":
            continue
        search, *filters = response.context["filters"]
        assert filters, url
        assertContains(client.get(url, {search.name: "no-such-thing"}), "Nothing matches")
        for field in filters:
            typed = "2026-01-31" if field.widget_type == "date" else "lab"
            for value, _ in getattr(field.field, "choices", [(typed, "")]):
                assertNotContains(client.get(url, {field.name: value}), 'role="alert"')
        keys = response.context["sorting"].fields
        assert keys, url
        for key in keys:
            assertContains(response, f'href="?sort={key}"')
            assertContains(client.get(url, {"sort": f"-{key}"}), 'aria-sort="descending"', count=1)


def test_the_order_is_kept_with_the_search_and_across_pages(signed_in, administrator):
    names = [f"user-{number:02}" for number in range(PAGE_SIZE + 1)]
    User.objects.bulk_create(User(username=name) for name in names)
    client = signed_in(administrator)
    assertContains(client.get("/users/?q=user&sort=name&page=2"), 'href="?q=user&amp;sort=-name"')
    first, second = (client.get(f"/users/?q=user&sort=-name&page={number}") for number in (1, 2))
    assertContains(first, 'href="?q=user&amp;sort=-name&amp;page=2"')
    assertContains(first, '<input type="hidden" name="sort" value="-name">')
    assert [user.username for page in (first, second) for user in page.context["rows"]] == names[::-1]


def test_an_order_that_no_column_offers_is_ignored(signed_in, administrator, owner):
    for order in ("password", "-password", "-", "\0"):
        assert list(signed_in(administrator).get("/users/", {"sort": order}).context["rows"]) == [administrator, owner]


def test_an_auditor_is_offered_no_control_whatever_their_team_may_do(world):
    team, client = Group.objects.get(name="platform"), world.clients[False]["auditor"]
    models.Cluster.objects.get().administrators.add(team)
    world.people["auditor"].groups.add(team)
    as_administrator = pages(world.clients[False]["administrator"], world.names)
    forms = {resolve(url).view_name for url, response in as_administrator.items() if "form" in response.context}
    their_own = {"account_change_password", "account_logout", "web:token-create", "web:token-revoke"}
    offered = set()
    for url, response in pages(client, world.names).items():
        if resolve(url).view_name in forms:
            continue
        for attribute, target in re.findall(r' (href|action|formaction)="(/(?!static|api)[^"?#]*)', response.text):
            route = resolve(unescape(target)).view_name
            if route not in their_own and (route in forms or attribute != "href"):
                offered.add((url, route))
    assert offered == set()


def test_history_is_paged_without_being_counted(signed_in, administrator):
    models.Event.objects.bulk_create(models.Event(reason="Noted", name=name) for name in "abcde")
    client = signed_in(administrator)

    def shown(page):
        with CaptureQueriesContext(connection) as queries:
            rows = client.get("/events/", {"q": "Noted", "sort": "-about", "limit": 2, "page": page}).context["rows"]
        assert not [query for query in queries if "COUNT(" in query["sql"]]
        return "".join(event.name for event in rows), rows.has_next()

    assert [shown(page) for page in (1, 2, 3)] == [("ed", True), ("cb", True), ("a", False)]
    assert {shown(page) for page in (4, 0, "x", 10**30)} == {("ed", True)}
