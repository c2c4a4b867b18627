"""Names are planted in one team, and looked for in all that another team can read."""

import html
import itertools
import json
import re
import string
from collections import Counter

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.db import connection, transaction

from extensions.actions.accounts import update_account
from extensions.models import Bundle, Event, ServiceAccount
from tests.access.neighbours import MARK, Neighbours
from tests.access.table import TABLE
from tests.access.world import bearer, session
from tests.events.receiver import Receiver
from tests.events.support import flush

ALIKE = 1  # pages that are followed, of those that differ only in a number or in a query's values


@pytest.fixture(scope="module")
def sink():
    receiver = Receiver()
    yield receiver
    receiver.stop()


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker, kube, sink):
    with django_db_blocker.unblock(), transaction.atomic():
        neighbours = Neighbours(kube, sink.url)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # autovacuum sees no uncommitted row, and has Postgres plan for empty tables
        yield neighbours
        transaction.set_rollback(True)


class Reader:
    """All that one person was shown, by where."""

    def __init__(self, user):
        self.api, self.pages, self.seen = bearer(user), session(user), {}

    def get(self, url):
        is_api = url.startswith("/api/") and url != "/api/v1/docs/"
        if url not in self.seen:
            self.seen[url] = (self.api if is_api else self.pages).get(url).getvalue().decode()
        return self.seen[url]

    def attempt(self, method, url, body):
        with transaction.atomic():
            if url.startswith("/api/"):
                response = self.api.generic(method, url, json.dumps(body), "application/json")
            else:
                response = self.pages.post(url, body, follow=True)
            self.seen[f"{method} {url}"] = response.content.decode()
            transaction.set_rollback(True)
        return response

    def follow_links(self):
        waiting, shapes = [url for url in self.seen if " " not in url], Counter()
        while waiting:
            here = waiting.pop()
            for link in map(html.unescape, re.findall(r'(?:href|hx-get)="([/?][^"#]*)', self.get(here))):
                url = here.partition("?")[0] + link if link.startswith("?") else link
                shape = re.sub(r"/\d+/|op-\w+|sha256:\w+|=[^&]*", "*", url)
                if url not in self.seen and not url.startswith("/static/") and shapes[shape] < ALIKE:
                    shapes[shape] += 1
                    self.get(url)
                    waiting.append(url)

    def leaks(self):
        return {place: found for place, text in self.seen.items() if (found := marks_in(text))}


def marks_in(text):
    return re.findall(rf".{{0,80}}{MARK}.{{0,40}}", text, re.IGNORECASE)[:2]


