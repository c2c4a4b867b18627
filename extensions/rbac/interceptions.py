"""Which requests a bundle gets to see, refuse or answer: webhooks, admission policies and APIServices."""

import json
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import product
from typing import Any, NamedTuple, Self

from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.shapes import MapOf, conform
from extensions.rbac.selectors import Selector

Fields = dict[str, Any]

_EVERYTHING = {"operations": ["*"], "apiGroups": ["*"], "resources": ["*/*"]}

_SELECTOR = {"matchLabels": MapOf(str), "matchExpressions": [{"values": [str]}]}
_RULES = [{field: [str] for field in ("operations", "apiGroups", "apiVersions", "resources", "resourceNames")}]
_CLIENT = {"url": str, "service": dict}
_MATCH = {"namespaceSelector": _SELECTOR, "objectSelector": _SELECTOR, "matchConditions": [dict]}
_POLICY_MATCH = {**_MATCH, "resourceRules": _RULES, "excludeResourceRules": _RULES}
_ADMISSION = {
    "webhooks": [{**_MATCH, "rules": _RULES, "clientConfig": _CLIENT}],
    "spec": {**_MATCH, "matchConstraints": _POLICY_MATCH, "matchResources": _POLICY_MATCH, "validationActions": [str]},
}
_CONVERSION = {"spec": {"conversion": {"webhook": {"clientConfig": _CLIENT}}}}


class Power(StrEnum):
    VALIDATE = "can see and refuse"
    MUTATE = "can see and change"
    ENFORCE = "enforces a policy on"
    CONVERT = "converts"
    SERVE = "answers"


class InterceptedRequest(NamedTuple):
    operation: str
    group: str
    resource: str
    version: str = "*"
    scope: str = "*"
    name: str = "*"

    def covers(self, other: Self) -> bool:
        return all(ours in ("*", theirs) for ours, theirs in zip(self._parts(), other._parts(), strict=True))

    def _parts(self) -> tuple[str, ...]:
        resource, _, subresource = self.resource.partition("/")
        return self.operation, self.group, resource, subresource, self.version, self.scope, self.name

    @property
    def target(self) -> str:
        limits = ", ".join(limit for limit in (self.version, self.scope, self.name) if limit != "*")
        return ".".join(filter(None, (self.resource, self.group))) + (f" ({limits})" if limits else "")


class Interception(NamedTuple):
    source: ObjectKey
    power: Power
    requests: frozenset[InterceptedRequest]
    destination: str = ""  # empty for the bundle's own pods
    namespaces: Selector = Selector()
    objects: Selector = Selector()
    conditions: frozenset[str] = frozenset()  # expressions and exclusions, which only their text can compare
    fails_closed: bool = False

    def beyond(self, before: Sequence[Self]) -> Self:
        had = {request for held in before if held._reaches_as_far_as(self) for request in held.requests}
        return self._replace(requests=_uncovered(self.requests, had))

    def contrast(self, before: Sequence[Self]) -> str:
        """What has changed for requests that were intercepted already. Empty where they are new."""
        own_first = sorted(before, key=lambda held: held.source != self.source)
        old = next((held for held in own_first if not self.requests.isdisjoint(held.requests)), None)
        if old is None or self.source.name != old.source.name:
            return ""
        pairs = zip(old._terms().items(), self._terms().values(), strict=True)
        return "".join(f"; {term} was {was}, and is now {now}" for (term, was), now in pairs if was != now)

    def _terms(self) -> dict[str, str]:
        return {
            "its kind": self.source.kind,
            "failurePolicy": "Fail" if self.fails_closed else "Ignore",
            "namespaceSelector": str(self.namespaces) if self.namespaces.requirements else "not set",
            "objectSelector": str(self.objects) if self.objects.requirements else "not set",
            "its condition": " and ".join(sorted(self.conditions)) or "not set",
            "its destination": self.destination or "the bundle's own pods",
        }

    def _reaches_as_far_as(self, other: Self) -> bool:
        return (
            (self.power is other.power or (self.power, other.power) == (Power.MUTATE, Power.VALIDATE))
            and self.destination == other.destination
            and self.namespaces.covers(other.namespaces)
            and self.objects.covers(other.objects)
            and self.conditions <= other.conditions
            and self.fails_closed >= other.fails_closed
        )

    def __str__(self) -> str:
        operations = ", ".join(sorted({request.operation for request in self.requests}))
        targets = ", ".join(sorted({request.target for request in self.requests}))
        text = f"{self.source} {self.power} {operations} requests for {targets}"
        text += f" in namespaces with {self.namespaces}" if self.namespaces.requirements else ""
        text += f" on objects with {self.objects}" if self.objects.requirements else ""
        return text + (f", through {self.destination}" if self.destination else "")


