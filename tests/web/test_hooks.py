import pytest
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from tests.api.support import Api
from tests.support.charts import SETTINGS, chart_files, job
from tests.support.hook_runs import failed_hook

LOOKING = """
apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data: {count: "{{ lookup "v1" "Secret" .Release.Namespace "theirs" | len }}"}
"""


@pytest.fixture
def url(operator):
    return f"/clusters/lab/extensions/{operator.name}/"


@pytest.fixture
def hook(operator):
    return failed_hook(operator.declare(files=chart_files()).run_pass())


def test_a_member_may_retry_a_failed_hook_and_is_offered_no_skip(signed_in, owner, hook, url):
    client, retry = signed_in(owner), f"{url}hooks/{hook.pk}/retry/"
    for response in (client.get(url), client.get(f"{url}hooks/")):
        assertContains(response, hook.message)
        assertContains(response, retry)
        assertNotContains(response, "/skip/")
    assertRedirects(client.post(retry), url)
    assertContains(client.get(f"{url}hooks/"), "attempt 2")
    assertContains(client.post(retry), "does not wait", status_code=409)


def test_an_approver_skips_a_hook_with_a_note(signed_in, administrator, hook, url):
    client, skip = signed_in(administrator), f"{url}hooks/{hook.pk}/skip/"
    assertContains(client.get(url), skip)
    assertContains(client.post(skip, {"note": " "}), 'id="id_note_error"')
    assertRedirects(client.post(skip, {"note": "It ran by hand."}), url)
    assertContains(client.get(f"{url}hooks/"), "It ran by hand.")
    assertNotContains(client.get(url), skip)


def test_a_review_has_hooks_and_lookups_and_hides_secret_values(signed_in, owner, operator, url):
    files = chart_files(SETTINGS, LOOKING, job("migrate", "pre-install,pre-upgrade", weight=5))
    operator.declare(files=files, by=owner, secret_values={"greeting": "hunter2-hunter2"}).reach("NeedsApproval")
    client, api = signed_in(owner), Api.of(owner)
    for response in (client.get(url), client.get(f"{url}revisions/1/")):
        for shown in ("pre-install, pre-upgrade · weight 5", f"Secret {operator.namespace}/theirs", "Provisional"):
            assertContains(response, shown)
        assertNotContains(response, "hunter2")

    revision = f"{url[1:]}revisions/1/"
    lookup = {"api_version": "v1", "kind": "Secret", "namespace": operator.namespace, "name": "theirs"}
    assert api.get(revision).items() >= {"format": "helm", "provisional": True, "lookups": [lookup]}.items()
    for part in ("manifests", "plan", "risks"):
        assert "hunter2" not in str(api.get(f"{revision}{part}/"))


def test_an_uninstall_names_the_hooks_that_it_runs(signed_in, owner, operator, url):
    operator.install(files=chart_files(SETTINGS, job("farewell", "pre-delete")))
    assertContains(signed_in(owner).get(f"{url}uninstall/"), "farewell", count=2)  # orphaning runs none
    assert [hook["name"] for hook in Api.of(owner).get(f"{url[1:]}removal/")["hooks"]] == ["farewell"]
