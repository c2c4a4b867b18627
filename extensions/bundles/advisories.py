"""Finds what does not stop an install, and is worth a warning."""

from collections.abc import Callable, Iterator

from extensions.bundles.fields import RBAC
from extensions.bundles.model import REGISTRY_V1, Bundle, RenderOptions, Shipped, account_of
from extensions.bundles.placement import placed
from extensions.bundles.webhooks import conversions
from extensions.manifests.identity import ObjectKey
from extensions.manifests.kinds import CRD

Advisory = Callable[[Bundle, RenderOptions], Iterator[str]]


def ships_an_object_twice(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    seen: dict[ObjectKey, str] = {}
    for item in placed(bundle, options):
        key = ObjectKey.of(item.manifest)
        if earlier := seen.get(key):
            yield f"{item.place} takes the place of the one in {earlier}."
        seen[key] = item.source


def asks_for_operator_conditions(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    permissions = (*bundle.csv.permissions, *bundle.csv.cluster_permissions)
    asking = [(bundle.csv.source, [rule for entry in permissions for rule in entry.rules])]
    roles = [item for item in bundle.shipped if item.group_kind in ((RBAC, "Role"), (RBAC, "ClusterRole"))]
    for place, rules in asking + [(role.place, role.manifest.get("rules", [])) for role in roles]:
        if any(name.partition("/")[0] == "operatorconditions" for rule in rules for name in rule.get("resources", [])):
            yield f"{place}: asks for OperatorConditions, which Leastwise does not provide."


def runs_as_an_unknown_account(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    known = {"default", *bundle.csv.accounts}
    known |= {item.name for item in bundle.shipped if item.group_kind == ("", "ServiceAccount")}
    for deployment in bundle.csv.deployments:
        if (account := account_of(deployment)) not in known:
            yield (
                f"{bundle.csv.source}: Deployment {deployment['name']} runs as the ServiceAccount {account}, "
                "which the bundle does not create. Its pods start only once that account exists."
            )


def converts_with_an_undeclared_webhook(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    if bundle.format != REGISTRY_V1:
        return
    declared = dict(conversions(bundle))
    for crd in (item for item in bundle.shipped if item.group_kind == CRD and item.name not in declared):
        if crd.manifest["spec"].get("conversion", {}).get("strategy") == "Webhook":
            yield f"{crd.place}: the CSV does not declare its conversion webhook, so that is applied unchanged."


def binds_a_role_that_is_not_shipped(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    objects = placed(bundle, options)
    shipped = {ObjectKey.of(item.manifest) for item in objects}
    for binding in _bindings(objects):
        role = binding.manifest["roleRef"]
        namespace = ObjectKey.of(binding.manifest).namespace if role["kind"] == "Role" else ""
        if ObjectKey(RBAC, role["kind"], namespace, role["name"]) not in shipped:
            yield (
                f"{binding.place} refers to the {role['kind']} {role['name']}, which the bundle does not ship. "
                "It hands out whatever that role allows on the cluster."
            )


def binds_an_account_elsewhere(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    objects = placed(bundle, options)
    shipped = {ObjectKey.of(item.manifest) for item in objects}
    for binding in _bindings(objects):
        for subject in binding.manifest.get("subjects", []):
            key = ObjectKey("", subject["kind"], subject.get("namespace") or options.namespace, subject["name"])
            if key.kind == "ServiceAccount" and key.namespace != options.namespace and key not in shipped:
                yield f"{binding.place} gives rights to the {key}, which is outside the install namespace."


ADVISORIES: list[Advisory] = [
    ships_an_object_twice,
    asks_for_operator_conditions,
    runs_as_an_unknown_account,
    converts_with_an_undeclared_webhook,
    binds_a_role_that_is_not_shipped,
    binds_an_account_elsewhere,
]


def _bindings(objects: list[Shipped]) -> list[Shipped]:
    return [item for item in objects if item.group_kind in ((RBAC, "RoleBinding"), (RBAC, "ClusterRoleBinding"))]
