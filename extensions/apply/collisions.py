"""Which other object stands behind the API server's refusal of one."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT, Path, value_at, without
from extensions.manifests.quantities import quantity
from extensions.manifests.values import copied

# How a refusal names each kind of object that admission consults.
CONSULTED: dict[str, tuple[str, ...]] = {
    "CustomResourceDefinition": ("paramKind (kind={},", "paramRef (kind={},"),
    "LimitRange": ("usage per",),
    "MutatingAdmissionPolicy": ("unable to get policy {} ",),
    "MutatingWebhookConfiguration": ('webhook "{}"',),
    "Namespace": ("violates PodSecurity",),
    "PriorityClass": ("no PriorityClass with name {} ",),
    "ResourceQuota": ("quota: {}",),
    "RuntimeClass": ('RuntimeClass "{}" not found',),
    "ServiceAccount": ('serviceaccount "{}" not found',),
    "ValidatingAdmissionPolicy": ("ValidatingAdmissionPolicy '{}'", "unable to get policy {} "),
    "ValidatingAdmissionPolicyBinding": ("with binding '{}'",),
    "ValidatingWebhookConfiguration": ('webhook "{}"',),
}
TAKEN = re.compile("already|in use|conflict|collides|duplicate|exceeded quota", re.IGNORECASE)
OVER_QUOTA = re.compile(r"exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)")
# What one object of a kind can hold at a time, besides the node ports of a Service.
EXCLUSIVE: dict[str, list[Path]] = {
    "PriorityClass": [("globalDefault",)],
    "Service": [("spec", "clusterIP"), ("spec", "clusterIPs"), ("spec", "healthCheckNodePort")],
}


class Outgoing(NamedTuple):
    """An object that an upgrade changes, or drops."""

    live: Manifest
    successor: Manifest | None

    def frees(self, resource: str) -> int:
        return _usage(self.live, resource) - (_usage(self.successor, resource) if self.successor else 0)


def is_consulted(manifest: Manifest, refusal: str) -> bool:
    """Whether admission refused by way of this object."""
    names = [hook["name"] for hook in manifest.get("webhooks") or ()] or [manifest["metadata"]["name"]]
    if is_crd(ObjectKey.of(manifest)):
        names = [manifest["spec"]["names"]["kind"]]
    return any(words.format(name) in refusal for words in CONSULTED.get(manifest["kind"], ()) for name in names)


def is_taken(refusal: str) -> bool:
    """Whether a refusal may be about something that only one object can hold."""
    return bool(TAKEN.search(refusal))


def rivals(outgoing: Sequence[Outgoing], wanted: Manifest, refusal: str) -> list[ObjectKey]:
    """Those that hold what another of their kind was refused. Of a quota, only if together they give up enough."""
    if not (quota := OVER_QUOTA.search(refusal)):
        return [ObjectKey.of(live) for live, _ in outgoing if _is_rival(live, wanted, refusal)]
    requested, used, limited = map(_amounts, quota.groups())
    neighbours = [each for each in outgoing if ObjectKey.of(each.live).namespace == ObjectKey.of(wanted).namespace]
    if any(
        used[name] + requested[name] - sum(each.frees(name) for each in neighbours) > limited[name] for name in limited
    ):
        return []
    return [ObjectKey.of(each.live) for each in neighbours if any(each.frees(name) > 0 for name in limited)]


def without_exclusives(manifest: Manifest) -> Manifest:
    """The object as it would be if it asked for nothing that another can hold."""
    modest: Manifest = copied(reduce(without, EXCLUSIVE.get(manifest["kind"], ()), manifest))
    for port in _ports(modest):
        port.pop("nodePort", None)
    return modest


def _is_rival(live: Manifest, wanted: Manifest, refusal: str) -> bool:
    is_named = re.search(rf"(?<![\w.-]){re.escape(live['metadata']['name'])}(?![\w/-]|\.\w)", refusal)
    return bool(is_named or {*_holdings(live)} & {*_holdings(wanted)})


def _amounts(listed: str) -> dict[str, Decimal]:
    pairs = (entry.partition("=") for entry in listed.split(","))
    return {name: quantity(amount) or Decimal(0) for name, _, amount in pairs}


def _usage(manifest: Manifest, resource: str) -> int:
    """Of a quota that counts. What is measured, such as memory, is not known to come free."""
    exposure = value_at(manifest, ("spec", "type"))
    if resource == "services.loadbalancers":
        return int(exposure == "LoadBalancer")
    if resource == "services.nodeports":
        return len(_ports(manifest)) if exposure in ("NodePort", "LoadBalancer") else 0
    return int(resource.startswith("count/") or resource == f"{manifest['kind'].lower()}s")


def _holdings(manifest: Manifest) -> Iterator[str]:
    values = (value_at(manifest, path) for path in EXCLUSIVE.get(manifest["kind"], ()))
    for value in (*values, *(port.get("nodePort") for port in _ports(manifest))):
        if value and value not in (ABSENT, "None", ["None"]):
            yield from map(str, value if isinstance(value, list) else [value])


def _ports(manifest: Manifest) -> list[dict[str, Any]]:
    ports = value_at(manifest, ("spec", "ports")) if manifest["kind"] == "Service" else None
    return ports if isinstance(ports, list) else []
