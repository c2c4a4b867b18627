"""Verifies an image's signature with `cosign`, which is given local files and never learns of the registry."""

import base64
import json
from collections.abc import Sequence

from extensions.programs import COSIGN
from extensions.programs.confinement import run_confined, scratch_folder
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from extensions.registry.images import RESOLVE_SECONDS, pull
from extensions.registry.keys import SigningKey
from extensions.registry.references import Reference
from extensions.registry.repository import Repository
from extensions.registry.signatures import BUNDLE_TYPE, STATEMENT_TYPE, Signature, signatures_of


def signer_of(
    reference: Reference, keys: Sequence[SigningKey], access: RegistryAccess, seconds: float = RESOLVE_SECONDS
) -> SigningKey:
    """The key that has signed the reference's digest. Otherwise it raises a `RegistryError` with the cause."""
    COSIGN.path()  # so that a missing program is not blamed on the image
    return pull(reference, access, seconds, lambda repository: _signer(repository, reference.digest, keys))


def _signer(repository: Repository, digest: str, keys: Sequence[SigningKey]) -> SigningKey:
    cause = ""
    for signature in signatures_of(repository, digest):
        if not signature.is_of(digest):
            cause = cause or "what is signed beside it is an attestation, or another digest."
            continue
        cause = "it is signed, but with none of the signing keys."
        for key in keys:
            repository.deadline.check()
            if _verifies(signature, key, digest):
                return key
    raise RegistryError(cause or "it has no cosign signature.")


def _verifies(signature: Signature, key: SigningKey, digest: str) -> bool:
    """The files are written anew, with no certificate or log entry for which cosign would fetch a root of trust."""
    value = base64.b64encode(signature.value)
    if signature.is_statement:
        algorithm, _, hexadecimal = digest.partition(":")
        files = {"bundle.json": _bundle(signature.payload, value)}
        arguments = ["verify-blob-attestation", "--bundle=bundle.json", f"--digestAlg={algorithm}"]
        arguments.append(f"--digest={hexadecimal}")
    else:
        files = {"payload.json": signature.payload, "signature": value}
        arguments = ["verify-blob", "--signature=signature", "payload.json"]
    arguments += ["--key=key.pub", "--insecure-ignore-tlog"]
    with scratch_folder(files | {"key.pub": key.pem.encode()}) as folder:
        commands = ([*arguments, f"--signature-digest-algorithm={name}"] for name in key.hashes)
        return any(run_confined(COSIGN, command, folder=folder, offline=True).returncode == 0 for command in commands)


def _bundle(payload: bytes, value: bytes) -> bytes:
    envelope = {
        "payload": base64.b64encode(payload).decode(),
        "payloadType": STATEMENT_TYPE,
        "signatures": [{"sig": value.decode()}],
    }
    material = {"publicKey": {"hint": "key.pub"}}
    return json.dumps({"mediaType": BUNDLE_TYPE, "verificationMaterial": material, "dsseEnvelope": envelope}).encode()
