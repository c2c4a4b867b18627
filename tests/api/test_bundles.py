import pytest

from tests.api.support import stored
from tests.support.bundles import CSV_PATH, as_tar, as_zip, bundle_files

FILES = bundle_files()


def test_the_same_content_is_stored_once_however_it_is_packed(admin_api, teammate_api):
    created = admin_api.upload(201, as_tar(FILES))
    path = f"bundles/{created['digest']}/"
    assert (created["package"], created["version"], created["teams"]) == ("widgets", "1.0.0", [])
    teammate_api.call(404, "GET", path)

    assert admin_api.upload(200, as_zip(FILES), team="platform") == created | {"teams": ["platform"]}
    assert teammate_api.rows("bundles/") == [teammate_api.get(path)]
    admin_api.call(204, "DELETE", path)
    reasons = [event["reason"] for event in admin_api.rows("events/?kind=Bundle&actor=administrator")]
    assert reasons == ["Deleted", "Updated", "Created"]


def test_nobody_uploads_for_a_team_that_is_not_theirs(lab, teammate_api, outsider_api):
    teammate_api.upload(403, as_tar(FILES), team="others")


@pytest.mark.parametrize(
    ("archive", "place", "cause"),
    [
        pytest.param(b"", "file", "empty", id="empty"),
        pytest.param(b"plain text", "widgets.tar.gz", "not a tar", id="no archive"),
        pytest.param(as_tar(FILES)[:200], "widgets.tar.gz", "cut short", id="cut short"),
        pytest.param(as_tar(FILES | {CSV_PATH: b"a: 1\nb: c: d\n"}), f"{CSV_PATH}, line 2", "YAML", id="broken YAML"),
        pytest.param(
            as_tar({path: content for path, content in FILES.items() if path != CSV_PATH}),
            "manifests/",
            "no ClusterServiceVersion",
            id="no CSV",
        ),
        pytest.param(as_tar(FILES | {"../outside": b""}), "../outside", "outside the bundle", id="escaping path"),
    ],
)
def test_a_broken_bundle_gives_the_place_and_the_cause_and_stores_nothing(admin_api, archive, place, cause):
    before = stored()
    error = admin_api.upload(400, archive)
    assert list(error["fields"]) == ["file"]
    assert place in error["message"]
    assert cause in error["message"]
    assert stored() == before


def test_a_malformed_upload_is_refused(admin_api):
    assert "team" in admin_api.upload(400, as_tar(FILES), team="a\0b")["fields"]
    admin_api.call(415, "POST", "bundles/", {"file": "text"})
    admin_api.call(400, "POST", "bundles/", b"text", content_type="multipart/form-data")
    admin_api.call(400, "POST", "bundles/", b"text", content_type="multipart/form-data; boundary=part")


def test_an_oversized_upload_is_refused_by_its_length(admin_api):
    kind, length = "multipart/form-data; boundary=part", str(100 * 1024 * 1024)
    admin_api.call(413, "POST", "bundles/", b"text", content_type=kind, content_length=length)
