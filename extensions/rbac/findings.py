"""Looks for the table's risks in permissions and in objects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from extensions.manifests.kinds import is_built_in
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac import hazards
from extensions.rbac.hazards import Exposure, Hazard, Severity
from extensions.rbac.holdings import AGGREGATORS, OUTSIDERS, Holder, Holding
from extensions.rbac.interceptions import Interception, Power
from extensions.rbac.pods import PodAccess, PodRight, pod_rights
from extensions.rbac.rights import rights_beyond
from extensions.rbac.rules import Permission, PermissionSet, describe_rule, scoped_rules, where

Evidence = tuple[Exposure, str]

_CONTROLLERS_HOME = "kube-system"  # its accounts include the cluster's own controllers
_ADMIN_ROLES = {"cluster-admin", "admin", "edit"}
_EVERYONE = {"system:anonymous", "system:authenticated", "system:serviceaccounts", "system:unauthenticated"}
_ESCAPING_CAPABILITIES = {"ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO"}


def in_permissions(permissions: Iterable[Permission]) -> Iterator[Evidence]:
    behind: defaultdict[Exposure, set[Permission]] = defaultdict(set)
    for permission in set(permissions):
        for hazard in hazards.HAZARDS:
            if _gives(permission, hazard) and (finding := _graded(permission, hazard)):
                behind[finding].add(permission)
        if "*" in (permission.verb, permission.group, permission.resource.partition("/")[0], permission.url):
            behind[hazards.WILDCARDS].add(permission)
    for finding, found in behind.items():
        yield from ((finding, describe_rule(rule)) for rule in scoped_rules(PermissionSet(found).narrowest()))


def in_objects(manifests: Sequence[Manifest], since: Sequence[Manifest]) -> Iterator[Evidence]:
    rights, own = rights_beyond(since, manifests), _own_accounts(manifests)
    for subject, holding in rights.holdings.items():
        if subject.kind == AGGREGATORS:
            dangers = (text for finding, text in in_permissions(holding.permissions) if finding != hazards.WILDCARDS)
            yield from ((hazards.AGGREGATED, f"{subject} may {text}") for text in dangers)
        elif subject.kind != OUTSIDERS:  # a role that nobody is bound to gives the operator nothing
            yield from _in_holding(subject, holding)
            if subject not in own:
                yield hazards.EVERYONE if subject.name in _EVERYONE else hazards.OUTSIDE_SUBJECT, str(subject)
    for interception in rights.interceptions:
        yield from _in_interception(interception)
    for key, held in rights.pods.items():
        yield from ((finding, f"{key} {right}") for right in held if (finding := _of_pod(right)))


def _gives(permission: Permission, hazard: Hazard) -> bool:
    if permission.url or (permission.verb != "*" and permission.verb not in hazard.verbs):
        return False
    return any(
        permission.resource in (resource, "*", f"*/{resource.partition('/')[2]}")
        for group, resources in hazard.resources.items()
        if permission.group in (group, "*")
        for resource in resources
        if not permission.namespace or _works_in_a_role(permission.verb, hazard, resource)
    )


def _works_in_a_role(verb: str, hazard: Hazard, resource: str) -> bool:
    """Of the verbs on cluster-scoped kinds, only `bind` and `use` are checked in a namespace."""
    if resource == "clusterroles":
        return hazard.code == "bind"
    if resource == "securitycontextconstraints":
        return verb in ("use", "*")
    return resource not in ("users", "groups")


def _graded(permission: Permission, hazard: Hazard) -> Exposure | None:
    if permission.namespace and not hazard.in_namespace:
        return None
    mighty = hazards.MIGHTY_NAMES.get(hazard.code, ())
    if hazard.by_name and permission.name is not None and permission.name not in mighty:
        return _finding(hazard, hazard.by_name, "-by-name", ", limited by name")
    if hazard.in_namespace and permission.namespace == _CONTROLLERS_HOME:
        return _finding(hazard, hazard.cluster_wide, f"-in-{_CONTROLLERS_HOME}", f" in {_CONTROLLERS_HOME}")
    if hazard.in_namespace and permission.namespace:
        return _finding(hazard, hazard.in_namespace, "-in-namespace", " in a namespace")
    return _finding(hazard, hazard.cluster_wide, "", " in every namespace" if hazard.in_namespace else "")


def _finding(hazard: Hazard, severity: Severity, code_ending: str, title_ending: str) -> Exposure:
    return Exposure(hazard.code + code_ending, severity, hazard.title + title_ending, hazard.explanation)


def _in_holding(subject: Holder, holding: Holding) -> Iterator[Evidence]:
    yield from ((finding, f"{subject} may {text}") for finding, text in in_permissions(holding.permissions))
    for namespace, role in holding.outside_roles:
        yield _of_outside_role(role, namespace), f"{subject} holds {role} {where(namespace)}"
    for namespace, selector in holding.selectors:
        yield hazards.OUTSIDE_ROLE, f"{subject} holds every ClusterRole with {selector} {where(namespace)}"


def _of_outside_role(role: ObjectKey, namespace: str) -> Exposure:
    if role.namespace or role.name not in _ADMIN_ROLES:
        return hazards.OUTSIDE_ROLE
    return hazards.ADMIN_ROLE if namespace in ("", _CONTROLLERS_HOME) else hazards.NAMESPACE_ADMIN_ROLE


def _own_accounts(manifests: Sequence[Manifest]) -> set[Holder]:
    """Those that the bundle ships, or runs its pods as."""
    keys = map(ObjectKey.of, manifests)
    names = {f"{key.namespace}/{key.name}" for key in keys if key[:2] == ("", "ServiceAccount")}
    rights = (right for held in pod_rights(manifests).values() for right in held)
    names |= {right.detail for right in rights if right.access in (PodAccess.ACCOUNT, PodAccess.TOKENLESS_ACCOUNT)}
    return {Holder("ServiceAccount", name) for name in names}


def _in_interception(interception: Interception) -> Iterator[Evidence]:
    built_in = frozenset(r for r in interception.requests if is_built_in(r.group))
    if built_in and interception.power is not Power.ENFORCE:
        finding = hazards.VALIDATING_WEBHOOK if interception.power is Power.VALIDATE else hazards.MUTATING_WEBHOOK
        yield finding, str(interception._replace(requests=built_in))


def _of_pod(right: PodRight) -> Exposure | None:
    match right.access:
        case PodAccess.PRIVILEGED:
            return hazards.PRIVILEGED_POD
        case PodAccess.CAPABILITY if right.detail in _ESCAPING_CAPABILITIES:
            return hazards.PRIVILEGED_POD
        case PodAccess.HOST_READ | PodAccess.HOST_WRITE if right.detail == "/":
            return hazards.PRIVILEGED_POD
        case PodAccess.HOST_READ | PodAccess.HOST_WRITE | PodAccess.HOST_NAMESPACE | PodAccess.HOST_PORT:
            return hazards.HOST_POD
        case PodAccess.CAPABILITY | PodAccess.UNCONFINED:
            return hazards.LOOSE_POD
        case PodAccess.TOKEN:
            return hazards.TOKEN_SECRET
    return None
