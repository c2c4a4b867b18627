"""Generated values that tell what they were made from: certificates, their keys, and hashes of passwords."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

import bcrypt
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from extensions.manifests.encodings import decoded, encoded
from extensions.manifests.masks import SHORTEST_SECRET, texts_in

PEM = re.compile(r"(-----BEGIN [A-Z ]+-----[A-Za-z0-9+/=\s]+-----END [A-Z ]+-----)")
RENEWAL = timedelta(days=30)  # before the end, or a third of a shorter life
MOST_PASSWORDS = 40  # that are tried for a hash; each takes 60 ms

_BCRYPT = re.compile(r"[./A-Za-z0-9]{53}")
_BCRYPT_PREFIX = b"$2a$10$"  # as Sprig's `bcrypt` and `htpasswd` write it
_BCRYPT_BYTES = 72


def outdated(fresh: Sequence[str], kept: Mapping[str, str], values: Mapping[str, Any], now: datetime) -> Iterator[str]:
    """The fresh parts whose installed counterparts will not do."""
    certificates = {part: certificate for part in fresh if (certificate := _certificate(part))}
    # All or none, since they sign each other.
    made = {certificate.subject for certificate in certificates.values()}
    if not all(_still_serves(kept.get(part, ""), new, made, now) for part, new in certificates.items()):
        public_keys = [certificate.public_key() for certificate in certificates.values()]
        yield from certificates
        yield from (part for part in set(fresh) if _public_key(part) in public_keys)
    passwords = [*dict.fromkeys([*fresh, *_likely_passwords(values), *texts_in(dict(values))])][:MOST_PASSWORDS]
    for part in set(fresh) & kept.keys():
        if _BCRYPT.fullmatch(part) and (hashed := next((p for p in passwords if _is_hash_of(part, p)), None)):
            yield from () if _is_hash_of(kept[part], kept.get(hashed, hashed)) else [part]


def rederived(fresh: Sequence[str], kept: Mapping[str, str], values: Mapping[str, Any]) -> dict[str, str]:
    """For each fresh part that is a digest or an encoding of another, what the kept one gives in its place."""
    sources = {part: installed for part, installed in kept.items() if len(part) >= SHORTEST_SECRET}
    passwords = ["", *islice(_likely_passwords(values), MOST_PASSWORDS)]  # for which the part may be the salt
    found = {
        _hex(name, before + part + after): _hex(name, before + installed + after)
        for part, installed in sources.items()
        for password in passwords
        for before, after in ((password, ""), ("", password))
        for name in ("sha1", "sha256", "sha512")
    }
    for part in set(fresh):
        text = before = decoded(part + "=" * (-len(part) % 4)) or ""  # the padding is the same in every render
        for source, installed in sources.items():
            text = text.replace(source, installed)
        if text != before and len(text) == len(before):
            found[part] = encoded(text)[: len(part)]
    return found


def renewal_times(texts: Iterable[str]) -> list[datetime]:
    """For each certificate in them, when it begins to near its end."""
    certificates = filter(None, (_certificate(block) for text in texts for block in PEM.findall(text)))
    return [each.not_valid_after_utc - min(RENEWAL, _lifetime(each) / 3) for each in certificates]


def _hex(algorithm: str, text: str) -> str:
    return hashlib.new(algorithm, text.encode()).hexdigest()


def _still_serves(installed: str, new: x509.Certificate, made: set[x509.Name], now: datetime) -> bool:
    """An authority that the chart has not `made` was given to it, and may be another under the same name."""
    if not (old := _certificate(installed)) or _identity(old) != _identity(new):
        return False
    is_same_issuer = new.issuer in made or _issuer_keys(old) == _issuer_keys(new)
    return is_same_issuer and all(now < time for time in renewal_times([installed]))


def _issuer_keys(certificate: x509.Certificate) -> list[x509.AuthorityKeyIdentifier]:
    return [each.value for each in certificate.extensions if isinstance(each.value, x509.AuthorityKeyIdentifier)]


def _identity(certificate: x509.Certificate) -> tuple[object, ...]:
    names = [each.value for each in certificate.extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    days = round(_lifetime(certificate) / timedelta(days=1))
    return certificate.subject, certificate.issuer, {name for listed in names for name in listed}, days


def _lifetime(certificate: x509.Certificate) -> timedelta:
    return certificate.not_valid_after_utc - certificate.not_valid_before_utc


def _certificate(part: str) -> x509.Certificate | None:
    with suppress(ValueError):
        return x509.load_pem_x509_certificate(_unindented(part))
    return None


def _public_key(part: str) -> object:
    with suppress(ValueError, TypeError):
        return load_pem_private_key(_unindented(part), None, unsafe_skip_rsa_key_validation=True).public_key()
    return None


def _unindented(part: str) -> bytes:
    return "\n".join(map(str.strip, part.splitlines())).encode()


def _likely_passwords(values: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if re.search("pass|secret|pw", key, re.IGNORECASE):
            yield from texts_in(value)
        elif isinstance(value, dict):
            yield from _likely_passwords(value)


def _is_hash_of(part: str, password: str) -> bool:
    with suppress(ValueError):
        return bcrypt.checkpw(password.encode()[:_BCRYPT_BYTES], _BCRYPT_PREFIX + part.encode())
    return False
