"""Single sign-on, through a real provider on loopback."""

import socket
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from django.contrib.auth import get_user
from django.contrib.auth.models import Group, User
from django.test import Client
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from extensions.actions import people
from extensions.models import Event
from extensions.models.base import reads_everything

START = "/accounts/oidc/login/"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:(authlib|oidc_provider_mock)")


class Provider:
    def __init__(self, url):
        self.url = url

    def know(self, subject="42", **claims):
        claims = {"preferred_username": "dev", "groups": ["payments"]} | claims
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def answer(self, client, subject="42", start=START, **tampered):
        """The address that the provider sends this browser back to."""
        url, _, query = client.get(start).url.partition("?")
        params = dict(parse_qsl(query)) | tampered
        return requests.post(url, {"sub": subject}, params=params, allow_redirects=False).headers["Location"]

    def sign_in(self, subject="42", **claims):
        self.know(subject, **claims)
        client = Client(SERVER_NAME="localhost")
        response = client.get(self.answer(client, subject))
        return get_user(client), response


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def provider(issuer, settings, db):
    settings.LEASTWISE_OIDC_ISSUER = issuer
    settings.LEASTWISE_OIDC_CLIENT_ID, settings.LEASTWISE_OIDC_CLIENT_SECRET = "leastwise", "client-secret"
    Group.objects.bulk_create(Group(name=name) for name in ("payments", "search"))
    return Provider(issuer)


def teams(user):
    return sorted(user.groups.values_list("name", flat=True))


def test_a_person_signs_in_with_a_browser(provider, live_server, settings, page):
    settings.LEASTWISE_URL = live_server.url
    provider.know()
    page.route(lambda url: urlsplit(url).hostname != "localhost", lambda route: route.abort())  # the provider's styles
    page.goto(f"{live_server.url}/extensions/?q=a&sort=name")
    page.get_by_role("link", name="Sign in with single sign-on").click()
    page.get_by_placeholder("sub").fill("42")
    page.get_by_role("button", name="Authorize").click()
    expect(page).to_have_url(f"{live_server.url}/extensions/?q=a&sort=name")
    expect(page.get_by_role("link", name="dev", exact=True)).to_be_visible()


def test_teams_follow_groups_at_each_sign_in(provider):
    user, _ = provider.sign_in(groups=["payments", "no-such-team"], email="dev@example.com", given_name="D\0")
    assert (teams(user), user.email, user.has_usable_password()) == (["payments"], "dev@example.com", False)
    assert provider.sign_in(groups="search", preferred_username="renamed")[0] == user
    assert teams(user) == ["search"]
    provider.sign_in(groups=None)
    assert teams(user) == []

    events = Event.objects.filter(kind="User", name="dev").order_by("pk")
    assert [event.reason for event in events] == ["Created", "SignedIn", "Updated", "SignedIn", "Updated", "SignedIn"]
    assert (events[4].actor, events[4].changes) == ("(provider)", {"teams": {"from": ["search"], "to": []}})


def test_with_a_map_only_its_groups_give_teams(provider, settings):
    settings.LEASTWISE_OIDC_TEAMS = [("/eng/search", "search")]
    assert teams(provider.sign_in(groups=["/eng/search", "payments"])[0]) == ["search"]


def test_roles_come_and_go_with_their_groups(provider, settings):
    settings.LEASTWISE_OIDC_ADMINISTRATOR_GROUPS, settings.LEASTWISE_OIDC_AUDITOR_GROUPS = ["ops"], ["audit"]
    for groups, expected in [(["ops"], (True, True, True)), (["audit"], (False, True, True)), ([], (False,) * 3)]:
        user, _ = provider.sign_in(groups=groups)
        assert (user.is_superuser, reads_everything(user), user.is_staff) == expected


def test_a_role_with_no_groups_is_left_to_administrators(provider, administrator):
    people.update_user(administrator, provider.sign_in()[0], is_superuser=True)
    assert provider.sign_in()[0].is_superuser


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"preferred_username": "Administrator"}, "belongs to another account"),
        ({"preferred_username": "two words"}, "cannot be used"),
        ({"preferred_username": None}, "cannot be used"),
        ({"groups": ["strangers"]}, "None of your groups"),
        ({"groups": [{"name": "payments"}]}, "not a list of names"),
    ],
)
def test_a_refused_person_gets_no_account(provider, administrator, claims, reason):
    user, response = provider.sign_in(**claims)
    assert (user.is_anonymous, response.status_code) == (True, 403)
    assert reason in response.text
    assert list(User.objects.all()) == [administrator]
    assert Event.objects.filter(reason="SignInFailed").exists()


def test_an_email_address_opens_no_local_account(provider, administrator):
    people.update_user(administrator, administrator, email="root@example.com")
    user, _ = provider.sign_in(email="root@example.com", email_verified=True)
    assert (user.username, user.is_superuser) == ("dev", False)


def test_another_issuers_subject_is_another_person(provider):
    provider.sign_in()[0].socialaccount_set.update(provider="https://former.example.com")
    assert "belongs to another account" in provider.sign_in()[1].text


def test_a_disabled_user_stays_out(provider, administrator):
    people.update_user(administrator, provider.sign_in()[0], is_active=False)
    user, response = provider.sign_in()
    assert user.is_anonymous
    assert "This account is disabled" in response.text


def test_the_request_has_pkce_and_the_configured_callback(provider, client, settings):
    query = dict(parse_qsl(urlsplit(client.get(f"{START}?scope=more&auth_params=nonce%3D1").url).query))
    assert (query["code_challenge_method"], len(query["code_challenge"])) == ("S256", 43)
    assert query["redirect_uri"] == f"{settings.LEASTWISE_URL}/accounts/oidc/callback/"
    assert set(query["scope"].split()) == {"openid", "profile", "email"}
    assert len(query["nonce"]) > 30


def test_an_answer_works_once_and_only_in_the_browser_that_asked(provider, client):
    provider.know()
    answer = provider.answer(client, start=f"{START}?next=https://elsewhere.example.com/")
    assert "began in another browser" in Client().get(answer).text
    assert client.get(answer).url == "/"
    assert client.get(answer).status_code == 403


def test_a_token_from_another_sign_in_is_refused(provider, client):
    provider.know()
    assert "belongs to another sign-in" in client.get(provider.answer(client, nonce="another")).text
    assert get_user(client).is_anonymous


def test_a_provider_that_is_wrong_or_away_is_reported(provider, client, settings):
    settings.LEASTWISE_OIDC_ISSUER += "/"
    assert "The provider calls itself" in client.get(START).text
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.LEASTWISE_OIDC_ISSUER = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert client.get(START).status_code == 502
    assert client.get("/accounts/login/").status_code == 200
