from datetime import datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from knox.models import AuthToken

from extensions.models import Token
from tests.api.support import Api


def test_a_secret_is_shown_once_and_works_until_it_is_revoked(teammate_api, admin_api):
    response = teammate_api.send("POST", "tokens/", {"name": "ci", "lifetime_days": 7})
    created = response.json()
    secret, path = created.pop("secret"), f"tokens/{created['id']}/"
    assert "no-store" in response["Cache-Control"]
    assert datetime.fromisoformat(created["expires_at"]) - timezone.now() < timedelta(days=7)
    assert teammate_api.get(path) == created
    assert secret not in str([list(AuthToken.objects.values()), admin_api.get("events/"), admin_api.get("tokens/")])

    assert Api(secret).get(path)["last_used_at"]
    teammate_api.call(204, "DELETE", path)
    Api(secret).call(401, "GET", "tokens/")


def test_an_expired_token_says_so(admin_api):
    AuthToken.objects.update(expiry=timezone.now())
    assert "expired" in admin_api.call(401, "GET", "tokens/")["message"]


def test_the_token_of_a_deactivated_person_is_refused(admin_api):
    User.objects.update(is_active=False)
    admin_api.call(401, "GET", "tokens/")


@pytest.mark.parametrize("secret", [" ", "lw_wrong", "two words", "\xff\xfe", "a\0b"])
def test_a_malformed_token_is_refused(db, secret):
    Api(secret).call(401, "GET", "tokens/")


def test_the_last_use_is_written_once_a_minute_at_most(admin_api):
    for age, rewritten in [(timedelta(seconds=1), False), (timedelta(minutes=2), True)]:
        earlier = timezone.now() - age
        Token.objects.update(last_used_at=earlier)
        admin_api.get("clusters/")
        assert (Token.objects.get().last_used_at > earlier) == rewritten


@pytest.mark.parametrize("change", [{"lifetime_days": 0}, {"lifetime_days": 10**15}, {"name": "n" * 101}])
def test_a_bad_request_makes_no_token(admin_api, change):
    assert admin_api.call(400, "POST", "tokens/", {"name": "ci"} | change)["fields"].keys() == change.keys()
    assert AuthToken.objects.count() == 1
