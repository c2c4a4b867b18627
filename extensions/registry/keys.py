"""The public keys that signatures are verified against."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key

from extensions.errors import InputError

MOST_KEYS = 10
RSA_BITS = (2048, 3072, 4096)
# The hashes that go with each. Before version 3, cosign took SHA-256 whatever the curve.
CURVES = {"secp256r1": ("sha256",), "secp384r1": ("sha384", "sha256"), "secp521r1": ("sha512", "sha256")}
_BLOCK = re.compile(r"-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----")


class SigningKey(NamedTuple):
    pem: str
    fingerprint: str  # the SHA-256 of its DER form
    hashes: tuple[str, ...]


def split_keys(text: str) -> list[str]:
    """One text for each PEM block. What stands between them is kept too, so that `read_keys` refuses it."""
    return [part.strip() for part in re.split(f"({_BLOCK.pattern})", text) if part.strip()]


def read_keys(texts: Iterable[str]) -> list[SigningKey]:
    """Each once. No problem quotes a text, which may be a private key."""
    keys = list(dict.fromkeys(_read(text, f"Key {number}") for number, text in enumerate(texts, 1)))
    if len(keys) > MOST_KEYS:
        raise InputError(f"There are more than {MOST_KEYS} keys.")
    return keys


def _read(text: str, place: str) -> SigningKey:
    if "PRIVATE KEY" in text:
        raise InputError(f"{place} is a private key. Give its public half, as in cosign.pub.")
    try:
        key = load_pem_public_key(text.encode()) if _BLOCK.fullmatch(text.strip()) else None
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not key:
        raise InputError(f"{place} is not one public key in PEM, from -----BEGIN PUBLIC KEY----- to its END line.")
    if isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in CURVES:
        hashes = CURVES[key.curve.name]
    elif isinstance(key, rsa.RSAPublicKey) and key.key_size in RSA_BITS:
        hashes = ("sha256",)
    else:  # cosign signs with Ed25519 too, and then cannot verify it
        raise InputError(f"{place} is neither ECDSA on P-256, P-384 or P-521, nor RSA of 2048, 3072 or 4096 bits.")
    pem, der = (key.public_bytes(form, PublicFormat.SubjectPublicKeyInfo) for form in (Encoding.PEM, Encoding.DER))
    return SigningKey(pem.decode(), f"sha256:{hashlib.sha256(der).hexdigest()}", hashes)
