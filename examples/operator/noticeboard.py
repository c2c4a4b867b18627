"""Noticeboard, a sample operator: it publishes each Notice in a ConfigMap.

Commands:
    run                  reconcile Notices, and serve their webhooks
    archive              keep a copy of every message in /archive, and serve that folder
    post NAME MESSAGE    make a Notice, and wait until it is published
    withdraw NAME        delete a Notice, and wait until it is gone
"""

import hmac
import json
import logging
import os
import signal
import ssl
import sys
import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Object = dict[str, Any]

GROUP = os.environ.get("API_GROUP", "noticeboard.examples.leastwise.io")
WATCHED = os.environ.get("WATCH_NAMESPACE", "").split(",")  # the empty name stands for all
FINALIZER = f"{GROUP}/withdraw"
MESSAGE_FIELD = {"v1alpha1": "text", "v1": "message"}
RESYNC_SECONDS = 10

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
CERTIFICATES = Path("/tmp/k8s-webhook-server/serving-certs")  # noqa: S108 - where OLM mounts them
ARCHIVE = Path("/archive")
MERGE, APPLY = "application/merge-patch+json", "application/apply-patch+yaml"

log = logging.getLogger("noticeboard")


class NotFound(OSError):
    pass


class Refused(OSError):
    """Asking again will not help."""


@cache
def _cluster_trust() -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ACCOUNT / "ca.crt")


def request(method: str, path: str, body: Object | None = None, content_type: str = MERGE) -> HTTPResponse:
    url = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}{path}"
    token = (ACCOUNT / "token").read_text()  # each time, since the kubelet renews it
    headers = {"Authorization": f"Bearer {token}", "Content-Type": content_type, "User-Agent": "noticeboard"}
    asked = Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    try:
        response: HTTPResponse = urlopen(asked, timeout=3 * RESYNC_SECONDS, context=_cluster_trust())  # noqa: S310
    except HTTPError as error:
        kind = {400: Refused, 404: NotFound, 422: Refused}.get(error.code, OSError)
        raise kind(json.load(error)["message"]) from None
    return response


def call(method: str, path: str, body: Object | None = None, content_type: str = MERGE) -> Object:
    with request(method, path, body, content_type) as response:
        return dict(json.load(response))


def apply(path: str, manifest: Object) -> Object:
    return call("PATCH", f"{path}?fieldManager=noticeboard&force=true", manifest, APPLY)


def notices(namespace: str) -> str:
    return f"/apis/{GROUP}/v1/namespaces/{namespace}/notices" if namespace else f"/apis/{GROUP}/v1/notices"


def watch(namespace: str, handle: Callable[[Object], None]) -> None:
    """Each watch begins with every Notice that exists, so ending it soon also retries what has failed."""
    while True:
        try:
            with request("GET", f"{notices(namespace)}?watch=true&timeoutSeconds={RESYNC_SECONDS}") as lines:
                for event in map(json.loads, lines):
                    if event["type"] == "ERROR":
                        raise OSError(event["object"]["message"])
                    if event["type"] != "DELETED":
                        _try_to(handle, event["object"])
        except (OSError, HTTPException, ValueError) as error:
            log.warning("Cannot watch %s: %s", namespace or "all namespaces", error)
            time.sleep(1)


def _try_to(handle: Callable[[Object], None], notice: Object) -> None:
    try:
        handle(notice)
    except OSError as error:
        log.warning("Notice %s/%s: %s", notice["metadata"]["namespace"], notice["metadata"]["name"], error)


def reconcile(notice: Object) -> None:
    metadata = notice["metadata"]
    path = f"{notices(metadata['namespace'])}/{metadata['name']}"
    config_map = f"/api/v1/namespaces/{metadata['namespace']}/configmaps/notice-{metadata['name']}"
    finalizers = metadata.get("finalizers", [])

    def set_finalizers(names: list[str]) -> None:
        call("PATCH", path, {"metadata": {"finalizers": names, "resourceVersion": metadata["resourceVersion"]}})

    if "deletionTimestamp" in metadata:
        if FINALIZER in finalizers:
            with suppress(NotFound):  # the garbage collector would do it too, but only after the Notice is gone
                call("DELETE", config_map)
            set_finalizers([name for name in finalizers if name != FINALIZER])
    elif FINALIZER not in finalizers:
        set_finalizers([*finalizers, FINALIZER])  # that change brings it back here
    elif (status := publish(notice, config_map)) != notice.get("status"):
        call("PATCH", f"{path}/status", {"status": status})


