import io

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import Group, User
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.test import Client
from pytest_django.asserts import assertContains

from controlplane.doctor.checks import examine
from controlplane.roles.administrator import create_first_administrator
from extensions.actions import people
from extensions.actions.identities import Identity, NotAdmitted, admit
from extensions.models import Event
from tests.api.support import Api
from tests.gitops.support import document

PASSWORD = "a long enough password"
FULL_WIDTH = "\N{FULLWIDTH LATIN SMALL LETTER D}ana"
ALIKE = [
    ("dana", "dana"),
    ("dana", "Dana"),
    ("dana", FULL_WIDTH),
    (FULL_WIDTH, "DANA"),
    ("émile", "Émile"),
    ("strauß", "STRAUSS"),
    ("ian", "\N{LATIN SMALL LETTER DOTLESS I}an"),
    ("fiona", "\N{LATIN SMALL LIGATURE FI}ona"),
]


@pytest.fixture
def namesakes(db):
    cache.clear()  # of failed sign-ins
    yield [User.objects.create_user(name, password=f"{PASSWORD} of {name}") for name in ("dana", "Dana")]
    cache.clear()


def sign_in(username, password):
    client = Client()
    client.post("/accounts/login/", {"login": username, "password": password})
    return get_user(client).get_username()


@pytest.mark.parametrize(("taken", "wanted"), ALIKE)
def test_no_way_in_accepts_a_name_that_reads_like_another(client, administrator, taken, wanted):
    User.objects.create(username=taken)
    Group.objects.create(name=taken)
    api, other = Api.of(administrator), Group.objects.create(name="other")
    client.force_login(administrator)

    assert taken in api.call(400, "POST", "users/", {"username": wanted})["fields"]["username"][0]
    assert taken in api.call(400, "POST", "teams/", {"name": wanted})["fields"]["name"][0]
    api.call(400, "PATCH", "teams/other/", {"name": wanted})
    typed = dict.fromkeys(("password", "again", "password1", "password2"), PASSWORD) | {
        "username": wanted,
        "name": wanted,
    }
    renames = (f"/teams/{other.pk}/edit/", f"/admin/auth/group/{other.pk}/change/")
    for url in ("/add-user/", "/add-team/", "/admin/auth/user/add/", "/admin/auth/group/add/", *renames):
        response = client.post(url, typed)
        assertContains(response, "already exists")
        assertContains(response, f'value="{wanted}"')
    for kind in ("User", "Team") if wanted != taken else ():
        refusal = api.call(400, "POST", "apply/", {"documents": [document(kind, wanted)]})
        assert "already exists" in refusal["message"]
    with pytest.raises(NotAdmitted, match="belongs to another account"):
        admit(Identity("https://id.example.com", "42", wanted, {}, frozenset({"other"})))
    with pytest.raises(CommandError, match="already exists"):
        call_command("createsuperuser", username=wanted, email="", interactive=False, stdout=io.StringIO())
    administrator.delete()
    with pytest.raises(ValidationError, match="already exists"):
        create_first_administrator(wanted, PASSWORD)

    assert (User.objects.count(), Group.objects.count()) == (1, 2)


@pytest.mark.parametrize("wanted", ["Data  Platform", "data\N{NO-BREAK SPACE}platform", "data plat\N{SOFT HYPHEN}form"])
def test_spaces_and_invisible_marks_set_no_team_apart(administrator, wanted):
    people.create_team(administrator, "data platform")
    with pytest.raises(ValidationError, match="already exists"):
        people.create_team(administrator, wanted)


def test_an_accent_sets_a_name_apart_and_a_team_may_change_its_own_case(administrator, team):
    assert [people.create_user(administrator, name).username for name in ("rene", "rené")] == ["rene", "rené"]
    assert people.update_team(administrator, team, name="Platform").name == "Platform"


def test_stored_namesakes_each_sign_in_by_their_exact_name(namesakes):
    assert sign_in("dana", f"{PASSWORD} of dana") == "dana"
    assert sign_in("Dana", f"{PASSWORD} of Dana") == "Dana"
    assert not sign_in("DANA", f"{PASSWORD} of dana")
    assert not sign_in("Dana", f"{PASSWORD} of dana")
    assert Event.objects.filter(reason="SignInFailed").first().name == "Dana"

    User.objects.filter(username="Dana").update(is_active=False)
    assert not sign_in("Dana", f"{PASSWORD} of Dana")
    namesakes[1].delete()
    assert sign_in("DANA", f"{PASSWORD} of dana") == "dana"


def test_stored_namesakes_can_be_changed_and_the_doctor_names_them(administrator, namesakes):
    wide, api = User.objects.create(username=FULL_WIDTH), Api.of(administrator)
    Group.objects.bulk_create([Group(name="ops"), Group(name="Ops")])

    def warnings():
        return {found.subject: " ".join(found) for found in examine() if found.subject in ("users", "teams")}

    assert f"'Dana', 'dana', '{FULL_WIDTH}'" in warnings()["users"]
    assert "'Ops', 'ops'" in warnings()["teams"]
    assert people.update_user(administrator, wide, first_name="Dana").username == FULL_WIDTH
    api.call(200, "PATCH", "users/Dana/", {"is_active": False})
    api.call(200, "PATCH", "teams/Ops/", {"name": "Ops", "auditor": True})
    api.call(200, "PATCH", "teams/Ops/", {"name": "operations"})
    assert warnings().keys() == {"users"}
