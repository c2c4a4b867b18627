"""Which addresses Leastwise may contact on a user's word.

The settings come straight from the environment, since the offline commands pull images without Django.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Address = IPv4Address | IPv6Address
Networks = tuple[IPv4Network | IPv6Network, ...]

ALLOW_LOOPBACK = "LEASTWISE_ALLOW_LOOPBACK"
DENIED_NETWORKS = "LEASTWISE_DENIED_NETWORKS"
ALLOWED_NETWORKS = "LEASTWISE_ALLOWED_NETWORKS"
YES, NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "")


def _networks(*texts: str) -> Networks:
    return tuple(map(ip_network, texts))


NEVER = {
    "a link-local or metadata address": _networks(
        "169.254.0.0/16",
        "fe80::/10",
        "100.100.100.200",  # Alibaba
        "168.63.129.16",  # Azure
        "192.0.0.192",  # Oracle
        "fd00:c1::a9fe:a9fe",  # Oracle
        "fd00:ec2::/32",  # AWS, with the EKS pod identity agent
        "fd20:ce::254",  # Google
        "fd00:42::42",  # Scaleway
        "fd00:a9fe:a9fe::1",  # Linode
    ),
    "an unspecified address": _networks("0.0.0.0/8", "::"),  # dialling one reaches this machine
    "a multicast or broadcast address": _networks("224.0.0.0/4", "255.255.255.255", "ff00::/8"),
}
LOOPBACK = _networks("127.0.0.0/8", "::1")
# These end in an IPv4 address. The first two, mapped and NAT64, reach that very address wherever they work.
SAME_AS_IPV4 = _networks("::ffff:0:0/96", "64:ff9b::/96")
ENDING_IN_IPV4 = (*SAME_AS_IPV4, *_networks("::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48"))


@dataclass(frozen=True)
class AddressPolicy:
    allows_loopback: bool
    denied: Networks
    allowed: Networks  # with none, all

    def objection(self, text: str) -> str:
        """Why this IP address may not be contacted. Empty if it may."""
        address = ip_address(text)
        forms = [address, *_embedded(address)]
        for kind, networks in NEVER.items():
            if _within(forms, networks):
                return f"{text} is {kind}, which Leastwise never contacts"
        if _within(forms, LOOPBACK) and not self.allows_loopback:
            return f"{text} is a loopback address, and {ALLOW_LOOPBACK} is not set"
        if _within(forms, self.denied):
            return f"{text} is in {DENIED_NETWORKS}"
        if self.allowed and not _within(forms if _within([address], SAME_AS_IPV4) else [address], self.allowed):
            return f"{text} is outside {ALLOWED_NETWORKS}"
        return ""


def address_policy() -> AddressPolicy:
    """Raises a ValueError that names a malformed setting."""
    return _parse(*(os.environ.get(name, "") for name in (ALLOW_LOOPBACK, DENIED_NETWORKS, ALLOWED_NETWORKS)))


@lru_cache(maxsize=1)
def _parse(loopback: str, denied: str, allowed: str) -> AddressPolicy:
    if (choice := loopback.strip().lower()) not in YES + NO:
        raise ValueError(f"{ALLOW_LOOPBACK} must be true or false.")
    return AddressPolicy(choice in YES, _listed(DENIED_NETWORKS, denied), _listed(ALLOWED_NETWORKS, allowed))


def _listed(setting: str, value: str) -> Networks:
    try:
        return _networks(*value.replace(",", " ").split())
    except ValueError as error:
        raise ValueError(f"{setting} must list networks such as 10.0.0.0/8: {error}.") from None


def _embedded(address: Address) -> list[IPv4Address]:
    """The IPv4 addresses that a packet to this address may end up at."""
    if isinstance(address, IPv4Address) or int(address) <= 1:  # :: and ::1 only look as if they held one
        return []
    if _within([address], ENDING_IN_IPV4):
        return [IPv4Address(address.packed[-4:])]
    return [address.sixtofour] if address.sixtofour else list(address.teredo or ())


def _within(addresses: Iterable[Address], networks: Networks) -> bool:
    return any(address in network for address in addresses for network in networks)
