"""Finds what makes a bundle impossible to install, and what is merely worth a warning."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from extensions.bundles.allowed import API_VERSIONS
from extensions.bundles.fields import RBAC
from extensions.bundles.model import Bundle
from extensions.manifests.kinds import CRD
from extensions.manifests.names import is_subdomain

RESERVED_PREFIX = "leastwise:"  # the names in a grant

Check = Callable[[Bundle], Iterator[str]]

_NAME_RULE = "use lowercase letters, digits, '-' and '.', and start and end with a letter or a digit"


def deployment_names_are_unique(bundle: Bundle) -> Iterator[str]:
    for name in _repeated(deployment["name"] for deployment in bundle.csv.deployments):
        yield f"{bundle.csv.source}: more than one Deployment is named {name!r}."


def generated_names_are_valid(bundle: Bundle) -> Iterator[str]:
    named = [("Deployment", deployment["name"]) for deployment in bundle.csv.deployments]
    named += [("ServiceAccount", account) for account in bundle.csv.accounts]
    for kind, name in named:
        if not is_subdomain(name):
            yield f"{bundle.csv.source}: {name!r} is not a valid name for a {kind}: {_NAME_RULE}."


def shipped_names_are_valid(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if item.name.startswith(RESERVED_PREFIX):
            yield f"{item.place}: names that start with {RESERVED_PREFIX!r} are reserved for grants."
        elif item.group_kind[0] != RBAC and not is_subdomain(item.name):
            yield f"{item.source}: {item.name!r} is not a valid name: {_NAME_RULE}."
        elif not _is_path_segment(item.name):
            yield f"{item.source}: {item.name!r} is not a valid name: it must be printable, with no '/' or '%'."


def shipped_kinds_are_allowed(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if item.manifest["kind"] not in API_VERSIONS:
            yield f"{item.place}: a registry+v1 bundle may not ship this kind."


def bindings_refer_to_roles(bundle: Bundle) -> Iterator[str]:
    allowed = {(RBAC, "RoleBinding"): ("Role", "ClusterRole"), (RBAC, "ClusterRoleBinding"): ("ClusterRole",)}
    for item in bundle.shipped:
        if not (kinds := allowed.get(item.group_kind)):
            continue
        role = item.manifest["roleRef"]
        if role["kind"] not in kinds:
            yield f"{item.place}: roleRef.kind must be {' or '.join(kinds)}."
        if role["name"].startswith(RESERVED_PREFIX):
            yield f"{item.place}: roles that start with {RESERVED_PREFIX!r} belong to grants and may not be bound."


def crd_names_are_unique(bundle: Bundle) -> Iterator[str]:
    crds = [item for item in bundle.shipped if item.group_kind == CRD]
    for name in _repeated(crd.name for crd in crds):
        sources = " and ".join(crd.source for crd in crds if crd.name == name)
        yield f"{sources}: each holds the CustomResourceDefinition {name}."


def crds_can_be_served(bundle: Bundle) -> Iterator[str]:
    for crd in (item for item in bundle.shipped if item.group_kind == CRD):
        spec, version = crd.manifest["spec"], crd.manifest["apiVersion"]
        if version != API_VERSIONS["CustomResourceDefinition"]:
            yield f"{crd.place} uses {version}. Since 1.22 Kubernetes serves only v1: choose a newer release."
        if crd.name != f"{spec['names']['plural']}.{spec['group']}":
            yield f"{crd.place}: the name must be spec.names.plural, a dot and spec.group."


def owned_crds_are_shipped(bundle: Bundle) -> Iterator[str]:
    shipped = {item.name for item in bundle.shipped if item.group_kind == CRD}
    for name in sorted(set(bundle.csv.owned_crds) - shipped):
        yield f"{bundle.csv.source}: owns the CustomResourceDefinition {name}, which is not in manifests/."


def needs_no_certificates(bundle: Bundle) -> Iterator[str]:
    if bundle.csv.webhooks:
        yield f"{bundle.csv.source}: declares webhooks (spec.webhookdefinitions), which Leastwise cannot install yet."
    if bundle.csv.owned_api_services:
        yield f"{bundle.csv.source}: owns APIServices (spec.apiservicedefinitions), which Leastwise cannot install yet."


VALIDATORS: list[Check] = [
    deployment_names_are_unique,
    generated_names_are_valid,
    shipped_names_are_valid,
    shipped_kinds_are_allowed,
    bindings_refer_to_roles,
    crd_names_are_unique,
    crds_can_be_served,
    owned_crds_are_shipped,
    needs_no_certificates,
]


def asks_for_operator_conditions(bundle: Bundle) -> Iterator[str]:
    permissions = (*bundle.csv.permissions, *bundle.csv.cluster_permissions)
    if any("operatorconditions" in rule.get("resources", []) for entry in permissions for rule in entry.rules):
        yield f"{bundle.csv.source}: asks for OperatorConditions, which Leastwise does not provide."


def runs_as_an_unknown_account(bundle: Bundle) -> Iterator[str]:
    known = {"default", *bundle.csv.accounts}
    known |= {item.name for item in bundle.shipped if item.group_kind == ("", "ServiceAccount")}
    for deployment in bundle.csv.deployments:
        pod = deployment["spec"]["template"]["spec"]
        account = pod.get("serviceAccountName") or pod.get("serviceAccount") or "default"
        if account not in known:
            yield (
                f"{bundle.csv.source}: Deployment {deployment['name']} runs as the ServiceAccount {account}, "
                "which the bundle does not create. Its pods start only once that account exists."
            )


def converts_with_an_undeclared_webhook(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if item.group_kind == CRD and item.manifest["spec"].get("conversion", {}).get("strategy") == "Webhook":
            yield f"{item.place}: the CSV does not declare its conversion webhook, so that is applied unchanged."


def ships_an_object_twice(bundle: Bundle) -> Iterator[str]:
    seen: dict[tuple[tuple[str, str], str], str] = {}
    for item in bundle.shipped:
        if earlier := seen.get((item.group_kind, item.name)):
            yield f"{item.place} takes the place of the one in {earlier}."
        seen[item.group_kind, item.name] = item.source


ADVISORIES: list[Check] = [
    ships_an_object_twice,
    asks_for_operator_conditions,
    runs_as_an_unknown_account,
    converts_with_an_undeclared_webhook,
]


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _is_path_segment(name: str) -> bool:
    return name.isprintable() and name not in (".", "..") and "/" not in name and "%" not in name
