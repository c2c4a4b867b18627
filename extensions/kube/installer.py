"""The cluster as one installer sees it. There is no way to make a call here under another name."""

from typing import Any

from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import NotFoundError
from extensions.kube.locator import Locator
from extensions.kube.transport import JSON, Transport
from extensions.manifests.identity import Manifest
from extensions.manifests.managers import FIELD_MANAGER
from extensions.rbac.rules import Permission, Rule
from extensions.rbac.subjects import Account

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
AUTHORIZATION = "authorization.k8s.io/v1"


class InstallerClient:
    def __init__(self, endpoint: Endpoint, account: Account, user_agent: str = "leastwise") -> None:
        if not (account.namespace and account.name):
            raise ValueError("An installer needs a namespace and a name.")
        self.account = account
        self._transport = Transport(endpoint, {"Impersonate-User": account.username, "User-Agent": user_agent})

    def get(self, locator: Locator) -> Manifest | None:
        return self._read(locator, JSON)

    def metadata(self, locator: Locator) -> dict[str, Any] | None:
        """Far cheaper than `get` for a large object, and it does not fetch a Secret's data."""
        found = self._read(locator, METADATA_ONLY)
        return found and found["metadata"]

    def find(self, locator: Locator, label_selector: str, limit: int) -> list[Manifest]:
        query = {"labelSelector": label_selector, "limit": str(limit)}
        return self._transport.call("GET", locator.path, query=query).get("items") or []

    def apply(self, locator: Locator, manifest: Manifest, *, dry_run: bool = False) -> Manifest:
        query = {"fieldManager": FIELD_MANAGER, "force": "true"} | ({"dryRun": "All"} if dry_run else {})
        return self._transport.call(
            "PATCH", locator.path, query=query, body=manifest, content_type="application/apply-patch+yaml"
        )

    def patch(self, locator: Locator, operations: list[dict[str, Any]]) -> Manifest:
        """A JSON Patch, for removing what apply leaves alone because another manager holds it."""
        query = {"fieldManager": FIELD_MANAGER}
        return self._transport.call(
            "PATCH", locator.path, query=query, body=operations, content_type="application/json-patch+json"
        )

    def delete(self, locator: Locator, uid: str) -> None:
        """Delete the object with this UID, and never one that has taken its name since."""
        options = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
        try:
            self._transport.call("DELETE", locator.path, body=options)
        except NotFoundError:
            return

    def rules(self, namespace: str) -> tuple[list[Rule], bool]:
        """The rules that hold in a namespace, and whether the API server could list them all."""
        status = self._review("SelfSubjectRulesReview", {"namespace": namespace})
        return [*(status.get("resourceRules") or ()), *(status.get("nonResourceRules") or ())], not status["incomplete"]

    def may(self, permission: Permission) -> bool:
        resource, _, subresource = permission.resource.partition("/")
        attributes = {
            "namespace": permission.namespace,
            "verb": permission.verb,
            "group": permission.group,
            "resource": resource,
            "subresource": subresource,
            "name": permission.name or "",
        }
        on_url = {"nonResourceAttributes": {"verb": permission.verb, "path": permission.url}}
        spec = on_url if permission.url else {"resourceAttributes": attributes}
        return bool(self._review("SelfSubjectAccessReview", spec)["allowed"])

    def _read(self, locator: Locator, accept: str) -> Manifest | None:
        try:
            return self._transport.call("GET", locator.path, accept=accept)
        except NotFoundError:
            return None

    def _review(self, kind: str, spec: dict[str, Any]) -> dict[str, Any]:
        body = {"apiVersion": AUTHORIZATION, "kind": kind, "spec": spec}
        status: dict[str, Any] = self._transport.call("POST", f"/apis/{AUTHORIZATION}/{kind.lower()}s", body=body)[
            "status"
        ]
        return status
