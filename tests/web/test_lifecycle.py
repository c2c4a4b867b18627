"""Sources, previews, findings, adoption and removal, as the dashboard shows them."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from extensions.models import Bundle, Event, Extension, Pull, ServiceAccount, TargetNamespace
from extensions.planning.findings import Finding
from tests.support.bundles import as_tar, bundle_files, config_map, csv, manifest
from tests.support.catalogs import fbc, fbc_bundle, fbc_channel, fbc_package
from tests.support.uploads import add_catalog

IMAGE = "127.0.0.1:1/bundle:1"  # no worker runs here, so it is never pulled


def url_of(operator):
    return f"/clusters/lab/extensions/{operator.name}/"


def typed_for(operator, **fields):
    where = {"cluster": "lab", "namespace": operator.namespace, "service_account": "installer"}
    return where | {"name": operator.name, "uninstall": "keep-data"} | fields


def offered(operator, *properties):
    bundle = fbc_bundle(operator.name, "1.0.0", *properties, files=operator.files(csv("1.0.0")))
    return [fbc_package(operator.name), fbc_channel(operator.name, "1.0.0"), bundle]


def needing(package):
    return {"type": "olm.package.required", "value": {"packageName": package, "versionRange": ">=0.0.1"}}


def follow(client, operator, **fields):
    typed = typed_for(operator, kind="package", package=operator.name, **fields)
    assertRedirects(client.post("/install/", typed), url_of(operator))
    operator.id = Extension.objects.get(name=operator.name).pk
    return operator


def stored():
    return [model.objects.count() for model in (Extension, Bundle, Event, TargetNamespace, ServiceAccount)]


def test_a_package_is_installed_and_its_page_says_why_this_version(signed_in, administrator, owner, operator):
    add_catalog(administrator, *offered(operator))
    client, window = signed_in(owner), '- {days: [sat], start: "02:00", hours: 4}'
    follow(client, operator, version="1.x", channels="stable", image="left over", maintenance_windows=window)
    assert operator.extension.source == {"package": operator.name, "version": "1.x", "channels": ["stable"]}
    assertContains(client.get("/extensions/?q=" + operator.name), f'<td class="text">{operator.name}')
    explanation = operator.run_pass().resolution["explanation"]
    response = client.get(url_of(operator))
    for words in (f"/packages/shop/{operator.name}/", "Sat from 02:00 UTC, for 4 hours"):
        assertContains(response, words)
    assertContains(response, f"<p>{explanation[0]}</p>", html=True)


def test_an_edit_moves_to_another_kind_of_source(signed_in, owner, waiting):
    typed = typed_for(waiting, kind="image", image=IMAGE, generation=1, progress_deadline_minutes=30)
    assertRedirects(signed_in(owner).post(waiting.url + "edit/", typed), waiting.url)
    assert (waiting.extension.source, waiting.extension.progress_deadline_minutes) == ({"image": IMAGE}, 30)
    assertContains(signed_in(owner).get(waiting.url + "edit/"), f'value="{IMAGE}"')


def test_every_tab_shows_an_extension_that_has_no_bundle_yet(signed_in, owner, operator):
    client = signed_in(owner)
    client.post("/install/", typed_for(operator, kind="image", image=IMAGE))
    for tab in ("", "objects/", "drift/", "revisions/", "permissions/", "events/", "edit/", "uninstall/", "adopt/"):
        assertContains(client.get(url_of(operator) + tab), operator.name)


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("package", {"kind": "package"}),
        ("version", {"kind": "package", "package": "demo", "version": "one or so"}),
        ("image", {"kind": "image", "image": "Not An Image"}),
        ("name", {"kind": "image", "image": IMAGE, "name": ""}),
    ],
)
def test_a_mistake_in_the_source_is_shown_beside_its_field(signed_in, owner, operator, field, typed):
    response = signed_in(owner).post("/install/", typed_for(operator, **typed))
    assert list(response.context["form"].errors) == [field]


def test_a_preview_stores_not_even_what_it_had_to_register(signed_in, administrator, operator):
    before, file = stored(), SimpleUploadedFile("widgets.tar.gz", as_tar(bundle_files()))
    typed = typed_for(operator, kind="bundle", file=file, namespace="brand-new", preview="true")
    response = signed_in(administrator).post("/install/", typed)
    for words in ("Objects added", "widgets-operator", 'value="brand-new"'):
        assertContains(response, words)
    assert stored() == before


def test_a_preview_asks_for_its_image_or_says_why_it_cannot(signed_in, administrator, operator):
    client, typed = signed_in(administrator), typed_for(operator, kind="image", image=IMAGE, preview="true")
    assertContains(client.post("/install/", typed | {"namespace": "brand-new"}), "connection refused")
    assertContains(client.post("/install/", typed), "connection refused")
    assert Pull.objects.get().reference == IMAGE


def test_a_preview_of_an_edit_sorts_the_objects_by_their_fate(signed_in, owner, operator):
    def frozen(value):
        return manifest("v1", "ConfigMap", "frozen", immutable=True, data={"key": value})

    operator.install(csv(), config_map(), config_map("old"), frozen("a"))
    digest = operator.upload(operator.files(csv(), config_map(level="debug"), config_map("new"), frozen("b")))
    typed = typed_for(operator, kind="bundle", bundle=digest, generation=1, preview="true")
    response = signed_in(owner).post(url_of(operator) + "edit/", typed)
    for fate, name in {"added": "new", "changed": "settings", "recreated": "frozen", "pruned": "old"}.items():
        assert f"</span> {name} " in response.text.partition(f'<details id="{fate}"')[2].partition("</details>")[0]
    assert operator.extension.generation == 1


def test_an_administrator_waives_a_dependency(signed_in, administrator, owner, operator):
    add_catalog(administrator, *offered(operator, needing("database")), *fbc("database", "2.0.0"))
    extension = follow(signed_in(administrator), operator).approve().reach("DependencyMissing")
    waive = f"{url_of(operator)}revisions/1/findings/{extension.target_revision.findings[0]['id']}/waive/"
    assertContains(signed_in(owner).get(url_of(operator)), "database 2.0.0 (catalog shop")
    assertNotContains(signed_in(owner).get(url_of(operator)), waive)
    assertContains(signed_in(owner).get(url_of(operator)), 'href="/packages/shop/database/"')
    assert [section.rows for section in signed_in(owner).get("/").context["sections"]] == [[extension]]
    client = signed_in(administrator)
    assertContains(client.get(url_of(operator)), waive)
    assertContains(client.post(waive, {"note": " "}), 'id="id_note_error"')
    assertContains(client.post(waive, {"note": "It is hosted."}, follow=True), "by administrator: It is hosted.")
    operator.reach("NeedsPermissions")


def test_a_long_finding_has_its_full_list_on_a_page(signed_in, owner, waiting):
    finding = Finding("UnsafeCRDChange", "widgets", "Nine would be invalid.", details=[f"w-{n}!" for n in range(9)])
    waiting.extension.revisions.update(findings=[finding.as_json()])
    client, url = signed_in(owner), f"{waiting.url}revisions/1/findings/{finding.id}/"
    assertContains(client.get(waiting.url), url)
    assertNotContains(client.get(waiting.url), "w-8!")
    assertContains(client.get(url), "w-8!")
    assert client.get(f"{waiting.url}revisions/1/findings/other/").status_code == 404


def test_an_administrator_adopts_exactly_the_plan_that_they_read(signed_in, administrator, owner, operator, kube):
    operator.declare().approve().grant()
    by_hand = config_map(level="by-hand")
    by_hand["metadata"]["namespace"] = operator.namespace
    kube.apply(by_hand)
    uid, url = operator.get("ConfigMap", "settings")["metadata"]["uid"], url_of(operator) + "adopt/"
    operator.reach("OwnershipConflict")
    assertContains(signed_in(owner).get(url_of(operator)), url)
    assertNotContains(signed_in(owner).get(url), ">Adopt</button>")
    client = signed_in(administrator)
    assertContains(stale := client.post(url, {"digest": "another"}), "changed since you read the plan")
    assertContains(stale, ">Adopt</button>")
    assertRedirects(client.post(url, {"digest": stale.context["plan"]["digest"]}), url_of(operator))
    operator.reach("Ready")
    assert operator.get("ConfigMap", "settings")["metadata"]["uid"] == uid


def test_uninstalling_previews_each_policy_and_spares_dependents(
    signed_in, administrator, owner, operator, new_operator
):
    dependent, url = new_operator(), url_of(operator.install()) + "uninstall/"
    add_catalog(administrator, *offered(dependent, needing(operator.name)))
    follow(signed_in(administrator), dependent).approve().grant()
    dependent.reach("Ready")

    response = signed_in(owner).get(url)
    for words in (f"Needed by {dependent.name}", "keep-data-kept", "remove-all-deleted", "orphan-kept"):
        assertContains(response, words)
    assertContains(response, f"<li>{operator.crd_name}: ", count=1)
    assertNotContains(response, 'name="force"')
    assertContains(signed_in(owner).post(url, {"policy": "keep-data", "force": "on"}), "is needed by")
    assertContains(signed_in(administrator).post(url, {"policy": "keep-data"}), 'name="force"')
    assertRedirects(signed_in(administrator).post(url, {"policy": "keep-data", "force": "on"}), url_of(operator))
    assert operator.extension.deleted_at
