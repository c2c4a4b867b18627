import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from extensions.models import Bundle, Cluster, Extension, ServiceAccount, TargetNamespace, Token
from tests.support.bundles import as_tar, bundle_files
from tests.support.charts import chart_files
from tests.support.forms import form_data

RUNS_A_PROGRAM = """\
current-context: c
contexts: [{name: c, context: {cluster: c, user: c}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: c, user: {token: very-secret, exec: {command: aws}}}]
"""


def archive(content=None):
    return SimpleUploadedFile("widgets.tar.gz", content or as_tar(bundle_files()))


def installation(**fields):
    typed = {"cluster": "lab", "namespace": "shop", "service_account": "installer", "uninstall": "keep-data"}
    return typed | {"kind": "bundle", "file": archive()} | fields


def edited(extension, **fields):
    kept = {"bundle": extension.bundle.digest, "service_account": "installer", "uninstall": extension.uninstall}
    return kept | {"kind": "bundle", "generation": extension.generation} | fields


def test_an_uploaded_kubeconfig_connects_a_cluster(signed_in, administrator, kube, team):
    typed = {"name": "lab", "file": SimpleUploadedFile("config", kube.kubeconfig().encode()), "administrators": team.pk}
    assertRedirects(signed_in(administrator).post("/add-cluster/", typed), "/clusters/lab/")
    assert Cluster.objects.get().administrators.get() == team


def test_a_refused_kubeconfig_is_not_echoed_and_leads_to_the_identity(signed_in, administrator):
    response = signed_in(administrator).post("/add-cluster/", {"name": "cloud", "kubeconfig": RUNS_A_PROGRAM})
    assertContains(response, 'href="#identity"')
    assertContains(response, 'value="cloud"')
    assertNotContains(response, "very-secret")
    assert not Cluster.objects.exists()


def test_an_administrator_edits_and_deletes_what_a_cluster_holds(signed_in, administrator, operator, kube, team):
    client, account = signed_in(administrator), f"service-accounts/{operator.account.pk}"
    ServiceAccount.objects.update(uid="old", replacement_uid="new")

    def submit(path, **typed):
        assert client.get(f"/clusters/lab/{path}/").status_code == 200
        assert client.post(f"/clusters/lab/{path}/", typed).status_code == 302

    submit("kubeconfig", kubeconfig=kube.kubeconfig())
    submit("administrators", administrators=team.pk)
    submit(f"{account}/accept")
    submit(f"{account}/edit", approval_floor="always")
    assert list(ServiceAccount.objects.values_list("uid", "teams", "cluster__administrators")) == [
        ("new", None, team.pk)
    ]
    submit(f"{account}/delete")
    submit(f"namespaces/{operator.namespace}/delete")
    submit("delete")
    assert not Cluster.objects.exists()


def test_deleting_what_is_in_use_names_its_user(signed_in, administrator, waiting):
    for url in ("/clusters/lab/delete/", f"/bundles/{waiting.extension.bundle.digest}/delete/"):
        assertContains(signed_in(administrator).post(url), f"still used by extension {waiting.name}")


def test_a_bundle_is_uploaded_and_deleted(signed_in, owner, operator):
    response = signed_in(owner).post("/bundles/upload/", {"file": archive()})
    assert Bundle.objects.get().teams.get() == operator.team
    assertRedirects(signed_in(owner).post(response.url + "delete/"), "/bundles/")
    assert not Bundle.objects.exists()


def test_one_form_registers_everything_and_installs(signed_in, administrator, cluster):
    response = signed_in(administrator).post("/install/", installation(watch_namespaces="team-a, "))
    assertRedirects(response, "/clusters/lab/extensions/widgets/")
    assert str(Extension.objects.get().service_account) == "shop/installer"
    assert [namespace.name for namespace in cluster.namespaces.all()] == ["shop", "team-a"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "Not A Name"),
        ("namespace", "Shop!"),
        ("service_account", "a/b/c"),
        ("watch_namespaces", "UPPER"),
        ("watch_namespaces", "a\x00"),
        ("config", "key: [unclosed"),
        ("config", "- a list"),
        ("config", "unknown: 1"),
        ("poll_seconds", "1"),
        ("kind", "other"),
        ("maintenance_windows", "- {start: noon, hours: 1}"),
        ("progress_deadline_minutes", "0"),
        ("ignore", "kind: Service"),
        ("ignore", "- {kind: Service, 1: 2}"),
        ("ignore", "- {kind: Service, paths: [spec]}"),
        ("cluster", "a\x00"),
        ("bundle", "a\x00"),
        ("file", archive(b"not an archive")),
    ],
)
def test_a_mistake_is_shown_beside_its_field_and_nothing_is_stored(signed_in, administrator, cluster, field, value):
    response = signed_in(administrator).post("/install/", installation(**{field: value}))
    assertContains(response, f'id="id_{field}_error"')
    assert not any(model.objects.exists() for model in (Extension, Bundle, TargetNamespace, ServiceAccount))