def sample(rows):
    return list(rows)[:: -(len(rows) // 4 + 1)]


def every_url(world):
    """Each route, for each of our extensions, and for numbers and digests of both teams."""
    values = {name: [value] for name, value in world.names.items()}
    for model in (*apps.get_app_config("extensions").get_models(), User, Group):
        if model._meta.model_name in values:
            values[model._meta.model_name] = sample(model.objects.order_by("pk").values_list("pk", flat=True))
    values["name"] = [operator.name for operator in world.ours.values()]
    values["digest"] = [bundle.digest for bundle in Bundle.objects.filter(teams=world.their_team).order_by("-pk")[:3]]
    paths = [path for path, methods in TABLE.items() if "GET" in methods]
    paths += [path.replace("/revisions/1/", "/revisions/2/") for path in paths if "/revisions/1/" in path]
    paths += ["/api/v1/export/?content=true", "/api/v1/clusters/lab/grants/?partial=true"]
    for path in paths:
        fields = sorted({field for _, field, _, _ in string.Formatter().parse(path) if field})
        yield path.format_map(world.names)
        if path.startswith("/admin/") and not path.endswith(("/change/", ".csv")):
            continue  # these show nothing that the record's own page does not
        for chosen in itertools.product(*(values[field] for field in fields)):
            yield path.format_map(dict(zip(fields, chosen, strict=True)))


def try_changes(reader, operator):
    route, declaration = f"/clusters/lab/extensions/{operator.name}/", operator.extension.declaration()
    changed = declaration | {"config": {"commonLabels": {"tier": "gold"}}}
    document = {"apiVersion": "leastwise.io/v1", "kind": "Extension", "metadata": {"name": operator.name}}
    plans = {"documents": [document | {"spec": changed}], "dry_run": True, "plans": True}
    reader.attempt("POST", f"/api/v1{route}plan/", declaration)
    reader.attempt("POST", "/api/v1/apply/", plans)
    reader.seen[f"POST apply {operator.name}"] = reader.seen.pop("POST /api/v1/apply/")
    reader.attempt("DELETE", f"/api/v1{route}", {})
    reader.attempt("POST", f"{route}uninstall/", {"policy": "keep-data"})


def test_no_page_route_or_export_names_the_other_team(db, world):
    world.approvers.user_set.add(world.people["owner"])  # who then gets what a member gets, and what an approver does
    reader = Reader(world.people["owner"])
    for url in every_url(world):
        reader.get(url)
    for operator in world.ours.values():
        try_changes(reader, operator)
        reader.get(f"/admin/extensions/accountreview/secrets/?cluster=lab&namespace={operator.namespace}")
    reader.follow_links()

    assert "belongs to another team" in reader.seen[f"/clusters/lab/extensions/{world.ours['conflict'].name}/"]
    assert "NeededByOthers" in reader.seen["/api/v1/events/csv/"]
    assert reader.leaks() == {}, json.dumps(reader.leaks(), indent=1)


def test_an_account_that_is_bound_to_namespaces_shows_no_others(db, world):
    for account in ServiceAccount.objects.filter(teams=world.team):
        update_account(world.administrator, account, namespaces=world.cluster.namespaces.filter(name=account.namespace))
    world.theirs.add_namespace(f"{MARK}-unused")
    reader = Reader(world.people["owner"])
    for url in ("/namespaces/", "/clusters/lab/", "/install/", "/install/shop/demo/", "/api/v1/export/"):
        reader.get(url)
    assert reader.leaks() == {}


def test_an_unbound_account_is_offered_the_namespaces_that_no_other_team_has(db, world):
    free = world.theirs.add_namespace("unused")
    listed = Reader(world.people["owner"]).get("/api/v1/clusters/lab/namespaces/")
    assert free in listed
    assert world.ours["flatmate"].namespace in listed


def test_no_event_names_the_other_team(db, world, sink, kube):
    for _ in range(10):
        flush()
    sent = "\n".join(body.decode() for _, body in sink.requests)
    written = json.dumps(kube.list("v1", "Event", world.ours["schema"].namespace))
    stored = json.dumps(list(Event.objects.visible_to(world.people["owner"]).values()), default=str)
    for text in (sent, written, stored):
        assert "UnsafeCRDChange" in text
        assert marks_in(text) == []


@pytest.mark.parametrize("case", ["conflict", "schema", "removal"])
def test_the_clusters_events_give_administrators_the_names(db, world, case):
    events = Event.objects.visible_to(world.administrator).filter(kind="Cluster", message__contains=MARK)
    told = [event.message for event in events.filter(message__startswith=world.ours[case].name).order_by("pk")]
    assert told
    assert all(earlier != later for earlier, later in itertools.pairwise(told))


@pytest.mark.parametrize(
    ("case", "part"), [("conflict", "adoption"), ("leftover", "adoption"), ("dependency", "removal")]
)
def test_a_plan_gives_administrators_the_names(db, world, case, part):
    assert MARK in Reader(world.administrator).get(f"/api/v1/clusters/lab/extensions/{world.ours[case].name}/{part}/")


def test_a_forced_removal_does_not_tell_who_needed_it(db, world):
    world.ours["dependency"].remove(force=True)
    waived = Event.objects.filter(reason="Waived")
    assert [marks_in(event.message) for event in waived.visible_to(world.people["owner"])] == [[]]
    assert waived.filter(message__contains=MARK).exists()


def test_an_extension_that_all_of_the_accounts_teams_may_see_is_named(db, world):
    for account in ServiceAccount.objects.filter(teams=world.their_team):
        update_account(world.administrator, account, approvers=[world.team, world.approvers])
    assert f"belongs to the extension {MARK}-" in world.ours["conflict"].run_pass().message
