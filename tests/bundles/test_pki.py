import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from extensions.bundles.pki import renewed
from tests.support.tls import handshake

HOSTS = ["hooks.ops", "hooks.ops.svc"]
NOW = datetime.now(UTC)


def days_ago(days):
    return NOW - timedelta(days=days)


def test_a_good_certificate_is_kept():
    secret = renewed({}, HOSTS, days_ago(500))
    assert renewed(secret, HOSTS, NOW) == secret


def test_at_no_stage_of_a_rotation_does_a_client_distrust_a_server(tmp_path):
    old = renewed({}, HOSTS, days_ago(600))
    announced = renewed(old, HOSTS, days_ago(2))
    assert announced["tls.crt"] == old["tls.crt"]
    assert len(x509.load_pem_x509_certificates(announced["ca.crt"])) == 2
    assert renewed(announced, HOSTS, days_ago(1.5)) == announced

    new = renewed(announced, HOSTS, NOW)
    assert new["tls.crt"] != old["tls.crt"]
    assert renewed(new, HOSTS, NOW) == new
    for served, trusted in [(old, announced), (new, announced), (old, new), (new, new)]:
        handshake(served, trusted["ca.crt"], "hooks.ops.svc", tmp_path)
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(new, old["ca.crt"], "hooks.ops.svc", tmp_path)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda secret: secret | {"tls.crt": b"junk"},
        lambda secret: secret | {"tls.key": renewed({}, HOSTS, NOW)["tls.key"]},
        lambda secret: secret | {"ca.crt": renewed({}, HOSTS, NOW)["ca.crt"]},
        lambda secret: renewed({}, ["other.ops"], NOW),
        lambda secret: renewed({}, HOSTS, days_ago(800)),
    ],
)
def test_a_certificate_that_would_not_work_is_replaced(spoil, tmp_path):
    secret = renewed(spoil(renewed({}, HOSTS, NOW)), HOSTS, NOW)
    assert handshake(secret, secret["ca.crt"], "hooks.ops.svc", tmp_path).startswith("TLS")
