import pytest

from extensions import net


@pytest.mark.parametrize(
    "address",
    [
        "169.254.169.254",
        "169.254.0.1",
        "100.100.100.200",
        "fd00:ec2::254",
        "fe80::1",
        "fe80::1%eth0",
        "::ffff:169.254.169.254",
        "::ffff:a9fe:a9fe",
        "64:ff9b::169.254.169.254",
    ],
)
def test_link_local_and_metadata_addresses_are_refused_in_every_spelling(address):
    with pytest.raises(net.ForbiddenAddressError) as refusal:
        net.check_address(address)
    assert net.explain(refusal.value).startswith(f"{address} is a link-local or metadata address")


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "::1", "10.96.0.1", "169.255.0.1", "203.0.113.7", "fd00::1", "64:ff9b::203.0.113.7"]
)
def test_the_addresses_that_clusters_have_are_allowed(address):
    assert net.check_address(address) is None
