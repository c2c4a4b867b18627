import gzip
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from controlplane.environment import shipped
from extensions.actions.catalogs import delete_catalog, refresh_catalog, register_catalog, update_catalog
from extensions.actions.registries import create_credential
from extensions.ingest import generations, unpacking
from extensions.ingest.images import CONFIGS_LABEL
from extensions.jobs.dispatch import sweep
from extensions.jobs.kinds import REFRESHES
from extensions.models import PRESETS, Catalog, CatalogPackage, Event, InlineBundle
from tests.ingest.support import publish, refreshed, served, upload, worked_off
from tests.support.bundles import as_tar, as_zip
from tests.support.catalogs import fbc, fbc_package, json_lines
from tests.support.registry import serving

DEMO = json_lines(fbc("demo", "1.0.0", "1.10.0")).encode()
MANY = [document for number in range(60) for document in fbc(f"package-{number}", "1.0.0")]


def push(registry, name, documents):
    return registry.push(name, {"configs/catalog.json": json_lines(documents).encode()}, {CONFIGS_LABEL: "/configs"})


def interrupt(monkeypatch, after, interruption):
    """Call `interruption` in the middle of the next refresh."""
    read = generations.read_catalog

    def interrupted(folder):
        monkeypatch.setattr(generations, "read_catalog", read)
        for number, item in enumerate(read(folder)):
            if number == after:
                interruption()
            yield item

    monkeypatch.setattr(generations, "read_catalog", interrupted)


