"""What someone has lost stays lost."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.test import Client

from extensions.actions import people
from extensions.actions.gitops.applying import apply_documents
from extensions.actions.gitops.kinds import export_documents
from extensions.actions.identities import Identity, admit
from extensions.models import Event, Token
from tests.api.support import Api
from tests.support.forms import form_data


def session_of(user):
    client = Client()
    client.force_login(user)
    return client


def enters_admin(user):
    return session_of(user).get("/admin/").status_code == 200


def save_form(actor, url, values):
    client, ticks = session_of(actor), {name: ["on"] if value else [] for name, value in values.items()}
    assert client.post(url, form_data(client.get(url)) | ticks).status_code == 302


def by_rest(actor, user, **values):
    Api.of(actor).call(200, "PATCH", f"users/{user}/", values)


def by_dashboard(actor, user, **values):
    save_form(actor, f"/users/{user.pk}/edit/", values)


def by_admin(actor, user, **values):
    save_form(
        actor, f"/admin/auth/user/{user.pk}/change/", {name.replace("teams", "groups"): values[name] for name in values}
    )


def by_gitops(actor, user, **values):
    """An export is edited, and applied as often as a pipeline would."""
    documents = list(export_documents(actor))
    next(it for it in documents if (it["kind"], it["metadata"]["name"]) == ("User", user.username))["spec"] |= values
    results = [apply_documents(actor, [("export", it) for it in documents]) for _ in range(2)]
    assert {result["outcome"] for result in results[1]} == {"unchanged"}


every_way = pytest.mark.parametrize("change", [by_rest, by_dashboard, by_admin, by_gitops])


@pytest.fixture
def auditors(administrator, owner):
    team = people.create_team(administrator, "auditors", auditor=True)
    people.set_members(administrator, team, [owner])
    assert enters_admin(owner)
    return team


@every_way
def test_enabling_a_user_again_brings_back_no_session_and_no_token(administrator, owner, teammate, change):
    session, api = session_of(owner), Api.of(owner)
    bystander, bystanders_api = session_of(teammate), Api.of(teammate)

    change(administrator, owner, is_active=False)
    assert not Token.objects.filter(key__user=owner).exists()
    assert Event.objects.get(kind="Token", reason="Deleted").actor == "administrator"
    change(administrator, owner, is_active=True)

    assert (session.get("/").status_code, api.send("GET", "users/").status_code) == (302, 401)
    assert (bystander.get("/").status_code, bystanders_api.send("GET", "users/").status_code) == (200, 200)
    assert session_of(owner).get("/").status_code == 200


@every_way
def test_nor_does_it_for_someone_who_was_disabled_with_both_left_in_place(administrator, owner, change):
    session, api = session_of(owner), Api.of(owner)
    User.objects.filter(pk=owner.pk).update(is_active=False)

    change(administrator, owner, is_active=True)

    assert (session.get("/").status_code, api.send("GET", "users/").status_code) == (302, 401)


@every_way
@pytest.mark.parametrize("role", ["auditor", "is_superuser"])
def test_the_admin_goes_with_a_role(administrator, owner, change, role):
    change(administrator, owner, **{role: True})
    assert enters_admin(owner)
    change(administrator, owner, **{role: False})
    assert not enters_admin(owner)


@every_way
def test_the_admin_goes_with_the_team_that_gave_the_role(administrator, owner, auditors, change):
    change(administrator, owner, teams=[])
    assert not enters_admin(owner)


@pytest.mark.parametrize(
    "end",
    [
        people.delete_team,
        lambda actor, team: people.update_team(actor, team, auditor=False),
        lambda actor, team: people.set_members(actor, team, []),
    ],
)
def test_a_change_to_a_team_takes_the_admin_from_those_with_no_other_role(administrator, owner, auditor, auditors, end):
    people.set_members(administrator, auditors, [owner, auditor])
    people.update_user(administrator, owner, is_active=False)

    end(administrator, auditors)

    people.update_user(administrator, owner, is_active=True)
    assert (enters_admin(owner), enters_admin(auditor)) == (False, True)


def test_the_admin_goes_with_a_team_that_the_provider_gave(administrator, auditors):
    def sign_in(*groups):
        return admit(Identity("https://id.example.com", "42", "dev", {}, frozenset(groups)))

    assert enters_admin(sign_in("auditors"))
    assert not enters_admin(sign_in("platform"))
    sign_in("auditors")
    people.update_team(administrator, auditors, auditor=False)
    assert not enters_admin(sign_in("auditors"))


def test_staff_that_was_asked_for_stays(administrator, owner, team):
    by_rest(administrator, owner, is_staff=True)
    by_dashboard(administrator, owner, teams=[])
    assert enters_admin(owner)


def test_a_file_that_keeps_a_former_auditor_as_staff_is_warned_of(administrator, auditor):
    document = {"apiVersion": "leastwise.io/v1", "kind": "User", "metadata": {"name": "auditor"}}
    [result] = apply_documents(administrator, [("old export", document | {"spec": {"is_staff": True}})])
    assert "may still enter the admin" in result["warnings"][0]


def test_the_migration_finds_those_whom_a_former_role_left_as_staff(administrator):
    def end_role_and_keep_staff(user, **values):
        people.update_user(administrator, user, is_staff=True, **values)

    names = ("auditor", "member", "of-renamed", "of-deleted", "still", "asked", "asked-later")
    users = {name: people.create_user(administrator, name) for name in names}
    users["first"] = User.objects.create_superuser("first")
    for name in ("auditor", "still", "asked-later"):
        people.update_user(administrator, users[name], auditor=True)
    for name in ("member", "of-renamed", "of-deleted"):
        people.set_members(administrator, people.create_team(administrator, name, auditor=True), [users[name]])
    end_role_and_keep_staff(users["first"], is_superuser=False)
    end_role_and_keep_staff(users["auditor"], auditor=False)
    end_role_and_keep_staff(users["member"], teams=[])
    people.update_team(administrator, Group.objects.get(name="of-renamed"), name="renamed")
    end_role_and_keep_staff(users["of-renamed"], teams=[])
    Group.objects.filter(name="of-deleted").delete()
    people.update_user(administrator, users["asked-later"], auditor=False)
    for name in ("asked", "asked-later"):
        people.update_user(
            administrator, users[name], is_staff=True, teams=[Group.objects.get_or_create(name="any")[0]]
        )

    import_module("extensions.migrations.0006_former_overseers").withdraw_staff(apps, None)

    staff = User.objects.filter(is_staff=True).values_list("username", flat=True)
    assert set(staff) == {"administrator", "still", "asked", "asked-later"}