def publish(notice: Object, path: str) -> Object:
    """Write the ConfigMap, and return the Notice's status."""
    metadata, spec = notice["metadata"], notice["spec"]
    owner = {"apiVersion": f"{GROUP}/v1", "kind": "Notice", "name": metadata["name"], "uid": metadata["uid"]}
    owned = {"name": path.rpartition("/")[2], "ownerReferences": [owner | {"controller": True}]}
    data = {"message": spec["message"]}
    ready = {"type": "Ready", "status": "True", "reason": "Published", "message": f"It is in {owned['name']}."}
    try:
        if secret := spec.get("signWith"):
            data["signature"] = signature(spec["message"], metadata["namespace"], secret)
        apply(path, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": owned, "data": data})
    except OSError as error:
        ready |= {"status": "False", "reason": "NotPublished", "message": str(error)}
    return {"observedGeneration": metadata["generation"], "conditions": [ready]}


def signature(message: str, namespace: str, secret: str) -> str:
    """The operator's only use of its right to read Secrets."""
    data = call("GET", f"/api/v1/namespaces/{namespace}/secrets/{secret}").get("data", {})
    if "key" not in data:
        raise NotFound(f"The Secret {secret} has no entry named key.")
    return hmac.new(b64decode(data["key"]), message.encode(), "sha256").hexdigest()


def validate(review: Object) -> Object:
    if review["object"]["spec"]["message"].strip():
        return {"allowed": True}
    return {"allowed": False, "status": {"code": 422, "message": "spec.message must not be blank."}}


def convert(review: Object) -> Object:
    wanted = review["desiredAPIVersion"]
    for notice in review["objects"]:
        old, new = (MESSAGE_FIELD[version.rpartition("/")[2]] for version in (notice["apiVersion"], wanted))
        notice["apiVersion"] = wanted
        if old in (spec := notice.get("spec", {})):
            spec[new] = spec.pop(old)
    return {"convertedObjects": review["objects"], "result": {"status": "Success"}}


class Webhooks(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self._answer(HTTPStatus.OK if self.path == "/readyz" else HTTPStatus.NOT_FOUND, {})

    def do_POST(self) -> None:
        if not (webhook := {"/validate": validate, "/convert": convert}.get(self.path.partition("?")[0])):
            self._answer(HTTPStatus.NOT_FOUND, {})
            return
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = review.pop("request")
        self._answer(HTTPStatus.OK, review | {"response": webhook(asked) | {"uid": asked["uid"]}})

    def _answer(self, status: HTTPStatus, body: Object) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def serve(server: ThreadingHTTPServer, handle: Callable[[Object], None]) -> None:
    for namespace in WATCHED:
        Thread(target=watch, args=(namespace, handle), daemon=True).start()
    server.serve_forever()


def run() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATES / "tls.crt", CERTIFICATES / "tls.key")  # once, so a new one needs a restart
    server = ThreadingHTTPServer(("", 9443), Webhooks)
    # Each handshake is left to its request's thread, where a silent client holds up nobody else.
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    serve(server, reconcile)


def archive() -> None:
    def keep(notice: Object) -> None:
        metadata = notice["metadata"]
        (ARCHIVE / f"{metadata['namespace']}.{metadata['name']}").write_text(notice["spec"]["message"], "utf-8")

    serve(ThreadingHTTPServer(("", 8080), partial(SimpleHTTPRequestHandler, directory=str(ARCHIVE))), keep)


def post(name: str, message: str) -> None:
    manifest = {"apiVersion": f"{GROUP}/v1", "kind": "Notice", "metadata": {"name": name}, "spec": {"message": message}}

    def is_published() -> bool:
        notice = apply(_own_notice(name), manifest)
        status = notice.get("status", {})
        is_seen = status.get("observedGeneration") == notice["metadata"]["generation"]
        return bool(is_seen and status["conditions"][0]["status"] == "True")

    _wait_until(is_published)


def withdraw(name: str) -> None:
    def is_gone() -> bool:
        try:
            call("DELETE", _own_notice(name))
        except NotFound:
            return True
        return False

    _wait_until(is_gone)


def _own_notice(name: str) -> str:
    return f"{notices((ACCOUNT / 'namespace').read_text())}/{name}"


def _wait_until(is_done: Callable[[], bool]) -> None:
    """The operator may still be starting. The Job's deadline ends the wait."""
    while True:
        try:
            if is_done():
                return
        except Refused as error:
            sys.exit(str(error))
        except OSError as error:
            log.warning("Not yet: %s", error)
        time.sleep(1)


COMMANDS: dict[str, Callable[..., None]] = {"run": run, "archive": archive, "post": post, "withdraw": withdraw}

if __name__ == "__main__":
    logging.basicConfig(format="%(levelname)s %(message)s")
    # A container's first process ignores a signal that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if not (command := COMMANDS.get("".join(sys.argv[1:2]))):
        sys.exit(__doc__)
    command(*sys.argv[2:])
