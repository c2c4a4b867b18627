"""What a set of objects holds, for telling its own things from other people's."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from extensions.manifests.contents import pod_template
from extensions.manifests.kinds import own_crds
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.needs import parameters
from extensions.rbac.selectors import Requirement, Selector

Fields = dict[str, Any]

NETWORK_POLICY = ("networking.k8s.io", "NetworkPolicy")


class Contents:
    def __init__(self, manifests: Sequence[Manifest]) -> None:
        self._manifests = manifests
        self.objects = {ObjectKey.of(manifest): manifest for manifest in manifests}

    def ships(self, kind: str, namespace: str, name: object) -> bool:
        """For a kind of the core group."""
        return ObjectKey("", kind, namespace, str(name)) in self.objects

    @cached_property
    def crds(self) -> dict[str, tuple[str, str]]:
        """The group and kind that each of its own CRDs defines, by name."""
        specs = {crd["metadata"]["name"]: crd["spec"] for crd in own_crds(self._manifests)}
        return {name: (spec["group"], spec["names"]["kind"]) for name, spec in specs.items()}

    @cached_property
    def kinds(self) -> set[tuple[str, str]]:
        return set(self.crds.values())

    def steers_a_policy(self, key: ObjectKey) -> bool:
        return not self._parameters.isdisjoint((*key[:2], name) for name in ("", key.name))

    def has_pods(self, namespace: str, selector: Selector) -> bool:
        return any(home == namespace and selector.matches(labels) for home, labels in self._pod_labels)

    def lives_in(self, namespace: str) -> bool:
        """Without pods it is configuration, whose every namespace is its own."""
        homes = {home for home, _ in self._pod_labels}
        return not homes or namespace in homes or self.ships("Namespace", "", namespace)

    @cached_property
    def network_requirements(self) -> set[Requirement]:
        """What its NetworkPolicies ask of the labels of pods."""
        policies = (policy for key, policy in self.objects.items() if key[:2] == NETWORK_POLICY)
        return {each for policy in policies for each in _pod_requirements(policy.get("spec"))}

    def mounts_token(self, pod: Fields, namespace: str) -> bool:
        """A pod that does not say leaves it to its account."""
        account = self.objects.get(ObjectKey("", "ServiceAccount", namespace, account_name(pod)), {})
        said = (holder.get("automountServiceAccountToken") for holder in (pod, account))
        return next((value for value in said if value is not None), True) is not False

    @cached_property
    def _parameters(self) -> set[tuple[str, str, str]]:
        return {(found.group, found.kind, found.name) for found in parameters(self._manifests) if found.of_binding}

    @cached_property
    def _pod_labels(self) -> list[tuple[str, Fields]]:
        templates = ((key, pod_template(manifest)) for key, manifest in self.objects.items())
        return [(key.namespace, mapping(at(pods, "metadata", "labels"))) for key, pods in templates if pods]


def account_name(pod: Fields) -> str:
    return str(pod.get("serviceAccountName") or pod.get("serviceAccount") or "default")


def at(value: Any, *path: str) -> Any:
    for step in path:
        value = mapping(value).get(step)
    return value


def mapping(value: object) -> Fields:
    """A field of the wrong type gives no right: the API server refuses the object."""
    return value if isinstance(value, dict) else {}


def entries(value: object) -> list[Fields]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _pod_requirements(value: object) -> Iterator[Requirement]:
    for label, wanted in mapping(at(value, "podSelector", "matchLabels")).items():
        yield Requirement(label, "In", frozenset([str(wanted)]))
    for each in entries(at(value, "podSelector", "matchExpressions")):
        values = each["values"] if isinstance(each.get("values"), list) else ()
        yield Requirement(str(each.get("key")), str(each.get("operator")), frozenset(map(str, values)))
    for inner in (*mapping(value).values(), *entries(value)):
        yield from _pod_requirements(inner)
