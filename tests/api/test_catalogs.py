import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from extensions.ingest.refreshes import refresh
from extensions.models import PRESETS, Bundle, Catalog
from tests.api.support import EXTENSION, stored
from tests.support.bundles import bundle_files
from tests.support.catalogs import fbc, fbc_bundle, fbc_channel, fbc_deprecations, json_lines
from tests.support.uploads import add_catalog

IMAGE = "127.0.0.1:1/catalog:latest"
DEMO = "catalogs/shop/packages/demo/"


def send_file(api, status, method, path, documents, **fields):
    file = SimpleUploadedFile("catalog.json", json_lines(documents).encode())
    body = encode_multipart(BOUNDARY, {"file": file, **fields})
    return api.call(status, method, path, body, content_type=MULTIPART_CONTENT)


@pytest.fixture
def shop(administrator):
    beta = [fbc_channel("demo", "1.1.0", "10.0.0", name="beta"), fbc_bundle("demo", "10.0.0")]
    notices = fbc_deprecations("demo", channels={"beta": "Use stable."}, versions={"1.0.0": "It leaks."})
    add_catalog(administrator, *fbc("demo", "1.0.0", "1.1.0", "2.0.0"), *beta, notices, *fbc("other", "1.0.0"))


def test_an_uploaded_catalog_is_read_replaced_and_deleted(admin_api):
    created = send_file(admin_api, 201, "POST", "catalogs/", fbc("demo", "1.0.0"), name="own", priority=5)
    assert (created["filename"], created["priority"], created["status"]["state"]) == ("catalog.json", 5, "Pending")
    refresh(Catalog.objects.get().pk)
    status = admin_api.get("catalogs/own/")["status"]
    assert (status["state"], status["package_count"], status["problems"]) == ("Ready", 1, [])

    send_file(admin_api, 200, "PATCH", "catalogs/own/", [*fbc("next", "1.0.0"), fbc_channel("broken", "1.0.0")])
    refresh(Catalog.objects.get().pk)
    assert [package["name"] for package in admin_api.rows("packages/")] == ["next"]
    assert "broken" in str(admin_api.get("catalogs/own/")["status"]["problems"])

    admin_api.call(204, "DELETE", "catalogs/own/")
    assert admin_api.rows("catalogs/") == admin_api.rows("packages/") == []


def test_a_preset_stands_for_its_image_and_a_patch_keeps_what_it_leaves_out(admin_api):
    admin_api.call(201, "POST", "catalogs/", {"name": "hub", "preset": "operatorhubio", "priority": -1})
    patched = admin_api.call(200, "PATCH", "catalogs/hub/", {"poll_minutes": 0})
    assert (patched["image"], patched["priority"], patched["poll_minutes"]) == (PRESETS["operatorhubio"].image, -1, 0)


def test_a_refresh_makes_the_catalog_due(shop, admin_api):
    Catalog.objects.update(due_at=None)
    admin_api.call(202, "POST", "catalogs/shop/refresh/")
    assert Catalog.objects.get().due_at


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "image"),
        ({"image": IMAGE, "url": "https://127.0.0.1:1/"}, "image"),
        ({"image": "not an image"}, "image"),
        ({"url": "ftp://127.0.0.1/"}, "url"),
        ({"file": "catalog.json"}, "file"),
        ({"preset": "unknown"}, "preset"),
        ({"preset": "operatorhubio", "image": IMAGE}, "preset"),
        ({"image": IMAGE, "priority": 2**40}, "priority"),
        ({"image": IMAGE, "poll_minutes": -1}, "poll_minutes"),
        ({"image": IMAGE, "name": "My Catalog"}, "name"),
    ],
)
def test_a_bad_catalog_names_the_field_and_stores_nothing(admin_api, body, field):
    before = stored()
    assert field in admin_api.call(400, "POST", "catalogs/", {"name": "own", **body})["fields"]
    assert stored() == before


def test_packages_are_found_by_words_name_and_catalog(shop, administrator, teammate_api):
    add_catalog(administrator, *fbc("demo", "3.0.0"), name="second")

    def versions(query):
        return sorted((row["name"], row["latest_version"]) for row in teammate_api.rows(f"packages/?{query}"))

    assert versions("search=DEM") == versions("name=demo") == [("demo", "2.0.0"), ("demo", "3.0.0")]
    assert versions("catalog=shop") == [("demo", "2.0.0"), ("other", "1.0.0")]
    assert versions("search=demo+other") == []
    teammate_api.call(404, "GET", "catalogs/second/packages/other/")


def test_a_package_shows_its_graph_and_what_is_deprecated(shop, teammate_api):
    package = teammate_api.get(DEMO)
    channels = {channel["name"]: channel for channel in package["channels"]}
    assert (package["default_channel"], channels["beta"]["deprecation"]) == ("stable", "Use stable.")
    assert {"name": "demo.v2.0.0", "replaces": "demo.v1.1.0", "skips": [], "skip_range": ""} in channels["stable"][
        "edges"
    ]
    entries = [(entry["version"], entry["deprecation"]) for entry in package["entries"]]
    assert entries == [("10.0.0", ""), ("2.0.0", ""), ("1.1.0", ""), ("1.0.0", "It leaks.")]


@pytest.mark.parametrize(
    ("query", "version", "path"),
    [
        ("", "2.0.0", ["2.0.0"]),
        ("version=1.x", "1.1.0", ["1.1.0"]),
        ("installed=2.0.0", "2.0.0", []),
        ("installed=1.0.0&channel=stable&channel=beta", "10.0.0", ["1.1.0", "10.0.0"]),
        ("installed=2.0.0&version=1.1.0&self_certified=true", "1.1.0", ["1.1.0"]),
    ],
)
def test_resolve_gives_the_version_the_hops_and_why(shop, teammate_api, query, version, path):
    answer = teammate_api.get(f"{DEMO}resolve/?{query}")
    assert (answer["name"], answer["version"], answer["path"]) == (f"demo.v{version}", version, path)
    assert version in answer["explanation"][0]


def test_resolve_tells_a_bad_question_from_one_with_no_answer(shop, teammate_api):
    for field in ("version", "installed", "self_certified", "chanel"):
        assert field in teammate_api.call(400, "GET", f"{DEMO}resolve/?{field}=nonsense")["fields"]
    assert "SelfCertified" in teammate_api.call(409, "GET", f"{DEMO}resolve/?installed=2.0.0&version=1.x")["message"]


def test_an_extension_that_waits_for_its_catalog_is_found_by_its_package(declared, teammate_api):
    teammate_api.call(200, "PATCH", EXTENSION, {"source": {"package": "demo"}})
    assert [row["source"] for row in teammate_api.rows("extensions/?package=demo")] == [{"package": "demo"}]
    assert teammate_api.rows("extensions/?package=widgets") == []


def test_a_bundle_that_nobody_uploaded_is_not_listed(admin_api):
    digest = Bundle.objects.store(bundle_files()).digest
    assert admin_api.rows("bundles/") == []
    assert admin_api.get(f"bundles/{digest}/")["package"] == "widgets"
