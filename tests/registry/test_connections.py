import select
import socket
import ssl
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from urllib3.util import parse_url

from extensions.ingest import images
from extensions.ingest.images import pull_bundle
from extensions.net import pools
from extensions.registry.access import RegistryAccess
from extensions.registry.images import RegistryError, resolve_digest


def elsewhere(reference):
    return reference.replace("127.0.0.1", "registry.test")


@pytest.fixture
def secure(front, tmp_path):
    """An image behind TLS at registry.test, and the authority to trust."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=registry.test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("registry.test")]), critical=False)
    pem = serialization.Encoding.PEM
    authority = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "pair.pem").write_bytes(authority + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pair.pem")
    return elsewhere(front(tls=context)), authority.decode()


def test_a_private_authority_is_trusted_only_when_given(secure, files):
    image, authority = secure
    assert pull_bundle(image, RegistryAccess(authority=authority))[0] == files
    with pytest.raises(RegistryError, match="certificate is not trusted"):
        pull_bundle(image, RegistryAccess(plain_http=frozenset({"registry.test"})))
    with pytest.raises(RegistryError, match="not a PEM certificate"):
        pull_bundle(image, RegistryAccess(authority="text"))


def test_plain_http_off_loopback_needs_leave(image, files):
    with pytest.raises(RegistryError, match="TLS handshake failed"):
        pull_bundle(elsewhere(image), RegistryAccess())
    assert pull_bundle(elsewhere(image), RegistryAccess(plain_http=frozenset({"registry.test"})))[0] == files


def test_a_pull_tunnels_through_the_proxy_unless_exempt(secure, serve, monkeypatch, files):
    image, authority = secure
    logins = []

    def tunnel(request):
        logins.append(request.headers["Proxy-Authorization"])
        with socket.create_connection(request.path.split(":")) as far, suppress(OSError):
            request.answer(200)
            other = {far: request.connection, request.connection: far}
            while (ready := select.select(list(other), [], [], 10)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)

    monkeypatch.setenv("HTTPS_PROXY", f"http://owner:a%40b@{serve(tunnel)}")
    assert pull_bundle(image, RegistryAccess(authority=authority))[0] == files
    assert set(logins) == {"Basic b3duZXI6YUBi"}
    logins.clear()
    monkeypatch.setenv("NO_PROXY", "other.test, registry.test")
    assert pull_bundle(image, RegistryAccess(authority=authority))[0] == files
    assert not logins


@pytest.mark.parametrize(
    ("entry", "host", "direct"),
    [
        (".b.test", "a.b.test", True),
        ("b.test", "ab.test", False),
        ("b.test:5000", "b.test:5000", True),
        ("b.test:5000", "b.test", False),
        ("192.0.2.0/24", "192.0.2.7:5000", True),
        ("*", "b.test", True),
        ("", "[::1]:5000", True),
    ],
)
def test_no_proxy_takes_domains_ports_and_networks(monkeypatch, entry, host, direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test")
    monkeypatch.setenv("NO_PROXY", entry)
    assert pools.proxy_for(parse_url(f"https://{host}/")) == ("" if direct else "proxy.test")


@pytest.mark.parametrize("proxy", ["", "proxy.test"])
def test_the_address_guard_stops_a_pull_before_it_dials(image, monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    monkeypatch.setenv("LEASTWISE_DENIED_NETWORKS", "127.0.0.1")
    monkeypatch.setattr(pools, "create_connection", lambda *arguments, **options: pytest.fail("dialled"))
    with pytest.raises(RegistryError, match="is in LEASTWISE_DENIED_NETWORKS"):
        pull_bundle(elsewhere(image), RegistryAccess())


def test_a_mirror_comes_first_and_the_source_keeps_its_name(registry, image, files):
    access = RegistryAccess(mirrors={"source.test/upstream": f"{registry.host}/team"})
    pinned = f"source.test/upstream/bundle@{resolve_digest(image, RegistryAccess())}"
    assert pull_bundle("source.test/upstream/bundle:v1", access) == (files, pinned)


def test_the_source_serves_what_its_mirror_lacks(registry, image, files):
    access = RegistryAccess(mirrors={registry.host: f"{registry.host}/empty"})
    assert pull_bundle(image, access)[0] == files
    with pytest.raises(RegistryError, match=r"empty/team/bundle:v19 \(a mirror\).*\n.*team/bundle:v19"):
        pull_bundle(f"{image}9", access)


@pytest.mark.parametrize("part", ["/manifests/", "/blobs/"])
@pytest.mark.parametrize("change", [bytes.swapcase, lambda body: body + b" ", lambda body: body[:-1]])
def test_content_that_differs_from_its_digest_is_refused(front, registry, part, change):
    def fault(request):
        return (200, {}, change(request.fetch(registry.host)[2])) if part in request.path else None

    digest = resolve_digest(f"{registry.host}/team/bundle:v1", RegistryAccess())
    with pytest.raises(RegistryError, match=r"does not match its digest|is larger than"):
        pull_bundle(f"{front(fault)}@{digest}", RegistryAccess())


@pytest.mark.parametrize(
    ("location", "cause"),
    [("/v2/again", "redirected more than"), ("ftp://a.test/", "not an HTTP URL"), ("http://a.test/", "plain HTTP")],
)
def test_a_bad_redirect_is_not_followed(front, location, cause):
    with pytest.raises(RegistryError, match=cause):
        pull_bundle(front(lambda request: (302, {"Location": location})), RegistryAccess())


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_retry_after_is_honoured(front, files, waits):
    answers = [(429, {"Retry-After": "7"}), (503, {"Retry-After": "soon"})]
    assert pull_bundle(front(lambda request: answers.pop(0) if answers else None), RegistryAccess())[0] == files
    assert waits == [7, 2]


@pytest.mark.parametrize(("seconds", "expected"), [(3600, []), (5, [5, 5])])
def test_waiting_for_a_rate_limit_is_bounded(front, waits, seconds, expected):
    with pytest.raises(RegistryError, match=f"limits the rate of pulls .* {seconds} s"):
        pull_bundle(front(lambda request: (429, {"Retry-After": seconds})), RegistryAccess())
    assert waits == expected


@pytest.mark.parametrize(("drip", "cause"), [(b"", "did not answer in time"), (b" ", "did not finish within")])
def test_a_stalled_or_trickling_registry_ends_the_pull(serve, monkeypatch, drip, cause):
    if drip:
        monkeypatch.setattr(images, "BUNDLE_SECONDS", 1)
    else:
        monkeypatch.setattr(pools, "READ_SECONDS", 0.3)
    done = threading.Event()

    def respond(request):
        request.answer(200, {"Content-Length": 100_000})
        with suppress(OSError):
            while not done.wait(0.02):
                request.wfile.write(drip)

    try:
        with pytest.raises(RegistryError, match=cause):
            pull_bundle(f"{serve(respond)}/slow", RegistryAccess())
    finally:
        done.set()
