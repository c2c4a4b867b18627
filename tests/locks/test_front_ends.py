"""A lock in the dashboard, over REST and on the command line."""

import json

from pytest_django.asserts import assertContains, assertNotContains

from extensions.actions.accounts import update_account
from extensions.actions.previews import preview_extension
from extensions.jobs.wake import survey_soon
from extensions.models import Extension
from extensions.reviews.surveys import survey_account
from tests.api.support import Api
from tests.cli.running import leastwise
from tests.ingest.support import releases
from tests.locks.support import apply_grant, install_locked
from tests.support.bundles import bundle_files, config_map, crd, plain_files, write_folder
from tests.support.cluster import shell
from tests.support.uploads import add_catalog
from tests.web.test_installing import take


def page_of(operator):
    return f"/clusters/lab/extensions/{operator.name}/"


def test_the_page_says_locked_only_once_it_is(client, administrator, operator):
    client.force_login(administrator)
    operator.declare(locked=True).approve().run_pass()

    waiting = client.get(page_of(operator))
    for text in ("Lock pending", "--dry-run=server", "You apply these", "which runs example.com/widgets:1"):
        assertContains(waiting, text)
    assertNotContains(waiting, ">Locked<")

    apply_grant(operator).reach("Healthy")
    assertContains(client.get(page_of(operator)), ">Locked<")
    assertContains(client.get("/extensions/"), ">Locked<")


def test_a_large_grant_is_downloaded_and_not_pasted(client, administrator, operator):
    client.force_login(administrator)
    operator.declare(files=plain_files(config_map(text="x" * 200_000)), locked=True).approve().run_pass()

    response = client.get(page_of(operator))

    assertContains(response, f"-f {operator.name}-grant.yaml")
    assert len(response.content) < 50_000
    assertContains(client.get("/clusters/lab/grants/"), "--selector=leastwise.io/lock")


def test_the_wizard_offers_the_lock_with_its_cost(client, administrator, operator):
    client.force_login(administrator)
    add_catalog(administrator, *releases(operator, "1.0.0"))
    url = f"/install/shop/{operator.name}/"
    assertContains(client.get(url), "every new revision needs a cluster administrator to apply a new grant")
    assert not client.get(url).context["form"].initial["locked"]

    update_account(administrator, operator.account, requires_lock=True)
    assertContains(take("review", client, url), "The installer may write these")
    take("install", client, url)

    assert Extension.objects.get().locked


def test_a_preview_says_why_there_can_be_no_lock(administrator, operator):
    files = plain_files(config_map())
    secret = {"patches": [{"target": {"kind": "ConfigMap"}, "merge": {"data": {"password": "correct-horse"}}}]}
    declaration = {"namespace": operator.namespace, "service_account": "installer", "locked": True}
    declaration |= {"source": {"bundle": operator.upload(files)}, "secret_config": secret}

    blocked = preview_extension(administrator, operator.cluster, operator.name, declaration)["blocked"]

    assert (blocked["reason"], "/data/password" in blocked["message"]) == ("LockImpossible", True)


def test_rest_and_the_review_pages_show_the_lock(client, administrator, operator):
    install_locked(operator)
    survey_soon(operator.account)
    survey_account(operator.account.pk)
    api = Api.of(administrator)
    client.force_login(administrator)

    lock = api.call(200, "GET", f"clusters/lab/extensions/{operator.name}/lock/")

    assert (lock["state"], lock["grant"]["gaps"], lock["command"][:1]) == ("Locked", [], "(")
    assert api.call(200, "GET", f"clusters/lab/extensions/{operator.name}/")["status"]["lock"]["since"]
    for url in (
        f"/clusters/lab/service-accounts/{operator.account.pk}/",
        f"/admin/extensions/accountreview/{operator.account.pk}/change/",
    ):
        assertContains(client.get(url), "With every extension locked")


def test_the_command_line_prints_what_a_grant_allows_and_the_command_for_it(product, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    leastwise("login", "--data-dir", product.data_dir)
    write_folder(bundle_files(package="typed-lock", crds=[crd(group="typed-lock.example.com")]), tmp_path / "bundle")
    product.api("POST", "clusters/sandbox/namespaces/", {"name": "typed-lock"})
    product.api("POST", "clusters/sandbox/service-accounts/", {"namespace": "typed-lock", "name": "installer"})
    source = {"bundle": json.loads(leastwise("upload", tmp_path / "bundle", "-o", "json").stdout)["digest"]}
    declaration = {"namespace": "typed-lock", "service_account": "installer", "source": source, "locked": True}
    product.api("PUT", "clusters/sandbox/extensions/typed-lock/", declaration)

    printed = leastwise("get", "grant", "typed-lock", "-o", "sh")
    assert "The installer may write these" in printed.stderr
    assert "-o sh | sh" in leastwise("describe", "typed-lock").stdout
    assert shell(product.kube, printed.stdout).returncode == 0

    leastwise("wait", "typed-lock")
    assert "Locked. The cluster refuses" in leastwise("describe", "typed-lock").stdout
    product.api("DELETE", "clusters/sandbox/extensions/typed-lock/")
