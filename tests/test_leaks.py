"""Credentials and Secret values are planted in the running product, and looked for wherever it writes or shows."""

import base64
import json
import re
import secrets
import uuid

import yaml

from controlplane.local.datadir import DataDir
from extensions.rbac.grant import field_manager
from tests.operations.support import leastwise
from tests.support import until
from tests.support.bundles import as_tar, bundle_files, csv, manifest, plain_files
from tests.support.charts import chart_files
from tests.support.leaks import encoded, leaks, monitoring, opened, pages, restored, tables
from tests.support.product import running
from tests.support.registry import serving
from tests.support.rest import RestClient

API_LISTS = (
    "clusters",
    "sinks",
    "sinks/hook/deliveries",
    "registry-credentials",
    "tokens",
    "bundles",
    "events",
    "audits",
    "approvals",
    "extensions",
    "export",
)
API_PARTS = ("", "manifests/", "grant/", "revisions/", "drift/", "objects/", "removal/")
REVISION_PARTS = ("", "manifests/", "plan/", "risks/")
DECLARED = ("namespace", "service_account", "source", "values", "drift")
STORED = ("applied", "secret value", "secret config", "next secret value", "next secret config")


TEMPLATES = """
apiVersion: v1
kind: Secret
metadata: {name: charted}
stringData:
  given: {{ .Values.password | quote }}
  generated: {{ $generated := randAlphaNum 24 }}{{ $generated | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: charted}
data:
  url: postgres://app:{{ .Values.password }}@db/app
  encoded: {{ .Values.password | b64enc | quote }}
  generated: {{ $generated | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: charted}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: charted}}
  template:
    metadata: {labels: {app: charted}}
    spec:
      containers:
        - name: app
          image: registry.example.com/app:1
          livenessProbe: {httpGet: {port: 80, scheme: {{ ternary .Values.password "HTTP" .Values.refused | quote }}}}
          args: ["--login={{ .Values.password }}", "--peer={{ $generated }}"]
          env: [{name: LOGIN, value: {{ .Values.password | quote }}}]
{{ if .Values.broken }}{{ fail (print "cannot use " .Values.password) }}{{ end }}
"""


class Tenant:
    def __init__(self, api, kube):
        self.api, self.kube, self.namespace = api, kube, f"leaks-{uuid.uuid4().hex[:8]}"
        api.call("POST", "clusters/", {"name": "lab", "kubeconfig": kube.kubeconfig()})
        api.call("POST", "clusters/lab/namespaces/", {"name": self.namespace})
        api.call("POST", "clusters/lab/service-accounts/", {"namespace": self.namespace, "name": "installer"})
        self.routes = []

    def declare(self, name, source, **fields):
        route = f"clusters/lab/extensions/{self.namespace}-{name}/"
        body = {"namespace": self.namespace, "service_account": "installer", "source": source, **fields}
        self.api.call("PUT", route, body)
        self.routes.append(route)
        return route

    def install(self, name, files, **fields):
        digest = self.api.call("POST", "bundles/", file=as_tar(files))["digest"]
        route = self.declare(name, {"bundle": digest}, **fields)
        self.reach(route, "NeedsPermissions")
        for granted in self.api.call("GET", f"{route}grant/")["items"]:
            self.kube.apply(granted, manager=field_manager(f"{self.namespace}-{name}"))
        self.api.call("POST", f"{route}reconcile/")
        return route

    def reach(self, route, wanted):
        def has_reached():
            status = self.api.call("GET", route)["status"]
            return wanted in (status["state"], status["reason"])

        until(has_reached, f"{route} to be {wanted}", 60, pause=0.2)

    def answers(self, route):
        """What each route of an extension says."""
        numbers = [revision["number"] for revision in self.api.call("GET", f"{route}revisions/")["results"]]
        parts = [*API_PARTS, *(f"revisions/{number}/{part}" for number in numbers for part in REVISION_PARTS)]
        return {route + part: json.dumps(self.api.call("GET", route + part)) for part in parts}


