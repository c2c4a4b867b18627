"""A platform engineer's week, in the dashboard alone."""

import csv as spreadsheet
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.bundles import bundle_files, crd, csv, rule
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package, json_lines
from tests.support.cluster import admin_environment
from tests.support.product import running
from tests.web.test_browser import SLOW, submit

PASSWORD = "a long enough password"
TEAMS = {"week-cache": "week-data", "week-queue": "week-data", "week-mesh": "week-network"}  # of each operator
RELEASES = {"1.0.0": [rule("configmaps")], "2.0.0": [rule("configmaps"), rule("secrets")]}


@pytest.fixture
def product(tmp_path_factory):
    """Its own, since other tests count on the shared one having a single cluster."""
    with running(tmp_path_factory.mktemp("week") / "data") as started:
        yield started


def catalog():
    for name in TEAMS:
        yield from (fbc_package(name), fbc_channel(name, *RELEASES))
        for version, rules in RELEASES.items():
            files = bundle_files(csv(version, rules=rules), package=name, crds=[crd(group=f"{name}.example.com")])
            yield fbc_bundle(name, version, files=files)


class Dashboard:
    def __init__(self, page, product, kube):
        self.page, self.product, self.kube = page, product, kube

    def follow(self, *links):
        for link in links:
            self.page.get_by_role("link", name=link, exact=True).first.click()

    def become(self, username, password=PASSWORD):
        self.page.context.clear_cookies()
        self.page.goto(f"{self.product.url}/accounts/login/")
        submit(self.page, "Sign in", login=username, password=password)

    def visit(self, path):
        self.page.goto(f"{self.product.url}/{path}")

    def await_state(self, state):
        expect(self.page.locator("#state")).to_have_text(state, timeout=SLOW)

    def add_user(self, username, choice):
        self.follow("Users", "Add user")
        self.page.get_by_label(choice, exact=True).check()
        submit(self.page, "Add", username=username, password=PASSWORD, again=PASSWORD)
        expect(self.page.get_by_text(f"The user {username} was added.")).to_be_visible()

    def grant(self, name):
        """As the cluster's administrator, who pastes the command that the page shows."""
        self.visit(f"clusters/week/extensions/{name}/")
        self.await_state("Needs permissions")
        command = self.page.locator("#grant-command").text_content()
        shell = admin_environment(self.kube, self.product.data_dir)
        subprocess.run(["sh"], input=command, text=True, check=True, timeout=60, env=shell, cwd=self.product.data_dir)
        self.await_state("Ready")


def test_a_week_from_connecting_a_cluster_to_uninstalling(page, product, kube):
    errors, dashboard = [], Dashboard(page, product, kube)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))

    dashboard.become(product.username, product.password)
    dashboard.follow("Clusters", "Add cluster")
    submit(page, "Connect", name="week", kubeconfig=kube.kubeconfig())
    expect(page.get_by_text("Connected to week")).to_be_visible()

    dashboard.follow("Catalogs", "Add catalog")
    page.get_by_label("An upload").check()
    upload = {"name": "catalog.json", "mimeType": "application/json", "buffer": json_lines(catalog()).encode()}
    page.locator("[name=file]").set_input_files(upload)
    submit(page, "Add", name="week")

    for team in sorted(set(TEAMS.values())):
        dashboard.follow("Teams", "Add team")
        submit(page, "Add", name=team)
        dashboard.add_user(f"{team}-member", team)
    dashboard.add_user("week-auditor", "Auditor")

    for name, team in TEAMS.items():
        dashboard.visit("clusters/week/add-namespace/")
        submit(page, "Register", name=name)
        dashboard.follow("Add service account")
        page.get_by_role("group", name="Teams", exact=True).get_by_label(team).check()
        submit(page, "Register", namespace=name, name="installer")
        dashboard.visit("install/?cluster=week")
        page.get_by_label("A package of a catalog").check()
        submit(page, "Install", package=name, version="1.x", namespace=name, service_account="installer")
    for name in TEAMS:
        dashboard.grant(name)

    dashboard.become("week-data-member")
    dashboard.follow("Extensions")
    expect(page.locator("#rows a.name")).to_have_text(["week-cache", "week-queue"])
    dashboard.follow("week-cache", "Edit")
    submit(page, "Save", version="2.x")
    dashboard.await_state("Needs approval")

    dashboard.become(product.username, product.password)
    dashboard.visit("clusters/week/extensions/week-cache/")
    submit(page, "Approve revision 2", note="It needs its Secrets.")
    dashboard.grant("week-cache")

    kube.patch("apps/v1", "Deployment", "widgets-operator", "week-mesh", {"spec": {"replicas": 7}}, "by-hand")
    dashboard.visit("clusters/week/extensions/week-mesh/drift/")
    change = page.locator("article", has_text="by-hand")
    expect(change.get_by_role("row", name="/spec/replicas")).to_contain_text("7", timeout=SLOW)

    dashboard.become("week-auditor")
    dashboard.visit("events/?extension=week-cache")
    page.get_by_label("Evidence").select_option("Evidence only")
    expect(page.get_by_role("link", name="CSV")).to_have_attribute("href", re.compile("evidence=true"))
    with page.expect_download() as download:
        dashboard.follow("CSV")
    evidence = spreadsheet.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    deeds = {(event["actor"], event["reason"]) for event in evidence}
    assert {("week-data-member", "Updated"), (product.username, "Approved")} <= deeds

    dashboard.become("week-network-member")
    dashboard.follow("Extensions", "week-mesh", "Uninstall")
    submit(page, "Uninstall")
    expect(page.get_by_text("week-mesh was uninstalled")).to_be_visible(timeout=SLOW)
    assert not kube.get("apps/v1", "Deployment", "widgets-operator", "week-mesh")
    assert errors == []
