"""Finds what makes a registry+v1 bundle impossible to install, and what is only worth a warning."""

from collections.abc import Callable, Iterator
from typing import Any

from extensions.bundles.documents import API_VERSIONS
from extensions.bundles.model import Shipped
from extensions.bundles.registry_v1.csv import OperatorBundle, account_of
from extensions.bundles.registry_v1.modes import ALL_NAMESPACES
from extensions.bundles.registry_v1.serving import (
    ADMISSION_GROUP,
    ADMISSION_KINDS,
    CONVERSION,
    certificate_name,
    conversions,
    ports_of,
    service_name,
)
from extensions.bundles.validators import (
    NAME_RULE,
    apis_are_still_served,
    bindings_refer_to_roles,
    binds_a_role_that_is_not_shipped,
    binds_an_account_elsewhere,
    crd_names_are_unique,
    crds_can_be_served,
    operator_conditions_in,
    operator_conditions_in_roles,
    repeated,
    shipped_names_are_valid,
)
from extensions.manifests.kinds import CRD
from extensions.manifests.objects import ObjectKey, is_label, is_subdomain

Check = Callable[[OperatorBundle], Iterator[str]]

_MAX_PORT = 65535
_PROTECTED_GROUPS = ("*", "olm.operatorframework.io", "operators.coreos.com")
_PROTECTED_RESOURCES = {"*"} | {kind.lower() + ending for kind in ADMISSION_KINDS.values() for ending in ("", "s")}


def deployment_names_are_unique(bundle: OperatorBundle) -> Iterator[str]:
    for name in repeated(deployment["name"] for deployment in bundle.csv.deployments):
        yield f"{bundle.csv.source}: more than one Deployment is named {name!r}."


def generated_names_are_valid(bundle: OperatorBundle) -> Iterator[str]:
    named = [("Deployment", deployment["name"]) for deployment in bundle.csv.deployments]
    named += [("ServiceAccount", account) for account in bundle.csv.accounts]
    for kind, name in named:
        if not is_subdomain(name):
            yield f"{bundle.csv.source}: {name!r} is not a valid name for a {kind}: {NAME_RULE}."


def shipped_kinds_are_allowed(bundle: OperatorBundle) -> Iterator[str]:
    for item in bundle.shipped:
        if item.manifest["kind"] not in API_VERSIONS:
            yield f"{item.place}: a registry+v1 bundle may not ship this kind."


def owned_crds_are_shipped(bundle: OperatorBundle) -> Iterator[str]:
    shipped = {item.name for item in bundle.shipped if item.group_kind == CRD}
    for name in sorted({crd["name"] for crd in bundle.csv.owned_crds} - shipped):
        yield f"{bundle.csv.source}: owns the CustomResourceDefinition {name}, which is not in manifests/."


def owned_versions_are_valid(bundle: OperatorBundle) -> Iterator[str]:
    for crd in bundle.csv.owned_crds:
        if not is_label(crd["version"]):
            yield f"{bundle.csv.source}: {crd['version']!r} is not a valid version of {crd['name']}."


def webhooks_are_complete(bundle: OperatorBundle) -> Iterator[str]:
    for webhook in bundle.csv.webhooks:
        place = _place(bundle, webhook)
        if webhook["type"] not in (*ADMISSION_KINDS, CONVERSION):
            yield f"{place}: type must be {', '.join(ADMISSION_KINDS)} or {CONVERSION}."
            continue
        needed = ("admissionReviewVersions", "conversionCRDs" if webhook["type"] == CONVERSION else "sideEffects")
        yield from (f"{place}: {field} is missing." for field in needed if not webhook.get(field))


def webhook_names_are_valid(bundle: OperatorBundle) -> Iterator[str]:
    for webhook in bundle.csv.webhooks:
        name = webhook["generateName"]
        if not is_subdomain(name) or (webhook["type"] in ADMISSION_KINDS and name.count(".") < 2):
            yield f"{_place(bundle, webhook)}: generateName must be a domain name, such as 'widgets.example.com'."


def webhook_names_are_unique(bundle: OperatorBundle) -> Iterator[str]:
    for name in repeated(webhook["generateName"] for webhook in bundle.csv.webhooks):
        yield f"{bundle.csv.source}: more than one webhook is named {name!r}."


def webhooks_leave_the_cluster_repairable(bundle: OperatorBundle) -> Iterator[str]:
    for webhook in (webhook for webhook in bundle.csv.webhooks if webhook["type"] in ADMISSION_KINDS):
        for rule in webhook.get("rules", []):
            groups = rule.get("apiGroups", [])
            protected = [f"the API group {group!r}" for group in groups if group in _PROTECTED_GROUPS]
            if ADMISSION_GROUP in groups:
                names = [name for name in rule.get("resources", []) if name.lower() in _PROTECTED_RESOURCES]
                protected += [f"{name!r} in {ADMISSION_GROUP}" for name in names]
            yield from (f"{_place(bundle, webhook)} may not intercept {what}." for what in protected)


