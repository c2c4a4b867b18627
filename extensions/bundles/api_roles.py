"""Adds an operator's APIs to Kubernetes' own admin, edit and view roles."""

from collections.abc import Iterator
from typing import Any

from extensions.bundles.fields import RBAC
from extensions.bundles.model import Bundle, RenderOptions
from extensions.bundles.modes import Scope
from extensions.manifests.identity import Manifest

_VERBS = {"admin": ("*",), "edit": ("create", "update", "patch", "delete"), "view": ("get", "list", "watch")}


def aggregated_roles(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    if not options.config.get("aggregatedRoles", True):
        return
    for crd in bundle.csv.owned_crds:
        plural, _, group = crd["name"].partition(".")
        prefix = f"{crd['name']}-{crd['version']}"
        yield from _levels(prefix, group, plural)
        definition = _rule("apiextensions.k8s.io", "customresourcedefinitions", ("get",))
        yield _role(f"{prefix}-crdview", "view", definition | {"resourceNames": [crd["name"]]})
    for api in bundle.csv.owned_api_services:
        if api.get("name"):
            yield from _levels(f"{api['name']}-{api['version']}", api["group"], api["name"])


def _levels(prefix: str, group: str, resource: str) -> Iterator[Manifest]:
    for level, verbs in _VERBS.items():
        yield _role(f"{prefix}-{level}", level, _rule(group, resource, verbs))


def _rule(group: str, resource: str, verbs: tuple[str, ...]) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}


def _role(name: str, level: str, rule: dict[str, Any]) -> Manifest:
    metadata = {"name": name, "labels": {f"{RBAC}/aggregate-to-{level}": "true"}}
    return {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": metadata, "rules": [rule]}
