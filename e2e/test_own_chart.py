"""Leastwise's own image and chart, running. The tests share one release."""

import base64
import contextlib
import json
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import urllib3
import yaml
from playwright.sync_api import expect

from e2e.own_chart import CHART, NAMESPACE, ROLES, Release, in_namespace
from e2e.sample import PATIENCE, Sample, chart_files, eventually
from e2e.site import OUTSIDE, forwarded
from tests.roles.support import status
from tests.support import until
from tests.support.admission import ADMISSION, dead_webhook
from tests.support.bundles import manifest
from tests.support.git import GitServer
from tests.support.registry import serving


@pytest.fixture(scope="module")
def release(product, tmp_path_factory):
    with Release(product, tmp_path_factory.mktemp("own-chart")).installed() as release:
        yield release


@pytest.fixture(scope="module")
def home(release):
    return release.client.call("POST", "clusters/", {"name": "home", "in_cluster": True})


@pytest.fixture
def extension(release, home, kube):
    return Sample(release.client, kube, prefix="own", cluster=home["name"])


@pytest.fixture(scope="module")
def browser_context_args(browser_context_args):
    return browser_context_args | {"ignore_https_errors": True}  # the provider's certificate is the test's own


def config_map(name):
    return yaml.safe_dump(manifest("v1", "ConfigMap", name, data={"greeting": "hello"})).encode()


def test_it_installs_a_chart_in_the_cluster_that_it_runs_in(home, extension):
    assert home["identity"] == f"system:serviceaccount:{NAMESPACE}:leastwise"
    extension.install(chart_files(extension.name))
    assert extension.publish("hello", message="From a pod.")["message"] == "From a pod."
    assert extension.published("welcome"), "the hook has run"


def test_it_builds_a_kustomization_from_git_and_a_failed_fetch_leaves_no_zombie(release, extension, kube, tmp_path):
    git = GitServer(tmp_path, authority=release.certificate)
    git.commit(
        {"kustomization.yaml": b"namePrefix: built-\nresources: [plain.yaml]", "plain.yaml": config_map("plain")}
    )
    credential = {"name": "git", "docker_config": '{"auths": {}}', "authority": release.certificate}
    release.client.call("POST", "registry-credentials/", credential)
    with serving(git.respond, release.tls) as host, forwarded(port := int(host.partition(":")[2])):
        git.host = f"{OUTSIDE}:{port}"
        declaration = {"namespace": extension.namespace, "service_account": "installer", "source": {"git": git.url}}
        git.is_down = True
        release.client.call("PUT", extension.url, declaration)
        extension.reach("SourceUnavailable")
        git.is_down = False
        extension.reach("Healthy")
    assert kube.get("v1", "ConfigMap", "built-plain", extension.namespace)["data"] == {"greeting": "hello"}
    assert "zombie" not in release.run("worker-pulls", "sh", "-c", "cat /proc/[0-9]*/status")


def sign_in(page, release, **tampered):
    """Go to the provider with the request that Leastwise makes, but for these parameters. None leaves one out."""
    page.set_default_timeout(PATIENCE * 1000)
    page.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", OUTSIDE), lambda route: route.abort())  # a font
    page.goto(release.url)
    link = page.get_by_role("link", name="Sign in with single sign-on")
    if not tampered:
        return link.click()
    start = page.request.get(release.url + link.get_attribute("href"), max_redirects=0)
    endpoint, _, query = start.headers["location"].partition("?")
    parameters = {name: value for name, value in (dict(parse_qsl(query)) | tampered).items() if value}
    return page.goto(f"{endpoint}?{urlencode(parameters)}")


