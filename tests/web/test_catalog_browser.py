import subprocess

import pytest
from playwright.sync_api import expect

from tests.support import until
from tests.support.bundles import as_tar, bundle_files, crd, csv, rule
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package, json_lines
from tests.web.markup import MARKUP, marked_up_catalog, marked_up_files

SLOW = 60_000


@pytest.fixture
def errors(page, product):
    """Signs in, and collects the console's errors."""
    found = []
    page.on("console", lambda message: message.type == "error" and found.append(message.text))
    page.on("pageerror", lambda error: found.append(error.message))
    page.goto(f"{product.url}/add-catalog/")
    page.locator("[name=login]").fill(product.username)
    page.locator("[name=password]").fill(product.password)
    page.get_by_role("button", name="Sign in").click()
    return found


def upload_catalog(page, product, name, documents):
    page.locator("[name=name]").fill(name)
    page.locator("[name=kind][value=upload]").check()
    file = {"name": "catalog.json", "mimeType": "application/json", "buffer": json_lines(documents).encode()}
    page.locator("[name=file]").set_input_files(file)
    page.get_by_role("button", name="Add", exact=True).click()
    page.wait_for_url(f"**/catalogs/{name}/")
    until(lambda: product.client.call("GET", f"catalogs/{name}/")["status"]["state"] == "Ready", "the catalog", 60)


def test_a_package_is_ready_after_a_few_clicks_and_one_pasted_command(page, product, errors):
    name, versions = "clicked", ("1.0.0", "1.1.0")
    crds = [crd(group=f"{name}.example.com")]
    files = {each: bundle_files(csv(each, rules=[rule("secrets")]), package=name, crds=crds) for each in versions}
    bundles = [fbc_bundle(name, each, files=files[each]) for each in versions]
    upload_catalog(page, product, name, [fbc_package(name), fbc_channel(name, *versions), *bundles])

    page.goto(f"{product.url}/packages/")
    page.get_by_label("Search").fill(name)
    page.wait_for_url(f"**/*q={name}*")
    page.get_by_role("link", name="Widgets").click()
    expect(page.locator("#risks .mode")).to_have_count(3, timeout=SLOW)
    page.get_by_role("link", name="Install", exact=True).click()
    page.get_by_label("Its own namespace").check()
    with page.expect_response("**/*version=1.0.0*"):
        page.get_by_label("Version").select_option("1.0.0")
    expect(page.locator("option[selected][value='1.0.0']")).to_be_attached()
    page.get_by_role("button", name="Review the plan").click()
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_label("Its own namespace")).to_be_checked()
    page.get_by_role("button", name="Review the plan").click()

    subprocess.run(["sh"], input=page.locator("#grant-command").text_content(), text=True, check=True, timeout=60)
    page.get_by_role("button", name="Install", exact=True).click()
    expect(page.locator("#state")).to_have_text("Ready", timeout=SLOW)
    pod = product.kube.get("apps/v1", "Deployment", "widgets-operator", name)["spec"]["template"]
    assert pod["metadata"]["annotations"]["olm.targetNamespaces"] == name
    assert errors == []


def test_markup_is_shown_as_text_and_no_script_of_a_package_runs(page, product, errors):
    name = "marked"
    upload_catalog(page, product, name, marked_up_catalog(name))
    digest = product.client.call("POST", "bundles/", file=as_tar(marked_up_files(name)))["digest"]
    package = f"{name}/{name}/"
    for path in (f"packages/?q={name}", f"packages/{package}", f"install/{package}", f"bundles/{digest}/"):
        page.goto(f"{product.url}/{path}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(script, img:not(.package-icon img), [href^=javascript])").count() == 0
        assert page.evaluate("window.ran") is None
    assert errors == []

    page.goto(f"{product.url}/package-icons/{package}")
    assert page.evaluate("[document.documentElement.tagName, window.ran, window.origin]") == ["svg", None, "null"]
