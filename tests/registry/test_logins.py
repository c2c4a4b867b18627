import base64
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from extensions.ingest.images import pull_bundle
from extensions.registry.access import IDENTITY_TOKEN, RegistryAccess, RegistryLogin, read_docker_config
from extensions.registry.images import RegistryError

SCOPE = "repository:team/bundle:pull,push registry:catalog:* a=b&c+d"


def as_owner(reference, username="owner", **options):
    return RegistryAccess({reference.partition("/")[0]: RegistryLogin(username, "hunter2")}, **options)


def bearer(realm):
    challenge = {"WWW-Authenticate": f'Basic realm="x", Bearer realm="{realm}",service=store,scope="{SCOPE}"'}
    return lambda request: None if request.headers["Authorization"] == "Bearer granted" else (401, challenge)


@pytest.fixture
def tokens(serve):
    """A token service's host, and the requests that it got."""
    seen = []

    def respond(request):
        seen.append(request)
        request.answer(200, body=json.dumps({"access_token" if request.body else "token": "granted"}).encode())

    return serve(respond), seen


def test_a_private_registry_needs_the_right_password(private_registry, files):
    image = private_registry.push("private", files)
    assert pull_bundle(image, RegistryAccess(read_docker_config(private_registry.docker_config)))[0] == files
    with pytest.raises(RegistryError, match="asks for a login"):
        pull_bundle(image, RegistryAccess())
    with pytest.raises(RegistryError, match="refused the login") as caught:
        pull_bundle(image, as_owner(image))
    assert "hunter2" not in str(caught.value)


KEY_FILE = json.dumps({"type": "service_account", "private_key": "hunter2\n" * 20}, indent="\t") + "\r\n"
KEY_LOGIN = f"_json_key:{KEY_FILE}".encode()


@pytest.mark.parametrize(
    "entry", [{"username": "_json_key", "password": KEY_FILE}, {"auth": base64.encodebytes(KEY_LOGIN).decode()}]
)
def test_a_password_of_several_lines_arrives_whole_at_a_host_that_a_wildcard_matches(front, tokens, files, entry):
    host, seen = tokens
    image = front(bearer(f"http://{host}/token"))
    config = json.dumps({"auths": {image.partition("/")[0].replace("127.0.0.1", "127.0.0.*"): entry}})
    assert pull_bundle(image, RegistryAccess(read_docker_config(config)))[0] == files
    assert [request.headers["Authorization"] for request in seen] == [f"Basic {base64.b64encode(KEY_LOGIN).decode()}"]


@pytest.mark.parametrize("sent", [None, "Basic b3duZXI6aHVudGVyMg=="])
def test_a_bearer_challenge_has_its_scope_passed_unchanged(front, tokens, files, sent):
    host, seen = tokens
    image = front(bearer(f"http://{host}/token?tenant=a"))
    assert pull_bundle(image, as_owner(image) if sent else RegistryAccess())[0] == files
    [request] = seen
    assert parse_qs(urlsplit(request.path).query) == {"tenant": ["a"], "service": ["store"], "scope": [SCOPE]}
    assert request.headers["Authorization"] == sent


def test_an_identity_token_is_exchanged_in_the_body(front, tokens, files):
    host, seen = tokens
    image = front(bearer(f"http://{host}/token"))
    assert pull_bundle(image, as_owner(image, IDENTITY_TOKEN))[0] == files
    assert parse_qs(seen[0].body.decode())["refresh_token"] == ["hunter2"]


def test_a_login_never_goes_to_a_plain_http_realm_elsewhere(front, tokens):
    host, seen = tokens
    image = front(bearer(f"http://{host.replace('127.0.0.1', 'tokens.test')}/token"))
    with pytest.raises(RegistryError, match="would expose it"):
        pull_bundle(image, as_owner(image, plain_http=frozenset({"tokens.test"})))
    assert not seen


def redirect_blobs(host):
    def fault(request):
        if not request.headers["Authorization"]:
            return 401, {"WWW-Authenticate": "Basic"}
        return (307, {"Location": f"http://{host}{request.path}"}) if "/blobs/" in request.path else None

    return fault


def test_no_authorization_follows_a_blob_to_a_second_origin(front, files):
    sent = []
    storage = front(lambda request: sent.append(request.headers["Authorization"]))
    image = front(redirect_blobs(storage.partition("/")[0]))
    assert pull_bundle(image, as_owner(image))[0] == files
    assert sent == [None]


def test_a_second_origin_cannot_ask_for_the_login(front, tokens):
    host, seen = tokens
    image = front(redirect_blobs(front(bearer(f"http://{host}/token")).partition("/")[0]))
    with pytest.raises(RegistryError, match="refused"):
        pull_bundle(image, as_owner(image))
    assert not seen
