"""Registers the APIs that an operator serves itself."""

from collections.abc import Iterator

from extensions.bundles.fields import RBAC
from extensions.bundles.model import Bundle, RenderOptions, account_of
from extensions.bundles.modes import Scope
from extensions.bundles.role_names import role_name
from extensions.bundles.serving import ca_annotations, service_reference
from extensions.manifests.identity import Manifest


def api_services(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    for entry in bundle.csv.owned_api_services:
        name = f"{entry['version']}.{entry['group']}"
        yield {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": name, "annotations": ca_annotations(entry["deploymentName"], options)},
            "spec": {
                "group": entry["group"],
                "version": entry["version"],
                "groupPriorityMinimum": 2000,
                "versionPriority": 15,
                "service": service_reference(entry, options),
            },
        }


def delegated_authentication(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    """An extension API server asks Kubernetes who its callers are, and what they may do."""
    serving = {entry["deploymentName"] for entry in bundle.csv.owned_api_services}
    for account in sorted({account_of(entry) for entry in bundle.csv.deployments if entry["name"] in serving}):
        delegator = {"name": role_name(options.name, account, "auth-delegator")}
        reader = {"name": role_name(options.name, account, "auth-reader"), "namespace": "kube-system"}
        for kind, role, metadata in (
            ("ClusterRole", "system:auth-delegator", delegator),
            ("Role", "extension-apiserver-authentication-reader", reader),
        ):
            yield {
                "apiVersion": f"{RBAC}/v1",
                "kind": f"{kind}Binding",
                "metadata": metadata,
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": role},
                "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": options.namespace}],
            }