@pytest.mark.parametrize(
    ("filename", "data"),
    [
        ("all.json", DEMO),
        ("all", DEMO),
        ("all.jsonl.gz", gzip.compress(DEMO)),
        ("c.tar.gz", as_tar({"catalog/demo/index.json": DEMO})),
        ("c.zip", as_zip({"demo/index.json": DEMO})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_upload_is_one_file_or_an_archive(administrator, filename, data):
    catalog = worked_off(upload(administrator, data, filename))
    assert (catalog.state, catalog.message, catalog.due_at) == ("Ready", "", None)
    assert served() == {"demo": "1.10.0"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_tar({"../outside.json": DEMO}), "points outside"),
        (as_tar({"a.json": DEMO, "a.json/b.json": DEMO}), "appears twice"),
        (as_tar({"a.json": DEMO.ljust(2048), "b.json": DEMO}, "w")[:2560], "cut short"),
        (as_tar({"a.json": b" " * 5000}), "unpacks to more than"),
        (b"Just some words.", "holds no package"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_keeps_the_old_content(administrator, monkeypatch, data, cause):
    publish(administrator, fbc("old", "1.0.0"))
    monkeypatch.setattr(unpacking, "MAX_BYTES", 4096)
    catalog = worked_off(upload(administrator, data, "new.tar"))
    assert catalog.state == "Stale"
    assert cause in catalog.message
    assert served() == {"old": "1.0.0"}
    assert Event.objects.filter(reason="RefreshFailed").count() == 1


def test_one_bad_package_is_reported_and_the_rest_serve(administrator):
    catalog = publish(administrator, [*fbc("good", "1.0.0"), fbc_package("empty")])
    assert served() == {"good": "1.0.0"}
    assert "empty" in str(catalog.problems)


def test_the_example_catalog_can_be_listed_and_searched(administrator):
    root = shipped("examples") / "catalog"
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.yaml")}
    assert worked_off(upload(administrator, as_tar(files), "examples.tar.gz")).problems == []
    packages = CatalogPackage.objects.current()
    assert served() == {"greeter": "1.1.0", "snapshots": "0.3.0"}
    assert all(row.has_icon and row.summary and row.provider for row in packages)
    assert packages.matching("storage VOLUMES").get().name == "snapshots"
    assert packages.get(name="greeter").provided_apis == ["examples.leastwise.io/v1/Greeting"]
    assert InlineBundle.objects.count() == 3


def test_a_killed_refresh_leaves_the_old_content_and_the_retry_cleans_up(administrator, monkeypatch):
    """OC#2787"""

    def die():
        raise SystemExit

    publish(administrator, fbc("old", "1.0.0"))
    interrupt(monkeypatch, 40, die)
    with pytest.raises(SystemExit):
        publish(administrator, MANY)
    assert CatalogPackage.objects.count() > 1
    assert refreshed(administrator, Catalog.objects.get()).generation == 1  # its lease still runs
    assert served() == {"old": "1.0.0"}

    Catalog.objects.update(leased_until=timezone.now(), due_at=None, sent_at=None)
    sweep(REFRESHES)
    assert Catalog.objects.get().sent_at
    assert worked_off(Catalog.objects.get()).state == "Ready"
    assert len(served()) == CatalogPackage.objects.count() == 60


def test_a_refresh_that_was_overtaken_writes_nothing_more(administrator, monkeypatch):
    interrupt(monkeypatch, 40, lambda: publish(administrator, fbc("newer", "1.0.0")))
    assert publish(administrator, MANY).package_count == 1
    assert [row.name for row in CatalogPackage.objects.all()] == ["newer"]


def test_a_catalog_may_be_deleted_during_its_refresh(administrator, monkeypatch):
    interrupt(monkeypatch, 40, lambda: delete_catalog(administrator, Catalog.objects.get()))
    with pytest.raises(Catalog.DoesNotExist):
        publish(administrator, MANY)
    assert not CatalogPackage.objects.exists()


def test_an_image_is_polled_and_read_again_only_when_it_has_changed(administrator, registry):
    image = push(registry, "ingest/polled", fbc("demo", "1.0.0"))
    catalog = worked_off(register_catalog(administrator, name="main", image=image, poll_minutes=5))
    assert timedelta(minutes=5) <= catalog.due_at - catalog.refreshed_at < timedelta(minutes=6)
    assert refreshed(administrator, catalog).generation == 1
    push(registry, "ingest/polled", fbc("demo", "1.0.0", "2.0.0"))
    assert refreshed(administrator, catalog).generation == 2
    assert served() == {"demo": "2.0.0"}


def test_a_private_catalog_opens_to_the_administrators_credential_alone(administrator, owner, team, private_registry):
    create_credential(owner, name="ours", team=team, docker_config=private_registry.docker_config)
    image = push(private_registry, "ingest/catalog", fbc("demo", "1.0.0"))
    catalog = worked_off(register_catalog(administrator, name="main", image=image))
    assert (catalog.state, served()) == ("Failed", {})
    create_credential(administrator, name="theirs", docker_config=private_registry.docker_config)
    assert worked_off(catalog).state == "Ready"


def test_catalogd_is_asked_only_for_what_is_new(administrator):
    modified, statuses, is_down = "Mon, 02 Mar 2026 10:00:00 GMT", [], False

    def respond(request):
        status = 304 if request.headers["If-Modified-Since"] == modified else 200
        statuses.append(503 if is_down or request.path != "/catalogs/demo/api/v1/all" else status)
        body = gzip.compress(DEMO) if statuses[-1] == 200 else b""
        request.answer(statuses[-1], {"Content-Encoding": "gzip", "Last-Modified": modified}, body)

    with serving(respond) as host:
        catalog = worked_off(register_catalog(administrator, name="main", url=f"http://{host}/catalogs/demo"))
        assert refreshed(administrator, catalog).state == "Ready"
        is_down = True
        catalog = refreshed(administrator, catalog)
    assert statuses == [200, 304, 503]
    assert (catalog.state, served()) == ("Stale", {"demo": "1.10.0"})
    assert "503" in catalog.message
    assert catalog.due_at < timezone.now() + timedelta(minutes=1)


def test_a_preset_exists_only_once_it_is_added(administrator):
    assert not Catalog.objects.exists()
    assert register_catalog(administrator, name="operatorhubio").image == PRESETS["operatorhubio"].image


@pytest.mark.parametrize(
    "origin", [{}, {"image": "a.example/b", "url": "https://a.example"}, {"image": "No Image"}, {"url": "ftp://a"}]
)
def test_a_catalog_has_one_well_formed_origin(administrator, origin):
    with pytest.raises(ValidationError):
        register_catalog(administrator, name="main", **origin)


def test_everyone_reads_catalogs_and_only_overall_administrators_change_them(administrator, owner):
    catalog = publish(administrator, fbc("demo", "1.0.0"))
    assert CatalogPackage.objects.visible_to(owner).get().name == "demo"
    for action in (update_catalog, refresh_catalog, delete_catalog):
        with pytest.raises(PermissionDenied):
            action(owner, catalog)
    with pytest.raises(PermissionDenied):
        register_catalog(owner, name="other", image="a.example/b")
