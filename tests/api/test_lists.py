from django.db import connection
from django.test.utils import CaptureQueriesContext

from extensions.models import Audit, Cluster, Extension
from tests.api.support import ROOT, plan
from tests.support.bundles import as_tar, bundle_files
from tests.support.catalogs import fbc
from tests.web.catalogs import add_catalog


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


def test_more_rows_take_no_more_queries(declared, declaration, administrator, admin_api, teammate_api):
    def queries():
        counts = {}
        for path in ("clusters/", "bundles/", "extensions/", "events/", "tokens/", "freezes/", "sinks/", *others):
            with CaptureQueriesContext(connection) as captured:
                admin_api.get(path)
            counts[path] = len(captured)
        return counts

    others = ["catalogs/", "packages/", "registry-credentials/"]
    others += [f"clusters/lab/{collection}/" for collection in ("namespaces", "service-accounts", "extensions")]
    before = queries()
    for name in ("a", "b"):
        Cluster.objects.create(name=name).event_problems.create(namespace=name)
        admin_api.call(201, "POST", "sinks/", {"name": name, "url": "https://127.0.0.1:1/", "team": "platform"})
        add_catalog(administrator, *fbc(name, "1.0.0"), name=name)
        credential = {"name": name, "team": "platform", "plain_http": ["127.0.0.1:1"]}
        admin_api.call(201, "POST", "registry-credentials/", credential)
        admin_api.call(201, "POST", "freezes/", {"cluster": name})
        admin_api.call(201, "POST", "clusters/lab/namespaces/", {"name": name})
        admin_api.call(201, "POST", "clusters/lab/service-accounts/", {"namespace": name, "name": "installer"})
        admin_api.call(201, "PUT", f"clusters/lab/extensions/{name}/", declaration | {"namespace": name})
        Extension.objects.filter(name=name).update(installed_revision=plan(name).target_revision)
        teammate_api.upload(201, as_tar(bundle_files(package=name)))
        teammate_api.call(201, "POST", "tokens/", {"name": name})
    assert queries() == before
