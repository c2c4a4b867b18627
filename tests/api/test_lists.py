from datetime import UTC, datetime
from urllib.parse import quote

from extensions.models import Audit
from tests.api.support import ROOT


def test_following_next_gives_each_row_once_while_rows_are_added(declared, admin_api):
    expected, seen, path = admin_api.rows("events/"), [], "events/?limit=3"
    while path:
        page = admin_api.get(path)
        seen += page["results"]
        path = page["next"] and page["next"].partition(ROOT)[2]
        admin_api.call(201, "POST", "clusters/lab/namespaces/", {"name": f"added-{len(seen)}"})
    assert len(seen) > 3
    assert seen == expected == sorted(seen, key=lambda event: -event["id"])


def test_each_filter_narrows_its_list(declared, admin_api):
    Audit.objects.create(cluster="gone", extension="gone", service_account="gone/installer")
    for path, name, fitting, other in [
        ("extensions/", "cluster", "lab", "other"),
        ("extensions/", "namespace", "widgets", "other"),
        ("extensions/", "package", "widgets", "other"),
        ("extensions/", "state", "Pending", "Ready"),
        ("extensions/", "reason", "Queued", "Healthy"),
        ("events/", "cluster", "lab", "other"),
        ("events/", "extension", "widgets", "other"),
        ("events/", "kind", "Bundle", "other"),
        ("events/", "reason", "Created", "Deleted"),
        ("events/", "type", "Normal", "Warning"),
        ("events/", "actor", "teammate", "outsider"),
        ("events/", "since", "2020-01-01", "9000-01-01T00:00:00Z"),
        ("audits/", "cluster", "gone", "lab"),
        ("audits/", "extension", "gone", "widgets"),
        ("audits/", "service_account", "gone/installer", "other"),
        ("audits/", "since", "2020-01-01", "9000-01-01"),
    ]:
        assert admin_api.rows(f"{path}?{name}={fitting}"), (path, name)
        assert not admin_api.rows(f"{path}?{name}={other}"), (path, name)


def test_since_takes_any_offset_from_utc(declared, admin_api):
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    Audit.objects.create(cluster="gone", extension="gone", service_account="gone/installer")
    Audit.objects.update(created_at=noon)
    for since, is_listed in [
        ("2020-01-02T10:05:00+22:05", True),
        ("2020-01-02T10:05:01+22:05", False),
        ("0001-01-01T00:00:00+23:59", True),
        ("9999-12-31T23:59:59-23:59", False),
    ]:
        assert bool(admin_api.rows(f"audits/?since={quote(since)}")) == is_listed, since
