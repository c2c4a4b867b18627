"""Admission on the real API server: policies that refuse, webhooks that nothing serves, and one that trims."""

import base64
import json
import ssl
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from controlplane.local.host import LOOPBACK
from controlplane.local.sandbox.cluster import serving_pair
from tests.support import until
from tests.support.bundles import manifest

ADMISSION = "admissionregistration.k8s.io/v1"


def _matching(operator, resource, operations):
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": list(operations), "resources": [resource]}
    return [rule], {"matchLabels": {"kubernetes.io/metadata.name": operator.namespace}}


def policy(operator, resource, demand, operations=("CREATE", "UPDATE")):
    """A policy and its binding, for the operator's namespace alone."""
    rules, selector = _matching(operator, resource, operations)
    spec = {
        "matchConstraints": {"resourceRules": rules, "namespaceSelector": selector},
        "validations": [{"expression": demand, "message": "house rules"}],
    }
    binding = {"policyName": operator.name, "validationActions": ["Deny"]}
    return [
        manifest(ADMISSION, "ValidatingAdmissionPolicy", operator.name, spec=spec),
        manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", operator.name, spec=binding),
    ]


def dead_webhook(operator, resource):
    """It fails closed. Of the cluster's administrator it sees only creations, so that a test can still edit."""
    rules, selector = _matching(operator, resource, ("CREATE", "UPDATE"))
    spares = "request.operation == 'CREATE' || request.userInfo.username.startsWith('system:serviceaccount:')"
    hook = {
        "name": f"dead.{operator.group}",
        "rules": rules,
        "namespaceSelector": selector,
        "matchConditions": [{"name": "spares-the-editor", "expression": spares}],
        "clientConfig": {"service": {"namespace": operator.namespace, "name": "hook"}},
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return manifest(ADMISSION, "ValidatingWebhookConfiguration", operator.name, webhooks=[hook])


def is_admitted(operator, newcomer):
    """Whether admission would let an object like this be created."""
    path = operator.kube.path(newcomer["apiVersion"], newcomer["kind"], "", operator.namespace)
    return operator.kube.request("POST", f"{path}?dryRun=All", newcomer)[0] in (201, 409)


@contextmanager
def in_force(operator, *guards, refuses):
    """Someone else's admission objects, from when they stop the creation of `refuses` until they no longer do."""
    assert is_admitted(operator, refuses)
    for guard in guards:
        operator.kube.apply(guard)
    until(lambda: not is_admitted(operator, refuses), "admission to take effect")
    yield
    for guard in guards:
        operator.kube.delete(ADMISSION, guard["kind"], guard["metadata"]["name"])
    until(lambda: is_admitted(operator, refuses), "admission to end")


class _Trimmer(BaseHTTPRequestHandler):
    """Removes the field whose JSON pointer is the URL's path."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = base64.b64encode(json.dumps([{"op": "remove", "path": self.path.partition("?")[0]}]).encode()).decode()
        response = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review | {"response": response}).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def trimming_webhook(operator, resource, field):
    """Someone else's webhook, which takes a field out of whatever is created."""
    (certificate, key), context = serving_pair(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile("w") as pair:
        print(certificate + key, file=pair, flush=True)
        context.load_cert_chain(pair.name)
    with ThreadingHTTPServer((LOOPBACK, 0), _Trimmer) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        called = threading.Event()
        server.verify_request = lambda *request: called.set() or True
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        guard = dead_webhook(operator, resource) | {"kind": "MutatingWebhookConfiguration"}
        guard["webhooks"][0]["rules"][0]["operations"] = ["CREATE"]
        guard["webhooks"][0]["clientConfig"] = {
            "url": f"https://{LOOPBACK}:{server.server_port}{field}",
            "caBundle": base64.b64encode(certificate.encode()).decode(),
        }
        try:
            operator.kube.apply(guard)
            yield called
        finally:
            operator.kube.delete(ADMISSION, guard["kind"], operator.name)
            server.shutdown()
