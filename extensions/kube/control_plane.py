"""The few calls that Leastwise makes under its own identity."""

from collections.abc import Iterator
from typing import Any

from extensions.kube.discovery import Discovery, ServedKind
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import ForbiddenError, NotFoundError, UnauthorizedError, UnreachableError
from extensions.kube.events import write_event
from extensions.kube.transport import Transport
from extensions.manifests.identity import Manifest
from extensions.manifests.kinds import Resource

AGGREGATED_DISCOVERY = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")
)


class ControlPlaneClient:
    def __init__(self, endpoint: Endpoint, user_agent: str = "leastwise") -> None:
        self._server = endpoint.server
        self._transport = Transport(endpoint, {"User-Agent": user_agent})

    def version(self) -> str:
        return str(self._transport.call("GET", "/version").get("gitVersion", ""))

    def username(self) -> str:
        return self._user()[0]

    def uid(self) -> str:
        """For a service account, the UID of its object, which Leastwise need not be allowed to read."""
        return self._user()[1]

    def discovery(self) -> Discovery:
        lists = (self._transport.call("GET", root, accept=AGGREGATED_DISCOVERY) for root in ("/api", "/apis"))
        served = (kind for listed in lists for group in listed.get("items", ()) for kind in _served(group))
        return Discovery(self.version(), served)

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
