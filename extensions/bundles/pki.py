"""Serving certificates, each under an authority of its own whose key is thrown away at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=730)
RENEW_BEFORE = timedelta(days=180)
OVERLAP = timedelta(days=1)  # how long clients trust a new authority before its certificate is served
CLOCK_SKEW = timedelta(hours=1)
LONGEST_COMMON_NAME = 64


@dataclass(frozen=True, repr=False)
class Pair:
    certificate: x509.Certificate
    key: bytes
    authority: x509.Certificate


def renewed(secret: Mapping[str, bytes], hosts: list[str], now: datetime) -> dict[str, bytes]:
    """A TLS Secret's data, changed only where it must be. A successor is trusted first, and served later."""
    current, successor = (_valid_pair(secret, name, hosts, now) for name in ("tls", "next"))
    if current and current.certificate.not_valid_after_utc - now > RENEW_BEFORE:
        return _data(current, secret["ca.crt"])
    if successor and (not current or now - successor.certificate.not_valid_before_utc - CLOCK_SKEW >= OVERLAP):
        return _data(successor, secret["ca.crt"])  # pods serve the old one until they restart, so it stays trusted
    if not current:
        fresh = _issue(hosts, now)
        return _data(fresh, _pem(fresh.authority))
    successor = successor or _issue(hosts, now)
    waiting = {"next.crt": _pem(successor.certificate), "next.key": successor.key}
    return _data(current, _pem(current.authority) + _pem(successor.authority)) | waiting


def _data(pair: Pair, trusted: bytes) -> dict[str, bytes]:
    # OLM keeps the authority's certificate, despite the name, under olmCAKey, and some operators read it.
    return {"tls.crt": _pem(pair.certificate), "tls.key": pair.key, "ca.crt": trusted, "olmCAKey": _pem(pair.authority)}


def _valid_pair(secret: Mapping[str, bytes], name: str, hosts: list[str], now: datetime) -> Pair | None:
    try:
        certificate, key = x509.load_pem_x509_certificate(secret[f"{name}.crt"]), secret[f"{name}.key"]
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        (authority,) = (ca for ca in x509.load_pem_x509_certificates(secret["ca.crt"]) if _signed(ca, certificate))
        belongs = load_pem_private_key(key, None).public_key() == certificate.public_key()
    except (KeyError, TypeError, ValueError, UnsupportedAlgorithm, x509.ExtensionNotFound):
        return None
    fits = set(hosts) <= set(names.get_values_for_type(x509.DNSName)) and now < certificate.not_valid_after_utc
    return Pair(certificate, key, authority) if belongs and fits else None


def _signed(authority: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(authority)
    except (ValueError, InvalidSignature):
        return False
    return True


def _issue(hosts: list[str], now: datetime) -> Pair:
    signer, key = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    issuer = _name(f"Leastwise CA {x509.random_serial_number():x}")

    def certificate(subject: x509.Name, holder: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        is_authority = holder is signer
        usage = x509.KeyUsage(True, False, False, False, False, is_authority, False, False, False)
        return (
            x509.CertificateBuilder(issuer, subject, holder.public_key(), x509.random_serial_number())
            .not_valid_before(now - CLOCK_SKEW)
            .not_valid_after(now + LIFETIME)
            .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(holder.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        )

    leaf = (
        certificate(_name(hosts[0]), key)
        .add_extension(x509.SubjectAlternativeName(list(map(x509.DNSName, hosts))), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    return Pair(
        certificate=leaf.sign(signer, hashes.SHA256()),
        key=key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()),
        authority=certificate(issuer, signer).sign(signer, hashes.SHA256()),
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name[:LONGEST_COMMON_NAME])])


def _pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(Encoding.PEM)