def sealed_fields(password, variable):
    config = {"deploymentConfig": {"env": [{"name": "UPSTREAM", "value": variable}]}}
    return {"secret_values": {"password": password}, "secret_config": config}


def live_a_charts_life(tenant, values):
    """Install, drift, plan, fail and change. It adds the generated password to `values`, and returns what was shown."""
    api, kube, first = tenant.api, tenant.kube, sealed_fields(values["secret value"], values["secret config"])
    route = tenant.install(
        "chart",
        chart_files(TEMPLATES, values={"password": "", "broken": False, "refused": False}),
        values={"replicas": 1},
        drift={"repair": False},
        **first,
    )
    tenant.reach(route, "Ready")
    secret = kube.get("v1", "Secret", "charted", tenant.namespace)
    values["generated"] = base64.b64decode(secret["data"]["generated"]).decode()
    deployment = kube.get("apps/v1", "Deployment", "charted", tenant.namespace)
    assert all(values[name] in json.dumps(deployment) for name in ("secret value", "secret config", "generated"))

    kube.patch("v1", "ConfigMap", "charted", tenant.namespace, {"data": {"url": "edited", "generated": "edited"}})
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    container["args"].append("--debug")
    container["env"] = [{"name": "COPY", "value": values["secret value"]}]
    kube.patch("apps/v1", "Deployment", "charted", tenant.namespace, {"spec": deployment["spec"]})
    until(lambda: len(api.call("GET", f"{route}drift/")["results"]) >= 2, "both drifts", 60, pause=0.2)
    declared = {name: value for name, value in api.call("GET", route).items() if name in DECLARED}
    changed = declared | sealed_fields(values["next secret value"], values["next secret config"])
    metadata = {"name": route.split("/")[-2]}
    document = {"apiVersion": "leastwise.io/v1", "kind": "Extension", "metadata": metadata, "spec": changed}
    shown = {
        "a plan": api.call("POST", f"{route}plan/", changed),
        "a plan that fails": api.call("POST", f"{route}plan/", changed | {"values": {"broken": True}}),
        "a diff": api.call("POST", "apply/", {"documents": [document], "dry_run": True, "plans": True}),
    }
    assert {item["kind"] for item in shown["a plan"]["plan"]["changed"]} == {"ConfigMap", "Deployment", "Secret"}
    assert "cannot use" in shown["a plan that fails"]["blocked"]["message"]

    for switch, reason in (("refused", "ApplyRejected"), ("broken", "InvalidBundle")):
        api.call("PATCH", route, {"values": {switch: True}, "approval": "never"})
        tenant.reach(route, reason)
        shown[reason] = api.call("GET", route)
    assert "Unsupported value" in shown["ApplyRejected"]["status"]["message"]
    shown["a change"] = api.call("PUT", route, changed | {"approval": "always"})
    api.call("PATCH", route, {"values": {"replicas": 2}})
    tenant.reach(route, "NeedsApproval")
    return {place: json.dumps(answer) for place, answer in shown.items()} | tenant.answers(route)


