import json

from pytest_django.asserts import assertContains, assertNotContains

from extensions.models import ServiceAccount
from tests.api.support import Api
from tests.gitops.conftest import leastwise  # noqa: F401
from tests.gitops.support import document, text
from tests.support.bundles import workload


def test_rest_checks_keys_when_they_are_declared(operator, administrator, signer):
    api, path = Api.of(administrator), f"clusters/lab/service-accounts/{operator.account}/"
    refusal = api.call(400, "PATCH", path, {"signing_keys": [signer.key, "cosign.pub"]})
    assert refusal["fields"]["signing_keys"][0].startswith("Key 2 is not one public key")
    assert api.call(200, "PATCH", path, {"signing_keys": [signer.key] * 2})["signing_keys"] == [signer.key]


def test_the_form_takes_several_keys_and_sends_no_private_one_back(operator, administrator, client, signer, stranger):
    client.force_login(administrator)
    page = f"/clusters/lab/service-accounts/{operator.account.pk}/"
    private = (signer.folder / "cosign.key").read_text()
    refused = client.post(f"{page}edit/", {"approval_floor": "never", "signing_keys": private})
    assert "Key 1 is a private key" in refused.content.decode()
    assert private.splitlines()[1] not in refused.content.decode()

    operator.ship(workload())
    settings = f"/clusters/lab/extensions/{operator.name}/settings/"
    assertNotContains(client.get(settings), "Signatures")
    typed = {"approval_floor": "never", "signing_keys": (signer.key + stranger.key).replace("\n", "\r\n")}
    assert client.post(f"{page}edit/", typed).status_code == 302
    account = ServiceAccount.objects.get()
    assert account.signing_keys == [signer.key, stranger.key]
    assertContains(client.get(f"{page}edit/"), signer.key + stranger.key)
    assertContains(client.get(page), account.public_keys[1].fingerprint)
    assertContains(client.get(settings), "Not verified")


def test_keys_are_applied_once_and_exported(leastwise, operator, administrator, signer):  # noqa: F811
    spec = {"signing_keys": [signer.key.strip()]}
    declared = text(document("ServiceAccount", "installer", spec, namespace=operator.namespace))
    assert "1 updated" in leastwise(administrator, "apply", "-f", "-", stdin=declared).stdout
    assert "1 unchanged" in leastwise(administrator, "apply", "-f", "-", stdin=declared).stdout
    assert signer.key.splitlines()[1] in leastwise(administrator, "export").stdout


def test_the_command_line_lists_images(leastwise, operator, owner):  # noqa: F811
    operator.ship(workload(), workload(name="cache", image="redis:7"))
    heading, row = leastwise(owner, "get", "images", operator.name, "--image", "redis").stdout.splitlines()
    assert heading.split() == ["EXTENSION", "CLUSTER", "WORKLOAD", "USE", "IMAGE", "DIGEST", "SIGNED"]
    assert row.split()[:5] == [operator.name, "lab", "cache", "container", "redis:7"]
    assert len(json.loads(leastwise(owner, "get", "images", "-o", "json").stdout)) == 2
