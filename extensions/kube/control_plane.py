"""The few calls that Leastwise makes under its own identity."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote
from uuid import UUID

from extensions.kube.concurrency import together
from extensions.kube.discovery import Discovery, ServedKind
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import ForbiddenError, NotFoundError, UnauthorizedError, UnreachableError
from extensions.kube.events import write_event
from extensions.kube.lifetimes import account_token
from extensions.kube.transport import JSON, Transport
from extensions.manifests.kinds import Resource
from extensions.manifests.objects import Manifest

AGGREGATED_DISCOVERY = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")
)
PRIORITY_LEVEL_UID = "X-Kubernetes-PF-PriorityLevel-UID"


class ControlPlaneClient:
    def __init__(self, endpoint: Endpoint, user_agent: str = "leastwise") -> None:
        self._server, self._token = endpoint.server, account_token(endpoint)
        self._transport = Transport(endpoint, {"User-Agent": user_agent})

    def version(self) -> str:
        return str(self._transport.call("GET", "/version").get("gitVersion", ""))

    def fingerprint(self) -> str:
        """What sets this cluster apart, whatever its address, authority and keys. Empty if it does not say.

        An answer carries the UID of the priority level that served it. For a health check, which anyone may ask for,
        that is `exempt`: an object that is made with the cluster, and kept in its etcd.
        """
        answer = self._transport.open("GET", "/livez", None, {})
        try:
            return str(UUID(answer.headers.getlist(PRIORITY_LEVEL_UID)[-1]))  # a proxy's own would come first
        except (IndexError, ValueError):
            return ""

    def username(self) -> str:
        return self._user()[0]

    def uid(self) -> str:
        """For a service account, the UID of its object, which Leastwise need not be allowed to read."""
        return self._user()[1]

    def discovery(self) -> Discovery:
        accepted = {"/version": JSON, "/api": AGGREGATED_DISCOVERY, "/apis": AGGREGATED_DISCOVERY}
        version, *lists = together(lambda path: self._transport.call("GET", path, accept=accepted[path]), accepted)
        served = (kind for listed in lists for group in listed.get("items", ()) for kind in _served(group))
        return Discovery(str(version.get("gitVersion", "")), served)

    def may_renew(self) -> bool:
        """Whether the credential is a service account's short-lived token, and that account may ask for another."""
        if not self._token:
            return False
        attributes = {"verb": "create", "resource": "serviceaccounts", "subresource": "token"}
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": attributes | self._token.account._asdict()},
        }
        answer = self._transport.call("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body=review)
        return isinstance(status := answer.get("status"), dict) and status.get("allowed") is True

    def renewed_token(self) -> str:
        """Another token for its own account. It lives as long, and deleting the same object revokes it."""
        if not (token := self._token):
            raise UnauthorizedError("The credential is not a service account's short-lived token.")
        namespace, name = (quote(part, safe="") for part in token.account)
        spec = {"expirationSeconds": int(token.lifetime.total_seconds()), "boundObjectRef": token.bound_to}
        request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": spec}
        match self._transport.call(
            "POST", f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token", body=request
        ):
            case {"status": {"token": str(renewed)}} if renewed.isascii() and renewed.isprintable():
                return renewed
        raise UnreachableError(f"{self._server} answered the TokenRequest with no token.")

    def write_event(self, event: Manifest) -> None:
        write_event(self._transport, event)

    def _user(self) -> tuple[str, str]:
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        try:
            answer = self._transport.call("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body=review)
            user = answer["status"]["userInfo"]
            return str(user["username"]), str(user.get("uid", ""))
        except ForbiddenError:  # everyone who is signed in may ask this
            raise UnauthorizedError(f"{self._server} takes the credential for an anonymous visitor.") from None
        except (NotFoundError, LookupError, TypeError):
            raise UnreachableError(f"{self._server} is not an API server of Kubernetes 1.28 or later.") from None


def _served(group: dict[str, Any]) -> Iterator[ServedKind]:
    name = group["metadata"].get("name", "")
    for version in group.get("versions", ()):
        for entry in version.get("resources", ()):
            if kind := (entry.get("responseKind") or {}).get("kind"):
                resource = Resource(name, kind, entry["resource"], entry["scope"] == "Namespaced")
                yield ServedKind(version["version"], resource)
