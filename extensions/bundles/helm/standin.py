"""The API server that Helm gets in place of the real one: on loopback, read-only, and with no credential behind it."""

import json
import re
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from extensions.bundles.model import Api
from extensions.manifests.kinds import Resource
from extensions.manifests.objects import Manifest, is_label
from extensions.rbac.lookups import Lookup

Answer = Callable[[Lookup], Manifest | None]

_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/(?P<version>[^/]+)"
    r"(?:(?:/namespaces/(?P<namespace>[^/]+))?/(?P<plural>[^/]+)(?:/(?P<name>[^/]+))?)?"
)
_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_NOT_FOUND = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "NotFound", "code": 404}


class StandIn:
    """`served` is what a chart finds in `.Capabilities`. It can look up the `unlisted` kinds too."""

    def __init__(
        self, version: str, served: Mapping[Api, Resource], unlisted: Mapping[Api, Resource], answer: Answer
    ) -> None:
        self._version, self._served, self._known, self._answer = version, served, {**unlisted, **served}, answer
        self._prefix = f"/{secrets.token_hex(16)}"  # other users of this machine can reach the port too
        self._failure: Exception | None = None

    @contextmanager
    def serving(self) -> Iterator[tuple[str, str]]:
        """Its origin and its path. An error in answering a lookup is raised here, in the caller's thread."""
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                status, media_type, body = respond(self.path)
                self.send_response(status)
                self.send_header("Content-Type", media_type)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *arguments: Any) -> None:
                pass

        with _QuietServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.005], name="stand-in", daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}", self._prefix
            finally:
                server.shutdown()
        if self._failure:
            raise self._failure

    def _respond(self, target: str) -> tuple[HTTPStatus, str, Any]:
        path = urlsplit(target).path.removeprefix(self._prefix) if target.startswith(self._prefix) else ""
        if path in ("/api", "/apis"):
            return HTTPStatus.OK, _AGGREGATED, self._groups(core=path == "/api")
        try:
            body = self._read(path)
        except Exception as error:  # noqa: BLE001 (`serving` raises it)
            self._failure = error
            return HTTPStatus.INTERNAL_SERVER_ERROR, "application/json", {}
        return HTTPStatus.OK if body else HTTPStatus.NOT_FOUND, "application/json", body or _NOT_FOUND

    def _read(self, path: str) -> Manifest | None:
        if path == "/version":
            major, minor, *_ = [*re.findall(r"\d+", self._version), "", ""]
            return {"gitVersion": self._version, "major": major, "minor": minor}
        if not (found := _PATH.fullmatch(path)):
            return None
        group, version, namespace, plural, name = map(unquote, found.groups(""))
        api_version = f"{group}/{version}".removeprefix("/")
        resources = {each.plural: each for api, each in self._known.items() if api[:2] == (group, version)}
        if not plural:
            listed = [{"name": r.plural, "kind": r.kind, "namespaced": r.namespaced} for r in resources.values()]
            return {"groupVersion": api_version, "resources": listed} if listed else None
        if plural not in resources or (namespace and not is_label(namespace)) or not name.isprintable():
            return None
        resource = resources[plural]
        if name and resource.namespaced and not namespace:  # an API server has no such object either
            return None
        answer = self._answer(Lookup(api_version, resource.kind, plural, namespace, name))
        return answer and {"apiVersion": api_version, "kind": resource.kind + ("" if name else "List"), **answer}

    def _groups(self, *, core: bool) -> Manifest:
        groups: dict[str, dict[str, list[Manifest]]] = defaultdict(lambda: defaultdict(list))
        for (group, version, kind), resource in sorted(self._served.items()):
            scope = "Namespaced" if resource.namespaced else "Cluster"
            response = {"group": group, "version": version, "kind": kind}
            entry = {"resource": resource.plural, "responseKind": response, "scope": scope, "verbs": ["get", "list"]}
            groups[group][version] += [entry] if kind else []
        items = [
            {"metadata": {"name": group}, "versions": [{"version": v, "resources": r} for v, r in versions.items()]}
            for group, versions in groups.items()
            if core != bool(group)
        ]
        return {"apiVersion": "apidiscovery.k8s.io/v2", "kind": "APIGroupDiscoveryList", "items": items}


class _QuietServer(HTTPServer):
    def server_bind(self) -> None:
        """Without the look-up of this machine's name, which can take seconds."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Helm was stopped in mid-request."""