def _uncovered(requests: frozenset[InterceptedRequest], had: set[InterceptedRequest]) -> frozenset[InterceptedRequest]:
    """Looks up each wider form of a request, since comparing all with all would not scale."""
    held = {request._parts() for request in had}
    return frozenset(
        request for request in requests - had if held.isdisjoint(product(*({part, "*"} for part in request._parts())))
    )


def interceptions(manifests: Sequence[Manifest]) -> list[Interception]:
    shipped = {ObjectKey.of(manifest): manifest for manifest in manifests}
    return [found for key in sorted(shipped) for found in _interceptions(key, shipped)]


def _interceptions(key: ObjectKey, shipped: dict[ObjectKey, Manifest]) -> Iterator[Interception]:
    if key.group == "admissionregistration.k8s.io":
        yield from _admission(key, shipped)
    elif key[:2] == ("apiregistration.k8s.io", "APIService"):
        spec = conform(shipped[key], {"spec": _CLIENT}, str(key)).get("spec", {})
        request = InterceptedRequest("*", str(spec.get("group") or ""), "*/*", str(spec.get("version")))
        yield Interception(key, Power.SERVE, frozenset([request]), _destination(spec, shipped))
    elif is_crd(key):
        spec = conform(shipped[key], _CONVERSION, str(key))["spec"]
        client = ((spec.get("conversion") or {}).get("webhook") or {}).get("clientConfig")
        if client and (destination := _destination(client, shipped)):
            request = InterceptedRequest("*", spec["group"], spec["names"]["plural"])
            yield Interception(key, Power.CONVERT, frozenset([request]), destination)


def _admission(key: ObjectKey, shipped: dict[ObjectKey, Manifest]) -> Iterator[Interception]:
    power = Power.MUTATE if key.kind.startswith("Mutating") else Power.VALIDATE
    manifest = conform(shipped[key], _ADMISSION, str(key))
    spec = manifest.get("spec", {})
    if key.kind.endswith("WebhookConfiguration"):
        for webhook in manifest.get("webhooks", ()):
            destination = _destination(webhook.get("clientConfig") or {}, shipped)
            yield _matching(key, power, webhook, webhook.get("rules"), destination)
    elif key.kind.endswith("AdmissionPolicy"):
        match = (spec.get("matchConstraints") or {}) | {
            field: spec.get(field) for field in ("matchConditions", "failurePolicy")
        }
        yield _matching(key, power, match, match.get("resourceRules"), "its own expressions")
    elif key.kind.endswith("AdmissionPolicyBinding"):
        match = spec.get("matchResources") or {}
        policy = f"{key.kind.removesuffix('Binding')} {spec.get('policyName')}"
        for action in spec.get("validationActions") or ["Mutate"]:
            rules = match.get("resourceRules") or [_EVERYTHING]
            yield _matching(key, Power.ENFORCE, match, rules, f"{policy} ({action})")


def _matching(key: ObjectKey, power: Power, match: Fields, rules: list[Fields] | None, to: str) -> Interception:
    exact = match.get("matchPolicy") == "Exact"  # otherwise a rule for one version matches them all
    requests = frozenset(
        InterceptedRequest(*map(str, fields))
        for rule in rules or ()
        for fields in product(
            rule.get("operations") or (),
            rule.get("apiGroups") or (),
            rule.get("resources") or (),
            (exact and rule.get("apiVersions")) or ["*"],
            [rule.get("scope") or "*"],
            rule.get("resourceNames") or ["*"],
        )
    )
    conditions = {str(condition.get("expression")) for condition in match.get("matchConditions") or ()}
    conditions |= {json.dumps(rule, sort_keys=True) for rule in match.get("excludeResourceRules") or ()}
    namespaces, objects = Selector.of(match.get("namespaceSelector")), Selector.of(match.get("objectSelector"))
    fails_closed = match.get("failurePolicy") != "Ignore"
    return Interception(key, power, requests, to, namespaces, objects, frozenset(conditions), fails_closed)


def _destination(client: Fields, shipped: dict[ObjectKey, Manifest]) -> str:
    if url := client.get("url"):
        return str(url)
    if not (service := client.get("service")):
        return "the API server"
    key = ObjectKey("", "Service", str(service.get("namespace")), str(service.get("name")))
    spec = shipped.get(key, {}).get("spec") or {}
    if spec.get("type") == "ExternalName":
        return f"the host {spec.get('externalName')}"
    return "" if spec.get("selector") else f"{key}, which leads outside the bundle"


def check_shapes(manifests: Sequence[Manifest]) -> None:
    """Refuse an object whose reach cannot be read, and so cannot be judged."""
    list(interceptions(manifests))