def test_a_team_member_cannot_register_a_namespace_by_typing_it(signed_in, owner, operator):
    response = signed_in(owner).post("/install/", installation(service_account=str(operator.account)))
    assertContains(response, "Not a target namespace")
    assertContains(response, 'value="shop"')


def test_an_edit_removes_the_config_keys_that_were_taken_out(signed_in, owner, operator):
    extension = operator.declare(config={"deploymentConfig": {"nodeSelector": {"a": "x", "b": "y"}}}).extension
    url = f"/clusters/lab/extensions/{operator.name}/edit/"
    assertContains(signed_in(owner).get(url), "a: x")
    signed_in(owner).post(url, edited(extension, config="deploymentConfig: {nodeSelector: {a: z}}"))
    assert operator.extension.config == {"deploymentConfig": {"nodeSelector": {"a": "z"}}}


def test_drift_settings_are_saved_and_come_back_in_the_form(signed_in, owner, waiting):
    typed = {"detect": "poll", "repair": "False", "poll_seconds": 30, "ignore": "- kind: Service"}
    signed_in(owner).post(waiting.url + "edit/", edited(waiting.extension, **typed))
    assert waiting.extension.drift == {
        "detect": "poll",
        "repair": False,
        "poll_seconds": 30,
        "ignore": [{"kind": "Service"}],
    }
    response = signed_in(owner).get(waiting.url + "edit/")
    for shown in ('value="poll" selected', 'value="False" selected', 'value="30"', "- kind: Service"):
        assertContains(response, shown)


def test_one_file_of_manifests_is_uploaded_as_a_plain_bundle(signed_in, administrator):
    file = SimpleUploadedFile("release.yaml", b"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
    response = signed_in(administrator).post("/bundles/upload/", {"file": file}, follow=True)
    assertContains(response, "Plain manifests")
    assertNotContains(response, "Install modes")


def test_an_edit_does_not_overwrite_a_newer_change(signed_in, owner, waiting):
    typed = edited(waiting.extension)
    waiting.change(uninstall="orphan")
    assertContains(signed_in(owner).post(waiting.url + "edit/", typed), "has changed since you read it")
    assert waiting.extension.uninstall == "orphan"


def test_the_page_of_an_uninstalled_extension_leads_to_the_list(signed_in, owner, outsider, waiting):
    assertRedirects(signed_in(owner).post(waiting.url + "uninstall/", {"policy": "orphan"}), waiting.url)
    waiting.await_removal()
    assertRedirects(signed_in(owner).get(waiting.url), "/extensions/")
    assert signed_in(outsider).get(waiting.url).status_code == 404


def test_a_token_is_shown_once_and_works_until_it_is_revoked(signed_in, owner, outsider):
    client = signed_in(owner)
    response = client.post("/add-token/", {"name": "pipeline", "days": 7})
    secret = re.search(r"lw_\w+", response.text)[0]
    bearer, revoke = {"Authorization": f"Bearer {secret}"}, f"/tokens/{Token.objects.get().pk}/revoke/"
    assert "no-store" in response["Cache-Control"]
    assertNotContains(client.get("/tokens/"), secret)
    assert signed_in(outsider).post(revoke).status_code == 404
    assert client.get("/api/v1/clusters/", headers=bearer).status_code == 200
    signed_in(owner).post(revoke)
    assert client.get("/api/v1/clusters/", headers=bearer).status_code == 401


def test_choosing_a_cluster_fetches_its_suggestions(signed_in, owner, operator):
    response = signed_in(owner).get("/install/?cluster=lab", headers={"HX-Request": "true"})
    assertContains(response, f'<option value="{operator.account}">')
    assertNotContains(response, "<form")


def test_a_member_may_tighten_approval_but_not_go_below_the_floor(signed_in, waiting, owner):
    client, url = signed_in(owner), waiting.url + "edit/"
    assert "approval" in client.post(url, edited(waiting.extension, approval="never")).context["form"].errors
    assertRedirects(client.post(url, edited(waiting.extension, approval="always")), waiting.url)
    assert waiting.extension.approval == "always"


def test_an_edit_form_that_is_saved_untouched_changes_nothing(operator, owner, signed_in):
    operator.declare(files=chart_files(), values={"ratio": 1.0})
    client, url, before = signed_in(owner), f"/clusters/lab/extensions/{operator.name}/edit/", operator.extension
    assert client.post(url, form_data(client.get(url))).status_code == 302
    after = operator.extension
    assert (after.generation, after.scrutiny, repr(after.values)) == (1, before.scrutiny, "{'ratio': 1.0}")
