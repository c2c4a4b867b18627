import json

import pytest

from extensions.models import RegistryCredential
from tests.api.support import stored

HOST = "127.0.0.1:1"
CREDENTIAL = "registry-credentials/private/"


def docker_config(password):
    return json.dumps({"auths": {HOST: {"username": "robot", "password": password}}})


def test_a_docker_config_goes_in_and_only_its_hosts_come_out(teammate_api, admin_api):
    body = {"name": "private", "team": "platform", "docker_config": docker_config("hunter2")}
    created = teammate_api.call(201, "POST", "registry-credentials/", body)
    assert (created["team"], created["hosts"]) == ("platform", [HOST])

    patched = teammate_api.call(200, "PATCH", CREDENTIAL, {"plain_http": [HOST]})
    assert patched == created | {"plain_http": [HOST]}
    assert "hunter2" in RegistryCredential.objects.get().docker_config()
    teammate_api.call(200, "PATCH", CREDENTIAL, {"docker_config": docker_config("hunter3")})
    assert "hunter3" in RegistryCredential.objects.get().docker_config()
    assert "hunter" not in str([created, admin_api.get(CREDENTIAL), admin_api.rows("events/"), stored()])

    teammate_api.call(204, "DELETE", CREDENTIAL)
    assert teammate_api.rows("registry-credentials/") == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("docker_config", '{"auths": "hunter2'),
        ("docker_config", {"auths": "hunter2"}),
        ("authority", "hunter2"),
        ("mirrors", ["hunter2"]),
        ("plain_http", HOST),
        ("team", "unknown"),
    ],
)
def test_a_bad_credential_names_the_field_and_is_not_quoted(admin_api, field, value):
    error = admin_api.call(400, "POST", "registry-credentials/", {"name": "private", field: value})
    assert field in error["fields"]
    assert "hunter2" not in str(error)
    assert not RegistryCredential.objects.exists()
