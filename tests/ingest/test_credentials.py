import json

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from extensions.actions.registries import create_credential, delete_credential, update_credential
from extensions.models import Event, RegistryCredential


def config(password):
    return json.dumps({"auths": {"registry.example": {"username": "puller", "password": password}}})


def test_a_password_is_in_no_column_and_no_event(owner, team):
    credential = create_credential(owner, name="ours", team=team, docker_config=config("first-password"))
    update_credential(owner, credential, docker_config=config("second-password"))
    credential = update_credential(owner, credential, mirrors={"quay.example": "registry.example/quay"})
    assert (credential.hosts, credential.docker_config()) == (["registry.example"], config("second-password"))
    assert "-password" not in str([*RegistryCredential.objects.values(), *Event.objects.values()])
    assert Event.objects.visible_to(owner).filter(kind="RegistryCredential").count() == 3


def test_a_credential_is_its_teams_alone(owner, outsider, auditor, team):
    credential = create_credential(owner, name="ours", team=team, docker_config=config("password"))
    assert RegistryCredential.objects.visible_to(auditor).exists()
    assert not RegistryCredential.objects.visible_to(outsider).exists()
    for action in (update_credential, delete_credential):
        with pytest.raises(PermissionDenied):
            action(outsider, credential)
    with pytest.raises(PermissionDenied):
        create_credential(owner, name="everyones", docker_config=config("password"))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("docker_config", "{"),
        ("docker_config", "{}"),
        ("authority", "not a certificate"),
        ("authority", "née"),
        ("mirrors", ["registry.example"]),
        ("mirrors", {"registry.example": "https://user:password@mirror.example"}),
        ("plain_http", "registry.example"),
        ("plain_http", ["registry.example/path"]),
        ("plain_http", [5]),
    ],
)
def test_a_bad_setting_is_refused_by_name(administrator, field, value):
    with pytest.raises(ValidationError) as refusal:
        create_credential(administrator, name="bad", **{field: value})
    assert list(refusal.value.message_dict) == [field]
