"""The cluster as one installer sees it. There is no way to make a call here under another name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from extensions.kube.discovery import Locator
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import ConflictError, NotFoundError
from extensions.kube.events import write_event
from extensions.kube.streams import WatchStream
from extensions.kube.transport import JSON, Transport
from extensions.manifests.live.field_managers import FIELD_MANAGER
from extensions.manifests.objects import Manifest
from extensions.rbac.objects import Account
from extensions.rbac.rules import Permission, Rule

METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
PAGE_SIZE = 500
WHOLE_OBJECTS_PER_PAGE = 100
AUTHORIZATION = "authorization.k8s.io/v1"


class InstallerClient:
    def __init__(self, endpoint: Endpoint, account: Account, user_agent: str = "leastwise") -> None:
        if not (account.namespace and account.name):
            raise ValueError("An installer needs a namespace and a name.")
        self.account = account
        self.endpoint = endpoint
        self._transport = Transport(endpoint, {"Impersonate-User": account.username, "User-Agent": user_agent})

    @property
    def met_obstruction(self) -> bool:
        """Whether a call has failed on a webhook, or on one kind, which may have taken long."""
        return self._transport.met_obstruction

    def get(self, locator: Locator) -> Manifest | None:
        return self._read(locator, JSON)

    def metadata(self, locator: Locator) -> dict[str, Any] | None:
        """Far cheaper than `get` for a large object, and it does not fetch a Secret's data."""
        found = self._read(locator, METADATA_ONLY)
        return found and found["metadata"]

    def find(self, locator: Locator, label_selector: str, limit: int) -> list[Manifest]:
        query = {"labelSelector": label_selector, "limit": str(limit)}
        return self._transport.call("GET", locator.path, query=query).get("items") or []

    def versions(self, locator: Locator, label_selector: str) -> tuple[dict[str, str], str]:
        """The resourceVersion of each object by name, and that of the list, from which to watch."""
        path, query = _selecting(locator, label_selector)
        versions = {}
        for page in self._pages(path, query, METADATA_LIST, PAGE_SIZE):
            for item in page.get("items") or ():
                versions[item["metadata"]["name"]] = item["metadata"]["resourceVersion"]
        return versions, page["metadata"]["resourceVersion"]

    def every(self, locator: Locator) -> Iterator[Manifest]:
        """Each object of a collection. A page is fetched only when it is reached."""
        for page in self._pages(locator.path, {}, JSON, WHOLE_OBJECTS_PER_PAGE):
            yield from page.get("items") or ()

    def every_metadata(self, locator: Locator) -> Iterator[dict[str, Any]]:
        for page in self._pages(locator.path, {}, METADATA_LIST, PAGE_SIZE):
            yield from (item["metadata"] for item in page.get("items") or ())

    def count(self, locator: Locator) -> int:
        page = self._transport.call("GET", locator.path, query={"limit": str(PAGE_SIZE)}, accept=METADATA_LIST)
        return len(page.get("items") or ()) + int(page["metadata"].get("remainingItemCount") or 0)

    def plurals(self, api_version: str) -> set[str]:
        """The kinds that are served in this version of a group."""
        found = self._read(Locator(api_version, ""), JSON) or {}
        return {resource["name"] for resource in found.get("resources") or ()}

    def watch(self, locator: Locator, label_selector: str, since: str, *, seconds: int, silence: float) -> WatchStream:
        """Changes to metadata. The server ends it after `seconds`, and it fails if nothing comes for `silence`."""
        path, query = _selecting(locator, label_selector)
        query.update(watch="true", resourceVersion=since, allowWatchBookmarks="true", timeoutSeconds=str(seconds))
        return WatchStream(self._transport.stream(path, query, METADATA_ONLY, silence), self.endpoint.server)

    def apply(self, locator: Locator, manifest: Manifest, *, dry_run: bool = False) -> Manifest:
        return self.apply_as(FIELD_MANAGER, locator, manifest, dry_run=dry_run)

    def apply_as(self, manager: str, locator: Locator, manifest: Manifest, *, dry_run: bool = False) -> Manifest:
        # Apply refuses unknown fields whatever it is told. To validate would parse the body again, for repeated keys.
        query = _writing(manager, dry_run=dry_run) | {"force": "true", "fieldValidation": "Ignore"}
        return self._transport.call(
            "PATCH", locator.path, query=query, body=manifest, content_type="application/apply-patch+yaml"
        )

    def patch(self, locator: Locator, operations: list[dict[str, Any]], *, dry_run: bool = False) -> Manifest:
        """A JSON Patch, for removing what apply leaves alone because another manager holds it."""
        query = _writing(FIELD_MANAGER, dry_run=dry_run)
        return self._transport.call(
            "PATCH", locator.path, query=query, body=operations, content_type="application/json-patch+json"
        )

    def patch_metadata(self, locator: Locator, as_read: dict[str, Any], **fields: Any) -> Manifest:
        """Set fields of the metadata, unless the object has left the UID or the version that `as_read` names."""
        fields |= {field: as_read[field] for field in ("uid", "resourceVersion") if field in as_read}
        return self.patch(locator, [{"op": "add", "path": f"/metadata/{f}", "value": v} for f, v in fields.items()])

    def rehearse_deletion(self, locator: Locator) -> None:
        with suppress(NotFoundError):
            self._transport.call("DELETE", locator.path, body={"dryRun": ["All"]})

    def rehearse_creation(self, locator: Locator, manifest: Manifest) -> None:
        """Ask admission about an object whose name is taken. A right to create that is limited by name will not do."""
        with suppress(ConflictError):
            query = _writing(FIELD_MANAGER, dry_run=True)
            self._transport.call("POST", locator._replace(name="").path, query=query, body=manifest)

    def delete(self, locator: Locator, uid: str, version: str = "") -> None:
        """Delete the object with this UID, and never one that has taken its name since, or left this `version`."""
        self._delete(locator, {"uid": uid} | ({"resourceVersion": version} if version else {}), "Background")

    def delete_alone(self, locator: Locator, uid: str) -> None:
        """Leave what it owns. It lingers until the garbage collector has set those objects free."""
        self._delete(locator, {"uid": uid}, "Orphan")

    def write_event(self, event: Manifest) -> None:
        write_event(self._transport, event)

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

    def _delete(self, locator: Locator, preconditions: dict[str, str], propagation: str) -> None:
        with suppress(NotFoundError):
            options = {"preconditions": preconditions, "propagationPolicy": propagation}
            self._transport.call("DELETE", locator.path, body=options)

    def _read(self, locator: Locator, accept: str) -> Manifest | None:
        try:
            return self._transport.call("GET", locator.path, accept=accept)
        except NotFoundError:
            return None

    def _pages(self, path: str, query: dict[str, str], accept: str, size: int) -> Iterator[dict[str, Any]]:
        query = query | {"limit": str(size)}
        while True:
            yield (page := self._transport.call("GET", path, query=query, accept=accept))
            if not (more := page["metadata"].get("continue")):
                return
            query["continue"] = more

    def _review(self, kind: str, spec: dict[str, Any]) -> dict[str, Any]:
        body = {"apiVersion": AUTHORIZATION, "kind": kind, "spec": spec}
        status: dict[str, Any] = self._transport.call("POST", f"/apis/{AUTHORIZATION}/{kind.lower()}s", body=body)[
            "status"
        ]
        return status


def _writing(manager: str, *, dry_run: bool) -> dict[str, str]:
    return {"fieldManager": manager} | ({"dryRun": "All"} if dry_run else {})


def _selecting(locator: Locator, label_selector: str) -> tuple[str, dict[str, str]]:
    """A right to list or watch that is limited by name holds only where a field selector gives that name."""
    query = {"labelSelector": label_selector}
    if locator.name:
        query["fieldSelector"] = "metadata.name=" + re.sub(r"[\\,=]", r"\\\g<0>", locator.name)
    return locator._replace(name="").path, query
