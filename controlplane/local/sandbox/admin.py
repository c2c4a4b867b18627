"""The sandbox's administrator: a small client with every right. The product itself never uses it."""

import base64
import json
import logging
import ssl
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
import yaml

from controlplane.local.host import StartError

Json = dict[str, Any]

APPLY = "application/apply-patch+yaml"
MERGE = "application/merge-patch+json"
WATCH_SECONDS = 300

logger = logging.getLogger(__name__)


class SandboxRefusal(StartError):
    """The API server answered with an error."""


FAILURES = (urllib3.exceptions.HTTPError, SandboxRefusal)


def kubeconfig(server: str, authority: str, user: str, token: str) -> str:
    cluster = {"server": server, "certificate-authority-data": base64.b64encode(authority.encode()).decode()}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "sandbox",
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
    }
    return yaml.safe_dump(document, sort_keys=False)


class Administrator:
    def __init__(self, admin_kubeconfig: Path) -> None:
        config = yaml.safe_load(admin_kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        self.server: str = cluster["server"]
        self.authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self._headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}"}
        tls = ssl.create_default_context(cadata=self.authority)
        self._pool = urllib3.PoolManager(ssl_context=tls, timeout=60, retries=False, maxsize=4)

    def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        as_user: str | None = None,
        content_type: str | None = None,
    ) -> tuple[int, Json]:
        default_type = MERGE if method == "PATCH" else "application/json"
        headers = self._headers | {"Content-Type": content_type or default_type}
        if as_user:
            headers["Impersonate-User"] = as_user
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        reply = self._pool.request(method, self.server + path, body=payload, headers=headers)
        return reply.status, reply.json() if reply.data.startswith(b"{") else {"message": reply.data.decode()}

    def call(self, method: str, path: str, body: Json | None = None, content_type: str | None = None) -> Json:
        return _accepted(method, path, *self.request(method, path, body, content_type=content_type))

    def attempt(self, method: str, path: str, body: Json | None = None) -> Json | None:
        """As `call`, but None where the object is gone, is there already, or has changed."""
        status, reply = self.request(method, path, body)
        return None if status in (404, 409) else _accepted(method, path, status, reply)

    def path(self, api_version: str, kind: str, name: str = "", namespace: str = "") -> str | None:
        """The address of an object, or of a list; None where the cluster does not serve the kind."""
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        for resource in self.request("GET", root)[1].get("resources", []):
            if resource["kind"] == kind and "/" not in resource["name"]:
                scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
                return f"{root}{scope}/{resource['name']}/{quote(name, safe='')}".removesuffix("/")
        return None

    def apply(self, manifest: Json, manager: str = "administrator") -> Json:
        api_version, kind, metadata = manifest["apiVersion"], manifest["kind"], manifest["metadata"]
        path = self.path(api_version, kind, metadata["name"], metadata.get("namespace", ""))
        if path is None:
            raise SandboxRefusal(f"The sandbox does not serve {kind} in {api_version}.")
        return self.call("PATCH", f"{path}?{urlencode({'fieldManager': manager, 'force': 'true'})}", manifest, APPLY)

    def follow(self, path: str) -> Iterator[Json]:
        """Every object of a list, and then each one that is added or changed, until the watch ends."""
        listing = self.call("GET", path)
        yield from listing["items"]
        query = f"watch=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={listing['metadata']['resourceVersion']}"
        url = f"{self.server}{path}?{query}"
        timeout = WATCH_SECONDS + 30
        with self._pool.request("GET", url, headers=self._headers, preload_content=False, timeout=timeout) as stream:
            for event in map(json.loads, stream):
                if event.get("type") in ("ADDED", "MODIFIED"):
                    yield event["object"]

    def is_ready(self) -> bool:
        try:
            return self.request("GET", "/readyz")[0] == 200
        except urllib3.exceptions.HTTPError:
            return False


def keep_following(cluster: Administrator, path: str, act: Callable[[Administrator, Json], None]) -> None:
    """A controller's loop. An object that is refused holds up no other, and comes again with the next watch."""
    while True:
        try:
            for found in cluster.follow(path):
                try:
                    act(cluster, found)
                except SandboxRefusal as refusal:
                    logger.warning("%s", refusal)
        except FAILURES as error:
            logger.warning("Lost the API server: %s", error)
        time.sleep(0.5)


def _accepted(method: str, path: str, status: int, reply: Json) -> Json:
    if status >= 300:
        raise SandboxRefusal(f"The sandbox answered {method} {path} with {status}: {reply.get('message')}")
    return reply
