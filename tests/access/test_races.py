"""Requests that cross, each in a thread and a database session of its own."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from allauth.account.adapter import get_adapter
from django.contrib.auth.models import Group, User
from django.db import DatabaseError, connection, connections, transaction
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from extensions.actions import people
from extensions.actions.accounts import delete_account, delete_namespace, update_account
from extensions.actions.clusters import register_cluster
from extensions.actions.errors import GONE, refusal_for
from extensions.actions.records import lock, save_checked
from extensions.jobs.wake import survey_soon
from extensions.models import Cluster, Event, Extension, ServiceAccount, Survey, TargetNamespace
from extensions.reviews.surveys import survey_account
from tests.access.world import REGISTRY, SINK_URL
from tests.api.support import Api
from tests.gitops.support import document
from tests.support import until
from tests.support.forms import form_data

pytestmark = pytest.mark.django_db(transaction=True)

ACCOUNTS = "clusters/lab/service-accounts/"


def in_own_session(request):
    try:
        return request()
    finally:
        connections.close_all()


def at_once(*requests):
    start = Barrier(len(requests))

    def send(request):
        start.wait()
        return in_own_session(request).status_code

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


def is_anyone_waiting():
    with connection.cursor() as cursor:
        cursor.execute("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        return cursor.fetchone()[0]


def overtaken(request, by, then=lambda: None):
    """The response to a request that begins before the change `by` is committed, and ends after it."""
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            by()
            connection.check_constraints()  # takes the locks that the commit would
            answer = pool.submit(in_own_session, request)
            until(lambda: answer.done() or is_anyone_waiting(), "the request to wait", pause=0.01)
            then()
        return answer.result()


@pytest.fixture
def ask(administrator):
    """A request to send later. Each has a client of its own, since threads cannot share one."""
    return lambda *request: partial(Api.of(administrator).send, *request)


@pytest.fixture
def browser_of(administrator):
    def signed_in():
        client = Client()
        client.force_login(administrator)
        return client

    return signed_in


def test_any_two_writes_to_one_record_end_as_if_one_came_first(ask, cluster):
    kinds = {
        "teams/": ({"name": "it"}, "it/", {"auditor": True}),
        "users/": ({"username": "it"}, "it/", {"password": "a long enough password"}),
        "sinks/": ({"name": "it", "url": SINK_URL}, "it/", {"kinds": ["Team"]}),
        "catalogs/": ({"name": "it", "image": f"{REGISTRY}/it:1"}, "it/", {"priority": 1}),
        "registry-credentials/": ({"name": "it", "plain_http": [REGISTRY]}, "it/", {"plain_http": ["127.0.0.1:2"]}),
        "clusters/lab/namespaces/": ({"name": "it"}, "it/", None),
        ACCOUNTS: ({"namespace": "it", "name": "it"}, "it/it/", {"trusts_teams": True}),
    }
    for path, (body, name, patch) in kinds.items():
        Event.objects.all().delete()
        created, *refused = sorted(at_once(*(ask("POST", path, body) for _ in range(3))))
        assert created == 201, path
        assert set(refused) <= {400, 409}, path

        changes = [ask("PATCH", path + name, patch) for _ in range(2)] if patch else []
        first, second, *changed = at_once(ask("DELETE", path + name), ask("DELETE", path + name), *changes)
        assert sorted((first, second)) == [204, 404], path
        assert set(changed) <= {200, 404}, path
        assert ask("GET", path + name)().status_code == 404
        story = Event.objects.exclude(kind="Token").order_by("pk").values_list("reason", flat=True)
        assert [reason for reason in story if reason != "Updated"] == ["Created", "Deleted"], path


def test_of_names_that_read_alike_only_one_gets_in(ask):
    for path, field in (("users/", "username"), ("teams/", "name")):
        statuses = at_once(*(ask("POST", path, {field: name}) for name in ("dana", "Dana", "DANA", "dAna")))
        assert sorted(statuses) == [201, 400, 400, 400]


def test_whatever_is_created_for_a_team_that_is_being_deleted_is_refused(ask, administrator, operator, owner):
    account = f"{ACCOUNTS}{operator.account}/"
    for request in (
        ask("POST", "sinks/", {"name": "it", "url": SINK_URL, "team": "going"}),
        ask("POST", "registry-credentials/", {"name": "it", "plain_http": [REGISTRY], "team": "going"}),
        ask("PATCH", account, {"approvers": ["going"]}),
        ask("PATCH", "clusters/lab/", {"administrators": ["going"]}),
        ask("PATCH", "users/owner/", {"teams": ["going"]}),
        ask("POST", "apply/", {"documents": [document("User", "new", {"teams": ["going"]})]}),
    ):
        team = people.create_team(administrator, "going")
        response = overtaken(request, by=partial(people.delete_team, administrator, team))
        assert response.status_code == (400 if "apply/" in request.args else 409), request.args
    assert [team.name for team in owner.groups.all()] == ["platform"]


def test_an_account_never_loses_its_last_namespace_and_with_it_its_bounds(ask, administrator, operator):
    namespace = TargetNamespace.objects.get(name=operator.add_namespace("only"))
    confine = partial(update_account, administrator, operator.account, namespaces=[namespace])
    assert overtaken(ask("DELETE", "clusters/lab/namespaces/only/"), by=confine).status_code == 409
    assert list(operator.account.namespaces.all()) == [namespace]


def test_an_extension_and_what_it_needs_cannot_pass_each_other(ask, administrator, operator):
    url, digest = f"clusters/lab/extensions/{operator.name}/", operator.upload(operator.files())
    for needed in (f"{ACCOUNTS}{operator.account}/", f"clusters/lab/namespaces/{operator.name}/", "clusters/lab/"):
        assert overtaken(ask("DELETE", needed), by=operator.declare).status_code == 409
        Extension.objects.all().delete()
    files = operator.files()
    assert overtaken(ask("DELETE", f"bundles/{digest}/"), by=partial(operator.declare, files=files)).status_code == 409

    watched = TargetNamespace.objects.get(name=operator.add_namespace("watched"))
    watch = ask("PATCH", url, {"watch_namespaces": ["watched"]})
    assert overtaken(watch, by=partial(delete_namespace, administrator, watched)).status_code == 400
    assert operator.extension.watch_namespaces == []


def test_a_new_extension_does_not_slip_under_a_floor_that_is_being_raised(ask, operator):
    raise_floor = ask("PATCH", f"{ACCOUNTS}{operator.account}/", {"approval_floor": "always"})
    assert overtaken(raise_floor, by=operator.declare).status_code == 200
    assert operator.extension.approval == "always"


def test_one_cluster_is_not_registered_under_two_names(ask, administrator, kube):
    twin = ask("POST", "clusters/", {"name": "twin", "kubeconfig": kube.kubeconfig()})
    first = partial(register_cluster, administrator, name="lab", kubeconfig=kube.kubeconfig())
    assert overtaken(twin, by=first).status_code == 400
    assert Cluster.objects.get().name == "lab"


def test_two_administrators_cannot_remove_each_other(ask, administrator):
    other = User.objects.create_superuser("other")
    step_down = partial(people.update_user, administrator, administrator, is_superuser=False)
    assert overtaken(ask("DELETE", "users/other/"), by=step_down).status_code == 409
    assert User.objects.get(is_superuser=True) == other


def test_two_pipelines_may_apply_the_same_new_files(ask, cluster):
    documents = [
        document("Team", "ops"),
        document("User", "dev", {"teams": ["ops"]}),
        document("TargetNamespace", "ops"),
    ]
    assert at_once(*(ask("POST", "apply/", {"documents": documents}) for _ in range(3))) == [200] * 3
    assert Event.objects.filter(reason="Created", name__in=("ops", "dev")).count() == len(documents)


def test_an_apply_whose_record_vanishes_applies_nothing(ask, administrator, operator):
    account = document("ServiceAccount", "installer", {"trusts_teams": True}, namespace=operator.namespace)
    apply = ask("POST", "apply/", {"documents": [document("Team", "new"), account]})
    assert overtaken(apply, by=partial(delete_account, administrator, operator.account)).status_code == 409
    assert not Group.objects.filter(name="new").exists()


def test_a_deadlock_is_a_conflict(ask, operator):
    def wait_for_the_request():
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL deadlock_timeout = '1min'")  # so that the request is the one to give way
        lock(operator.cluster)

    hold_account = ServiceAccount.objects.select_for_update().get
    patch = ask("PATCH", f"{ACCOUNTS}{operator.account}/", {"trusts_teams": True})
    response = overtaken(patch, by=hold_account, then=wait_for_the_request)
    assert (response.status_code, "Try again" in response.json()["message"]) == (409, True)


def test_of_two_forms_saved_at_once_the_later_is_stale(browser_of, administrator, owner):
    for url in (f"/users/{owner.pk}/edit/", f"/admin/auth/user/{owner.pk}/change/"):
        people.update_user(administrator, owner, is_active=True)
        client = browser_of()
        save = partial(client.post, url, form_data(client.get(url)))
        response = overtaken(save, by=partial(people.update_user, administrator, owner, is_active=False))
        assertContains(response, "has changed since you opened")
        assert not User.objects.get(pk=owner.pk).is_active


def test_a_form_brings_back_no_user_who_is_being_deleted(browser_of, administrator):
    typed = dict.fromkeys(("password", "again", "password1", "password2"), "a long enough password") | {"post": "yes"}
    dashboard = (f"/users/{{}}/{page}/" for page in ("edit", "password", "delete"))
    admin = (f"/admin/auth/user/{{}}/{page}/" for page in ("change", "password", "delete"))
    for url in itertools.chain(dashboard, admin):
        user = people.create_user(administrator, "going")
        save = partial(browser_of().post, url.format(user.pk), typed)
        assert overtaken(save, by=partial(people.delete_user, administrator, user)).status_code == 404, url
        assert not User.objects.filter(username="going").exists()


def test_a_form_that_names_a_team_which_is_being_deleted_reports_no_success(browser_of, administrator, operator):
    team, client = people.create_team(administrator, "going"), browser_of()
    save = partial(client.post, f"/clusters/lab/service-accounts/{operator.account.pk}/edit/")
    typed = {"teams": team.pk, "packages": "typed", "approval_floor": "always"}
    response = overtaken(partial(save, typed), by=partial(people.delete_team, administrator, team))
    assertContains(response, "A related record was deleted")
    assertContains(response, 'value="typed"')
    assertNotContains(response, "was saved")


def test_a_button_that_loses_a_race_gets_a_page_that_says_so(browser_of, administrator, operator):
    press = partial(browser_of().post, f"/clusters/lab/extensions/{operator.declare().name}/pause/")

    def wait_for_the_request():
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL deadlock_timeout = '1min'")
        lock(operator.extension)

    hold_account = ServiceAccount.objects.select_for_update().get
    response = overtaken(press, by=hold_account, then=wait_for_the_request)
    assertContains(response, "Try again", status_code=response.status_code)
    assert not operator.extension.paused_by


def test_an_account_is_deleted_while_its_survey_is_stored(administrator, operator):
    survey_soon(account := operator.account)
    overtaken(
        partial(survey_account, account.pk),
        by=partial(lock, account, to_delete=True),
        then=partial(delete_account, administrator, account),
    )
    assert not ServiceAccount.objects.exists()
    assert not Survey.objects.exists()


def test_a_save_of_what_was_read_earlier_undoes_no_deletion_and_no_disabling(administrator, owner, operator):
    people.update_user(administrator, owner, is_active=False)
    get_adapter().set_password(owner, "a long enough password")
    assert not User.objects.get(pk=owner.pk).is_active

    delete_account(administrator, ServiceAccount.objects.get())
    with pytest.raises(DatabaseError) as failure:
        save_checked(operator.account)
    assert str(refusal_for(failure.value)) == GONE