def consent(page, login):
    page.get_by_placeholder("Enter any login").fill(login)
    page.get_by_placeholder("and password").fill("any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()


def users(release):
    return {user["username"]: user for user in release.client.call("GET", "users/")["results"]}


def test_a_person_signs_in_through_a_certified_provider(release, page):
    sign_in(page, release)
    consent(page, "operations")
    page.get_by_role("link", name="operations", exact=True).wait_for()
    assert users(release)["operations"]["is_superuser"]
    assert page.request.get(release.url + page.locator("link[rel=stylesheet]").first.get_attribute("href")).ok


def test_the_provider_demands_pkce_and_checks_it(release, page):
    sign_in(page, release, code_challenge=None, code_challenge_method=None)
    expect(page.get_by_text("The provider did not sign you in.")).to_be_visible()
    assert "requires PKCE" in release.provider.log()

    sign_in(page, release, code_challenge="A" * 43)
    consent(page, "mismatched")
    page.get_by_text("The provider refused the exchange.").wait_for()
    assert "code_verifier does not match code_challenge" in release.provider.log()
    assert "mismatched" not in users(release)


@contextlib.contextmanager
def held_at_first_write(release, extension):
    """A webhook holds up the creation of the ConfigMap `first`. Gives whether it has come, and a way to let it go.

    Later writes belong in the block too, since the API server calls a deleted webhook for a moment longer.
    """
    asked, arrived, let_go = threading.Event(), threading.Event(), threading.Event()

    def respond(request):
        review = json.loads(request.body)
        write = review.pop("request")
        asked.set()
        if write["name"] == "first" and not write["dryRun"]:
            arrived.set()
            let_go.wait()
        answer = review | {"response": {"uid": write["uid"], "allowed": True}}
        request.answer(200, {"Content-Type": "application/json"}, json.dumps(answer).encode())

    def is_called():
        path = f"/api/v1/namespaces/{extension.namespace}/configmaps?dryRun=All"
        release.kube.request("POST", path, manifest("v1", "ConfigMap", "trial"))
        return asked.is_set()

    with serving(respond, release.tls) as host:
        guard = dead_webhook(extension, "configmaps")
        served = {"url": f"https://{host}/", "caBundle": base64.b64encode(release.certificate.encode()).decode()}
        guard["webhooks"][0] |= {"clientConfig": served, "timeoutSeconds": 30}
        release.kube.apply(manifest("v1", "Namespace", extension.namespace))
        release.kube.apply(guard)
        try:
            eventually(is_called, "the webhook to take effect")
            yield arrived.is_set, let_go.set
        finally:
            let_go.set()
            release.kube.delete(ADMISSION, guard["kind"], extension.name)


@contextlib.contextmanager
def no_new_pods(kube):
    kube.apply(in_namespace("ResourceQuota", "no-pods", spec={"hard": {"pods": "0"}}))
    eventually(lambda: kube.get("v1", "ResourceQuota", "no-pods", NAMESPACE)["status"], "the quota to count")
    try:
        yield
    finally:
        kube.delete("v1", "ResourceQuota", "no-pods", NAMESPACE)


def keep(kube, pod):
    """Its last status outlasts its deletion."""
    kube.patch("v1", "Pod", pod["metadata"]["name"], NAMESPACE, {"metadata": {"finalizers": ["leastwise.test/kept"]}})
    return pod


def ending(kube, pod):
    now = kube.get("v1", "Pod", pod["metadata"]["name"], NAMESPACE)
    return now["status"]["containerStatuses"][0]["state"].get("terminated")


def exit_code(kube, pod):
    """Wait for a pod that was kept to end, and let it go."""
    name = pod["metadata"]["name"]
    ended = eventually(lambda: ending(kube, pod), f"{name} to end")
    kube.patch("v1", "Pod", name, NAMESPACE, {"metadata": {"finalizers": None}})
    return ended["exitCode"]


def test_an_evicted_worker_finishes_its_pass(release, extension, kube):
    worker = keep(kube, release.pod("worker-passes"))
    name, readyz = worker["metadata"]["name"], f"http://{worker['status']['podIP']}:8080/readyz"
    extension.declare({"first.yaml": config_map("first"), "second.yaml": config_map("second")})
    extension.reach("ImpersonationDenied")

    # With new pods, its successor could do the work.
    with no_new_pods(kube), held_at_first_write(release, extension) as (has_arrived, let_go):
        extension.apply_grant()
        eventually(has_arrived, "the pass to write")
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        kube.call("POST", f"/api/v1/namespaces/{NAMESPACE}/pods/{name}/eviction", eviction)
        eventually(lambda: b"not taking tasks" in urllib3.request("GET", readyz, timeout=30).data, "it to drain")
        assert not kube.get("v1", "ConfigMap", "first", extension.namespace)
        let_go()
        assert exit_code(kube, worker) == 0
        assert (ended := extension.status())["state"] == "Ready", ended["message"]
        assert all(kube.get("v1", "ConfigMap", each, extension.namespace) for each in ("first", "second"))
    release.await_roles()


def test_the_roles_log_only_well_formed_lines_and_no_alarm(release):
    for role in ROLES:
        log = release.log(release.pod(role))
        assert all(line.startswith("timestamp=") for line in log.splitlines()), log
        assert "level=error" not in log
        assert "superuser" not in log
    assert not release.restarts()


def test_an_upgrade_drops_no_request_and_each_old_pod_ends_cleanly(release, kube):
    old = {role: keep(kube, release.pod(role)) for role in ROLES}
    answers = []

    def is_replaced():
        answers.append(status(release.port, "/accounts/login/"))
        return all(ending(kube, pod) for pod in old.values())

    release.helm("upgrade", "leastwise", CHART, "--reuse-values", "--set=settings.LEASTWISE_REVISIONS_KEPT=5")
    until(is_replaced, "the old pods to end", PATIENCE, pause=0.2)
    assert set(answers) == {200}
    assert {role: exit_code(kube, pod) for role, pod in old.items()} == dict.fromkeys(ROLES, 0)
    release.await_roles()
    release.run("web", "leastwise", "doctor")
