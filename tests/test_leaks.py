"""Credentials and Secret values are planted in the running product, and looked for wherever it writes or shows."""

import base64
import html
import json
import re
import secrets
import threading
import uuid
from contextlib import contextmanager
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psycopg
import redis
import yaml
from psycopg import sql

from controlplane.local.datadir import DataDir
from extensions.rbac.grant import field_manager
from tests.support import until
from tests.support.bundles import as_tar, bundle_files, csv, manifest, plain_files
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
)
API_PARTS = ("", "manifests/", "grant/", "revisions/", "revisions/1/", "drift/")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def spellings(value):
    """As it is, in hex as Postgres prints bytes, and within base64 at each of the three alignments."""
    return [value, value.encode().hex(), *(encoded("x" * shift + value)[4:-4] for shift in range(3))]


def leaks(planted, places):
    return [
        (name, place)
        for name, value in planted.items()
        for place, text in places.items()
        if any(spelling in text for spelling in spellings(value))
    ]


@contextmanager
def monitoring(url):
    commands, end = [], uuid.uuid4().hex
    with redis.Redis.from_url(url, socket_timeout=None) as client, client.monitor() as monitor:

        def listen():
            while end not in (command := monitor.next_command()["command"]):
                commands.append(command)

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        try:
            yield commands
        finally:
            client.echo(end)
            listener.join(30)


def tables(url):
    with psycopg.connect(url) as database:
        names = [name for (name,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        rows = sql.SQL("SELECT each::text FROM {} each")
        return {name: str(database.execute(rows.format(sql.Identifier(name))).fetchall()) for name in names}


def pages(product):
    """Every page that links lead to, the admin's included. Of those that differ only in a number, the first few."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    login = f"{product.url}/accounts/login/"
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.open(login).read().decode())[1]
    form = {"csrfmiddlewaretoken": csrf, "login": product.username, "password": product.password}
    browser.open(login, urlencode(form).encode())
    seen, waiting, shapes = {}, ["/", "/admin/"], []
    while waiting:
        path = waiting.pop()
        shape = re.sub(r"/\d+/", "/N/", path)
        if path in seen or path.startswith(("/static/", "/api/")) or shapes.count(shape) >= 3:
            continue
        shapes.append(shape)
        seen[path] = browser.open(product.url + path).read().decode()
        waiting += map(html.unescape, re.findall(r'href="(/[^"?#]*)', seen[path]))
    bearer = {"Authorization": f"Bearer {DataDir(product.data_dir).secrets().metrics_token}"}
    metrics = Request(f"{product.url}/metrics", headers=bearer)
    return seen | {"/metrics": browser.open(metrics).read().decode()}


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

    def install(self, name, secret, **fields):
        digest = self.api.call("POST", "bundles/", file=as_tar(plain_files(secret)))["digest"]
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


def test_planted_credentials_and_secret_values_turn_up_nowhere(tmp_path, kube, private_registry):
    values = {name: f"{name}-{secrets.token_hex(12)}" for name in ("applied", "drifted", "rejected", "mistyped")}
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
            kept = tenant.install("kept", good, drift={"detect": "watch", "repair": False})
            not_json = {
                "type": "kubernetes.io/dockerconfigjson",
                "data": {".dockerconfigjson": encoded(values["rejected"])},
            }
            rejected = tenant.install("rejected", manifest("v1", "Secret", "bad", **not_json))
            not_text = manifest("v1", "Secret", "odd", stringData={"password": [values["mistyped"]]})
            refusals.append(api.request("POST", "bundles/", file=as_tar(plain_files(not_text))))
            assert [status for status, _ in refusals] == [400, 400]
            tenant.reach(kept, "Ready")
            kube.patch("v1", "Secret", "good", tenant.namespace, {"stringData": {"password": values["drifted"]}})
            ends = {kept: "Drifted", rejected: "Blocked", pulled: "NeedsPermissions", missing: "SourceUnavailable"}
            for route, end in ends.items():
                tenant.reach(route, end)
            until(lambda: any("Drifted" in body for body in delivered), "the sink to hear of the drift")

            routes = [f"{name}/" for name in API_LISTS] + [kept + part for part in API_PARTS]
            routes += [*tenant.routes, f"{rejected}manifests/"]
            shown = pages(product) | {route: json.dumps(api.call("GET", route)) for route in routes}
        stored = tables(stores["DATABASE_URL"])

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
    assert leaks({"plain": tenant.namespace}, stored)

    assert leaks(credentials | values, logs | shown | sent) == []
    assert leaks(credentials, stored) == []
    # Bundles and revisions have to hold what is applied. Nothing else does.
    holders = {place for _, place in leaks(values, stored)}
    assert holders <= {"extensions_bundle", "extensions_revision"}
    assert leaks({"drifted": values["drifted"]}, stored) == []
