import json

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from extensions.errors import InputError
from extensions.ingest.digests import verify_signature, with_digests
from extensions.registry.access import RegistryAccess, read_docker_config
from extensions.registry.keys import read_keys, split_keys
from tests.support.registry import crane, serving
from tests.support.signing import Signer

ANONYMOUS = RegistryAccess()
FORMS = pytest.mark.parametrize("as_tag", [False, True], ids=["bundle", "tag"])
KEYS = {
    "P-384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "P-521": lambda: ec.generate_private_key(ec.SECP521R1()),
    "RSA": lambda: rsa.generate_private_key(65537, 3072),
}


def pod(**spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app", "namespace": "apps"}, "spec": spec}


@FORMS
def test_any_one_of_the_keys_will_do(push, signer, stranger, as_tag):
    digest = signer.sign(image := push(), as_tag=as_tag)
    checked = verify_signature(image, [stranger.key, signer.key], ANONYMOUS)
    assert (checked.digest, checked.signed_by) == (digest, read_keys([signer.key])[0].fingerprint)


@FORMS
@pytest.mark.parametrize("kind", KEYS)
def test_every_kind_of_key_that_is_accepted_verifies(push, tmp_path, kind, as_tag):
    signer = Signer.under(tmp_path, KEYS[kind]())
    digest = signer.sign(image := push(), as_tag=as_tag)
    assert verify_signature(image, [signer.key], ANONYMOUS).digest == digest


@FORMS
def test_a_strangers_signature_is_refused_and_does_not_hide_ours(push, signer, stranger, as_tag):
    stranger.sign(image := push(), as_tag=as_tag)
    with pytest.raises(InputError, match="signed, but with none of the signing keys"):
        verify_signature(image, [signer.key], ANONYMOUS)
    digest = signer.sign(image, as_tag=as_tag)
    assert verify_signature(image, [signer.key], ANONYMOUS).digest == digest


@FORMS
def test_a_signature_does_not_follow_a_tag_nor_count_for_another_digest(push, signer, as_tag):
    signed = signer.sign(image := push(), as_tag=as_tag)
    moved = crane("digest", push())
    with pytest.raises(InputError, match=f"{image}@{moved}: it has no cosign signature"):
        verify_signature(image, [signer.key], ANONYMOUS)
    name, suffix = image.rpartition(":")[0], ".sig" if as_tag else ""
    crane("tag", f"{name}:{signed.replace(':', '-')}{suffix}", moved.replace(":", "-") + suffix)
    with pytest.raises(InputError, match="another digest"):
        verify_signature(image, [signer.key], ANONYMOUS)


def test_an_attestation_by_the_same_key_is_no_signature(push, signer):
    signer.attest(image := push())
    with pytest.raises(InputError, match="an attestation"):
        verify_signature(image, [signer.key], ANONYMOUS)


def test_a_registry_may_list_referrers_itself_with_other_things_among_them(push, signer, registry):
    def respond(request):
        if "/referrers/" in request.path:
            return request.answer(200, body=json.dumps({"manifests": [7, {"digest": "x"}, gone, *listed]}).encode())
        return request.answer(404) if "/manifests/sha256-" in request.path else request.answer(*request.fetch(host))

    digest, host = signer.sign(image := push()), registry.host
    listed = json.loads(crane("manifest", f"{image.rpartition(':')[0]}:{digest.replace(':', '-')}"))["manifests"]
    gone = {"digest": f"sha256:{'0' * 64}", "size": 1}
    with serving(respond) as front:
        assert verify_signature(image.replace(host, front), [signer.key], ANONYMOUS).digest == digest


def test_a_signature_behind_a_password_needs_the_login(push, signer, private_registry):
    image = push(to=private_registry)
    digest = signer.sign(image.replace(private_registry.host, private_registry.store.host))
    with pytest.raises(InputError, match=r"login|credential"):
        verify_signature(f"{image}@{digest}", [signer.key], ANONYMOUS)
    access = RegistryAccess(read_docker_config(private_registry.docker_config))
    assert verify_signature(image, [signer.key], access).digest == digest


def test_every_whole_image_gets_its_digest_and_the_input_stays(push):
    def objects(app, helper, latest):
        env = {"RELATED_IMAGE_A": helper, "OPERAND_REPOSITORY_IMAGE": bare, "RELATED_IMAGE_B": f"{bare}:$(VERSION)"}
        container = {"name": "a", "image": app, "args": [f"--helper={helper}", "redis:6379"]}
        container["env"] = [{"name": name, "value": value} for name, value in env.items()]
        volumes = [{"name": "data", "image": {"reference": app}}]
        return [pod(containers=[container], initContainers=[{"name": "b", "image": latest}], volumes=volumes)]

    images = push(), push("helper:2"), (bare := push("bare").removesuffix(":latest"))
    given = objects(*images)
    resolved = with_digests(given, ANONYMOUS)
    assert resolved == objects(*(f"{image}@{crane('digest', image)}" for image in images))
    assert given == objects(*images)
    assert with_digests(resolved, ANONYMOUS) == resolved


def test_all_that_fails_is_named_at_once(push, signer):
    unsigned, signed = push(), push("signed:1")
    signer.sign(signed)
    containers = [{"name": "a", "image": image} for image in (unsigned, signed, f"{signed}0", "Not An Image")]
    with pytest.raises(InputError) as refusal:
        with_digests([pod(containers=containers)], ANONYMOUS, [signer.key])
    causes = ["no cosign signature", "has no manifest 10", "is not an image reference"]
    assert [cause in problem for cause, problem in zip(causes, refusal.value.problems, strict=True)] == [True] * 3


def test_a_bad_key_is_named_by_its_place_and_never_quoted(signer):
    other = ed25519.Ed25519PrivateKey.generate().public_key()
    causes = {
        (signer.folder / "cosign.key").read_text(): "is a private key",
        "cosign.pub": "is not one public key",
        signer.key.replace("MF", "AA", 1): "is not one public key",
        signer.key * 2: "is not one public key",
        other.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode(): "is neither ECDSA",
    }
    for text, cause in causes.items():
        with pytest.raises(InputError, match=f"^Key 2 {cause}"):
            read_keys([signer.key, text])
    assert [key.pem for key in read_keys(split_keys((signer.key * 2).replace("\n", "\r\n")))] == [signer.key]