def conversion_serves_all_namespaces(bundle: OperatorBundle) -> Iterator[str]:
    if conversions(bundle) and bundle.install_modes != (ALL_NAMESPACES,):
        yield f"{bundle.csv.source}: with a conversion webhook, {ALL_NAMESPACES} must be the only supported mode."


def converted_crds_are_the_bundles_own(bundle: OperatorBundle) -> Iterator[str]:
    owned = {crd["name"] for crd in bundle.csv.owned_crds}
    names = [name for name, _ in conversions(bundle)]
    for name in sorted(set(names) - owned):
        yield f"{bundle.csv.source}: a webhook converts {name}, which the CSV does not own."
    for name in repeated(names):
        yield f"{bundle.csv.source}: more than one webhook converts {name}."
    for crd in (item for item in bundle.shipped if item.group_kind == CRD and item.name in names):
        if crd.manifest["spec"].get("preserveUnknownFields"):
            yield f"{crd.place}: with a conversion webhook, spec.preserveUnknownFields must be false."


def api_services_are_valid(bundle: OperatorBundle) -> Iterator[str]:
    backends = set()
    for api in bundle.csv.owned_api_services:
        name = f"{api['version']}.{api['group']}"
        backends.add((name, api["deploymentName"], api.get("containerPort")))
        if not is_subdomain(name) or not is_subdomain(api.get("name") or name):
            yield f"{_place(bundle, api)}: its name, group and version must be lowercase DNS names."
    for name in repeated(sorted(backend[0] for backend in backends)):
        yield f"{bundle.csv.source}: the APIService {name} is served from more than one Deployment or port."


def endpoints_can_be_reached(bundle: OperatorBundle) -> Iterator[str]:
    deployments = {deployment["name"] for deployment in bundle.csv.deployments}
    for endpoint in bundle.csv.endpoints:
        place = _place(bundle, endpoint)
        if endpoint["deploymentName"] not in deployments:
            yield f"{place} names the Deployment {endpoint['deploymentName']!r}, which the CSV does not have."
        for field in ("containerPort", "targetPort"):
            port = endpoint.get(field) or 0
            if not (is_label(port) if isinstance(port, str) else type(port) is int and 0 <= port <= _MAX_PORT):
                yield f"{place}: {field} is not a valid port."


def services_can_be_made(bundle: OperatorBundle) -> Iterator[str]:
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


VALIDATORS: list[Check] = [
    deployment_names_are_unique,
    generated_names_are_valid,
    shipped_names_are_valid,
    shipped_kinds_are_allowed,
    apis_are_still_served,
    bindings_refer_to_roles,
    crd_names_are_unique,
    crds_can_be_served,
    owned_crds_are_shipped,
    owned_versions_are_valid,
    *SERVING_VALIDATORS,
]


def advisories(bundle: OperatorBundle, objects: list[Shipped], namespace: str) -> Iterator[str]:
    """`objects` are the shipped ones, in their namespaces."""
    yield from ships_an_object_twice(objects)
    yield from asks_for_operator_conditions(bundle)
    yield from runs_as_an_unknown_account(bundle)
    yield from converts_with_an_undeclared_webhook(bundle)
    yield from binds_a_role_that_is_not_shipped(objects)
    yield from binds_an_account_elsewhere(objects, namespace)


def ships_an_object_twice(objects: list[Shipped]) -> Iterator[str]:
    seen: dict[ObjectKey, str] = {}
    for item in objects:
        key = ObjectKey.of(item.manifest)
        if earlier := seen.get(key):
            yield f"{item.place} takes the place of the one in {earlier}."
        seen[key] = item.source


def asks_for_operator_conditions(bundle: OperatorBundle) -> Iterator[str]:
    permissions = (*bundle.csv.permissions, *bundle.csv.cluster_permissions)
    yield from operator_conditions_in((rule for entry in permissions for rule in entry.rules), bundle.csv.source)
    yield from operator_conditions_in_roles(bundle.shipped)


def runs_as_an_unknown_account(bundle: OperatorBundle) -> Iterator[str]:
    known = {"default", *bundle.csv.accounts}
    known |= {item.name for item in bundle.shipped if item.group_kind == ("", "ServiceAccount")}
    for deployment in bundle.csv.deployments:
        if (account := account_of(deployment)) not in known:
            yield (
                f"{bundle.csv.source}: Deployment {deployment['name']} runs as the ServiceAccount {account}, "
                "which the bundle does not create. Its pods start only once that account exists."
            )


def converts_with_an_undeclared_webhook(bundle: OperatorBundle) -> Iterator[str]:
    declared = dict(conversions(bundle))
    for crd in (item for item in bundle.shipped if item.group_kind == CRD and item.name not in declared):
        if crd.manifest["spec"].get("conversion", {}).get("strategy") == "Webhook":
            yield f"{crd.place}: the CSV does not declare its conversion webhook, so that is applied unchanged."


def _place(bundle: OperatorBundle, endpoint: dict[str, Any]) -> str:
    if endpoint in bundle.csv.webhooks:
        return f"{bundle.csv.source}: the webhook {endpoint['generateName']!r}"
    return f"{bundle.csv.source}: the APIService {endpoint['version']}.{endpoint['group']}"
