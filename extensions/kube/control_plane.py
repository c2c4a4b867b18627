"""The few calls that Leastwise makes under its own identity."""

from collections.abc import Iterator
from typing import Any

from extensions.kube.discovery import Discovery, ServedKind
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import ForbiddenError, NotFoundError, UnauthorizedError, UnreachableError
from extensions.kube.transport import Transport
from extensions.manifests.kinds import Resource

AGGREGATED_DISCOVERY = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")
)


class ControlPlaneClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._server = endpoint.server
        self._transport = Transport(endpoint, {"User-Agent": "leastwise"})

    def version(self) -> str:
        return str(self._transport.call("GET", "/version").get("gitVersion", ""))

    def username(self) -> str:
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        try:
            answer = self._transport.call("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body=review)
            return str(answer["status"]["userInfo"]["username"])
        except ForbiddenError:  # everyone who is signed in may ask this
            raise UnauthorizedError(f"{self._server} takes the credential for an anonymous visitor.") from None
        except (NotFoundError, LookupError, TypeError):
            raise UnreachableError(f"{self._server} is not an API server of Kubernetes 1.28 or later.") from None

    def discovery(self) -> Discovery:
        lists = (self._transport.call("GET", root, accept=AGGREGATED_DISCOVERY) for root in ("/api", "/apis"))
        served = (kind for listed in lists for group in listed.get("items", ()) for kind in _served(group))
        return Discovery(self.version(), served)


def _served(group: dict[str, Any]) -> Iterator[ServedKind]:
    name = group["metadata"].get("name", "")
    for version in group.get("versions", ()):
        for entry in version.get("resources", ()):
            if kind := (entry.get("responseKind") or {}).get("kind"):
                resource = Resource(name, kind, entry["resource"], entry["scope"] == "Namespaced")
                yield ServedKind(version["version"], resource)
