"""Finds what is wrong with a CSV's webhooks and APIServices."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from extensions.bundles.model import Bundle
from extensions.bundles.modes import ALL_NAMESPACES
from extensions.bundles.serving import certificate_name, ports_of, service_name
from extensions.bundles.webhooks import ADMISSION_GROUP, ADMISSION_KINDS, CONVERSION, conversions
from extensions.manifests.kinds import CRD
from extensions.manifests.names import is_label, is_subdomain

Check = Callable[[Bundle], Iterator[str]]

_MAX_PORT = 65535
_PROTECTED_GROUPS = ("*", "olm.operatorframework.io", "operators.coreos.com")
_PROTECTED_RESOURCES = {"*"} | {kind.lower() + ending for kind in ADMISSION_KINDS.values() for ending in ("", "s")}


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def webhooks_are_complete(bundle: Bundle) -> Iterator[str]:
    for webhook in bundle.csv.webhooks:
        place = _place(bundle, webhook)
        if webhook["type"] not in (*ADMISSION_KINDS, CONVERSION):
            yield f"{place}: type must be {', '.join(ADMISSION_KINDS)} or {CONVERSION}."
            continue
        needed = ("admissionReviewVersions", "conversionCRDs" if webhook["type"] == CONVERSION else "sideEffects")
        yield from (f"{place}: {field} is missing." for field in needed if not webhook.get(field))


def webhook_names_are_valid(bundle: Bundle) -> Iterator[str]:
    for webhook in bundle.csv.webhooks:
        name = webhook["generateName"]
        if not is_subdomain(name) or (webhook["type"] in ADMISSION_KINDS and name.count(".") < 2):
            yield f"{_place(bundle, webhook)}: generateName must be a domain name, such as 'widgets.example.com'."


def webhook_names_are_unique(bundle: Bundle) -> Iterator[str]:
    for name in repeated(webhook["generateName"] for webhook in bundle.csv.webhooks):
        yield f"{bundle.csv.source}: more than one webhook is named {name!r}."


def webhooks_leave_the_cluster_repairable(bundle: Bundle) -> Iterator[str]:
    for webhook in (webhook for webhook in bundle.csv.webhooks if webhook["type"] in ADMISSION_KINDS):
        for rule in webhook.get("rules", []):
            groups = rule.get("apiGroups", [])
            protected = [f"the API group {group!r}" for group in groups if group in _PROTECTED_GROUPS]
            if ADMISSION_GROUP in groups:
                names = [name for name in rule.get("resources", []) if name.lower() in _PROTECTED_RESOURCES]
                protected += [f"{name!r} in {ADMISSION_GROUP}" for name in names]
            yield from (f"{_place(bundle, webhook)} may not intercept {what}." for what in protected)


def conversion_serves_all_namespaces(bundle: Bundle) -> Iterator[str]:
    if conversions(bundle) and bundle.install_modes != (ALL_NAMESPACES,):
        yield f"{bundle.csv.source}: with a conversion webhook, {ALL_NAMESPACES} must be the only supported mode."


def converted_crds_are_the_bundles_own(bundle: Bundle) -> Iterator[str]:
    owned = {crd["name"] for crd in bundle.csv.owned_crds}
    names = [name for name, _ in conversions(bundle)]
    for name in sorted(set(names) - owned):
        yield f"{bundle.csv.source}: a webhook converts {name}, which the CSV does not own."
    for name in repeated(names):
        yield f"{bundle.csv.source}: more than one webhook converts {name}."
    for crd in (item for item in bundle.shipped if item.group_kind == CRD and item.name in names):
        if crd.manifest["spec"].get("preserveUnknownFields"):
            yield f"{crd.place}: with a conversion webhook, spec.preserveUnknownFields must be false."


def api_services_are_valid(bundle: Bundle) -> Iterator[str]:
    backends = set()
    for api in bundle.csv.owned_api_services:
        name = f"{api['version']}.{api['group']}"
        backends.add((name, api["deploymentName"], api.get("containerPort")))
        if not is_subdomain(name) or not is_subdomain(api.get("name") or name):
            yield f"{_place(bundle, api)}: its name, group and version must be lowercase DNS names."
    for name in repeated(sorted(backend[0] for backend in backends)):
        yield f"{bundle.csv.source}: the APIService {name} is served from more than one Deployment or port."


def endpoints_can_be_reached(bundle: Bundle) -> Iterator[str]:
    deployments = {deployment["name"] for deployment in bundle.csv.deployments}
    for endpoint in bundle.csv.endpoints:
        place = _place(bundle, endpoint)
        if endpoint["deploymentName"] not in deployments:
            yield f"{place} names the Deployment {endpoint['deploymentName']!r}, which the CSV does not have."
        for field in ("containerPort", "targetPort"):
            port = endpoint.get(field) or 0
            if not (is_label(port) if isinstance(port, str) else type(port) is int and 0 <= port <= _MAX_PORT):
                yield f"{place}: {field} is not a valid port."


def services_can_be_made(bundle: Bundle) -> Iterator[str]:
    names = sorted({deployment["name"] for deployment in bundle.csv.serving_deployments})
    for name in repeated(map(certificate_name, names)):
        yield f"{bundle.csv.source}: two Deployments would share the certificate {name}. Rename one."
    if any(endpoints_can_be_reached(bundle)):
        return
    for name in names:
        for port in repeated(str(port) for port, _ in ports_of(bundle.csv, name)):
            yield f"{bundle.csv.source}: port {port} of the Service {service_name(name)} has more than one target."


SERVING_VALIDATORS: list[Check] = [
    webhooks_are_complete,
    webhook_names_are_valid,
    webhook_names_are_unique,
    webhooks_leave_the_cluster_repairable,
    conversion_serves_all_namespaces,
    converted_crds_are_the_bundles_own,
    api_services_are_valid,
    endpoints_can_be_reached,
    services_can_be_made,
]


def _place(bundle: Bundle, endpoint: dict[str, Any]) -> str:
    if endpoint in bundle.csv.webhooks:
        return f"{bundle.csv.source}: the webhook {endpoint['generateName']!r}"
    return f"{bundle.csv.source}: the APIService {endpoint['version']}.{endpoint['group']}"