def test_planted_credentials_and_secret_values_turn_up_nowhere(tmp_path, kube, private_registry):
    values = {name: secrets.token_hex(12) for name in (*STORED, "drifted", "rejected", "mistyped")}
    credentials = {
        "cluster token": yaml.safe_load(kube.kubeconfig())["users"][0]["user"]["token"].rpartition(".")[2],
        "refused cluster token": secrets.token_hex(),
        "registry password": private_registry.password,
        "sink URL": secrets.token_hex(),
    }
    delivered = []

    def sink(request):
        delivered.append(request.body.decode())
        request.answer(500 if len(delivered) == 1 else 200, body=request.path.encode())

    with running(tmp_path / "data") as product, serving(sink) as sink_host:
        stores = dict(re.findall(r"(\w+)='(.*)'", DataDir(product.data_dir).env_file.read_text()))
        with monitoring(stores["REDIS_URL"]) as commands:
            credentials["API token"] = product.client.call("POST", "tokens/", {"name": "planted"})["secret"]
            api = RestClient(product.url, credentials["API token"])
            hook = {"name": "hook", "url": f"http://{sink_host}/{credentials['sink URL']}"}
            credentials["sink secret"] = api.call("POST", "sinks/", hook)["secret"].removeprefix("whsec_")
            api.call(
                "POST", "registry-credentials/", {"name": "login", "docker_config": private_registry.docker_config}
            )
            tenant = Tenant(api, kube)
            wrong = kube.kubeconfig().replace(credentials["cluster token"], credentials["refused cluster token"])
            refusals = [api.request("PATCH", "clusters/lab/", {"kubeconfig": wrong})]

            pulled = tenant.declare("pulled", {"image": private_registry.push("leaks", bundle_files(csv()))})
            missing = tenant.declare("missing", {"image": f"{private_registry.host}/missing"})
            good = manifest("v1", "Secret", "good", stringData={"password": values["applied"]})
            kept = tenant.install("kept", plain_files(good), drift={"detect": "watch", "repair": False})
            not_json = {
                "type": "kubernetes.io/dockerconfigjson",
                "data": {".dockerconfigjson": encoded(values["rejected"])},
            }
            rejected = tenant.install("rejected", plain_files(manifest("v1", "Secret", "bad", **not_json)))
            not_text = manifest("v1", "Secret", "odd", stringData={"password": [values["mistyped"]]})
            refusals.append(api.request("POST", "bundles/", file=as_tar(plain_files(not_text))))
            assert [status for status, _ in refusals] == [400, 400]
            tenant.reach(kept, "Ready")
            kube.patch("v1", "Secret", "good", tenant.namespace, {"stringData": {"password": values["drifted"]}})
            ends = {kept: "Drifted", rejected: "Blocked", pulled: "NeedsPermissions", missing: "SourceUnavailable"}
            for route, end in ends.items():
                tenant.reach(route, end)
            until(lambda: any("Drifted" in body for body in delivered), "the sink to hear of the drift")

            shown = live_a_charts_life(tenant, values) | tenant.answers(kept) | pages(product)
            routes = [*(f"{name}/" for name in API_LISTS), *tenant.routes, f"{rejected}manifests/"]
            shown |= {route: json.dumps(api.call("GET", route)) for route in routes}
        leastwise("backup", tmp_path / "backup.tar", "--data-dir", product.data_dir, "--without-keys")
        stored = tables(stores["DATABASE_URL"]) | {"a backup": restored(tmp_path / "backup.tar")}

    logs = {log.name: log.read_text() for log in (*product.data_dir.rglob("*.log"), tmp_path / "data.out")}
    sent = {
        "Redis": "\n".join(commands),
        "the sink": "\n".join(delivered),
        "Kubernetes Events": json.dumps(kube.list("v1", "Event", tenant.namespace)),
        "refusals": json.dumps(refusals),
    }
    # Each search must have had something to search.
    assert "leastwise.reconcile" in sent["Redis"]
    assert "Installed" in sent["Kubernetes Events"]
    assert "leastwise_" in shown["/metrics"]
    assert "password" in shown[f"/{kept}drift/"]
    assert any(tenant.namespace in log for log in logs.values())
    assert ("plain", "a backup") in leaks({"plain": tenant.namespace}, stored)

    found = leaks(credentials | values, logs | shown | sent | stored)
    assert not found, "\n".join(f"{name} in {place}" for name, place in found)

    # With the key, the same search finds what has to be kept, and nothing else.
    key = stores["LEASTWISE_ENCRYPTION_KEYS"]
    held = leaks(values, {"a backup": opened(stored["a backup"], key)})
    assert {name for name, _ in held} == {*STORED, "generated", "rejected"}
