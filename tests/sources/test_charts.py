import gzip
import json
import uuid
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from click.testing import CliRunner

from controlplane.cli.offline import render
from extensions.errors import InputError
from extensions.ingest.artifacts import NoVersionError
from extensions.ingest.charts import list_charts
from extensions.ingest.images import pull_bundle
from extensions.net.addresses import ALLOW_LOOPBACK
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from tests.sources.support import ANYONE, access_to, chart_from, versions
from tests.support.chart_repositories import push_chart
from tests.support.registry import serving


def edit_entry(repository, **fields):
    index = yaml.safe_load((path := repository.folder / "index.yaml").read_text())
    index["entries"]["widgets"][0] |= fields
    path.write_text(json.dumps(index))


@pytest.fixture(scope="module")
def pushed(registry):
    folder = uuid.uuid4().hex
    for files in versions("1.0.0", "1.1.0+b.2", "2.0.0"):
        repository = push_chart(registry, files, folder)
    return repository


def test_a_repository_is_listed_and_a_range_is_explained(charts):
    charts.publish(*versions("1.0.0", "1.1.0", "2.0.0"), *versions("0.1.0", name="gadgets"))
    assert len(list(list_charts(f"{charts.url}/", ANYONE))) == 4
    found = chart_from(charts.url, "1.x")
    assert found.explanation == [
        "1.1.0 is the newest version of widgets within 1.x.",
        "Not 2.0.0: outside the range 1.x.",
    ]
    assert b"from 1.1.0" in found.files["values.yaml"]
    assert found.pinned.startswith(f"{charts.url}/widgets-1.1.0.tgz@sha256:")
    assert (found.moves, chart_from(charts.url, "1.1.0").moves) == (True, False)
    with pytest.raises(NoVersionError, match=r"no version of widgets is within 3\.x\. The newest is 2\.0\.0"):
        chart_from(charts.url, "3.x")
    with pytest.raises(NoVersionError, match="it has no chart named gizmos"):
        chart_from(charts.url, name="gizmos")


def test_a_chart_that_is_known_is_not_downloaded_again(charts):
    known = chart_from(charts.publish(*versions("1.0.0")).url)
    assert chart_from(charts.url, known=known) == known
    assert charts.requests[-1].headers["If-None-Match"]
    charts.publish(*versions("0.9.0"))
    assert chart_from(charts.url, known=known).files is None
    assert charts.downloads == ["widgets-1.0.0.tgz"]


def test_an_archive_must_match_its_digest(charts):
    edit_entry(charts.publish(*versions("1.0.0")), digest="0" * 64)
    with pytest.raises(RegistryError, match=r"widgets 1\.0\.0 does not match the digest"):
        chart_from(charts.url)


def test_an_index_may_come_compressed(charts):
    index = charts.publish(*versions("1.0.0")).folder / "index.yaml"
    index.write_bytes(packed := gzip.compress(index.read_bytes()))
    assert chart_from(charts.url).version == "1.0.0"
    index.write_bytes(packed[:-30])
    with pytest.raises(RegistryError, match="damaged or cut short"):
        chart_from(charts.url)


def test_a_private_repository_needs_its_login_and_its_authority(private_charts):
    url = private_charts.publish(*versions("1.0.0")).url
    assert chart_from(url, access=access_to(private_charts)).files
    with pytest.raises(RegistryError, match="certificate is not trusted"):
        chart_from(url)
    with pytest.raises(RegistryError, match="asks for a login, and no registry credential has one"):
        chart_from(url, access=RegistryAccess(authority=private_charts.authority))
    access, private_charts.login = access_to(private_charts), ("reader", "another")
    with pytest.raises(RegistryError, match="refused the login"):
        chart_from(url, access=access)


@pytest.mark.parametrize("how", ["named", "redirected"])
def test_the_login_is_not_sent_to_another_host_that_has_the_archive(private_charts, charts, how):
    elsewhere = f"{charts.publish(*versions('1.0.0')).url}/widgets-1.0.0.tgz"
    (private_charts.folder / "index.yaml").write_bytes((charts.folder / "index.yaml").read_bytes())
    serve = private_charts.serve
    if how == "named":
        edit_entry(private_charts, urls=[elsewhere])
    else:
        private_charts.serve = lambda it: it.answer(302, {"Location": elsewhere}) if ".tgz" in it.path else serve(it)
    assert chart_from(private_charts.url, access=access_to(private_charts)).files
    assert [request.headers["Authorization"] for request in charts.requests] == [None]


def test_the_guard_and_the_rule_on_plain_http_hold(charts, monkeypatch):
    with pytest.raises(RegistryError, match="plain-HTTP hosts"):
        chart_from("http://charts.test")
    monkeypatch.setenv(ALLOW_LOOPBACK, "false")
    with pytest.raises(RegistryError, match="is a loopback address"):
        chart_from(charts.url)
    assert not charts.requests


def test_a_registry_gives_a_version_or_the_newest_of_a_range(pushed):
    found = chart_from(pushed, "1.x")
    assert (found.version, found.pinned.partition("@")[0]) == ("1.1.0+b.2", f"{pushed}/widgets")
    assert chart_from(pushed, "1.1.0+b.2").files == found.files
    assert chart_from(pushed, "1.x", known=found).files is None
    assert chart_from(pushed).version == "2.0.0"
    with pytest.raises(NoVersionError, match=r"within 3\.x"):
        chart_from(pushed, "3.x")


def test_every_page_of_tags_is_read(pushed, registry):
    def one_at_a_time(request):
        path, status, headers, body = urlsplit(request.path), *request.fetch(registry.host)
        if not path.path.endswith("/tags/list"):
            return request.answer(status, headers, body)
        tags, page = ["1.0.0", "latest", "20240105", "2.0.0"], int(parse_qs(path.query).get("page", [0])[0])
        link = {"Link": f'<{path.path}?page={page + 1}>; rel="next"'} if tags[page + 1 :] else {}
        return request.answer(200, link, json.dumps({"tags": [tags[page]]}).encode())

    with serving(one_at_a_time) as host:
        assert chart_from(pushed.replace(registry.host, host)).version == "2.0.0"


def test_an_index_may_point_into_a_registry(charts, pushed):
    edit_entry(charts.publish(*versions("1.0.0")), urls=[f"{pushed}/widgets:1.0.0"])
    known = chart_from(charts.url)
    assert known.pinned.startswith(f"{pushed}/widgets@sha256:")
    assert chart_from(charts.url, known=replace(known, validators={})).files is None


def test_a_private_registry_needs_its_login(private_registry):
    url = push_chart(private_registry, *versions("1.0.0"), uuid.uuid4().hex)
    assert chart_from(url, access=access_to(private_registry)).files
    with pytest.raises(RegistryError, match="asks for a login"):
        chart_from(url)


def test_an_image_is_no_chart(registry):
    registry.push("images/widgets:1.0.0", {"manifests/a.yaml": b""})
    with pytest.raises(RegistryError, match="this is not a Helm chart"):
        chart_from(f"oci://{registry.host}/images", "1.0.0")


def test_the_offline_commands_take_an_oci_chart(pushed):
    pinned = pull_bundle(f"{pushed}/widgets:1.0.0", ANYONE)[1]
    for argument, greeting in [(f"{pushed}/widgets:1.1.0+b.2", "from 1.1.0+b.2"), (pinned, "from 1.0.0")]:
        result = CliRunner().invoke(render, [argument, "--namespace", "shop"], catch_exceptions=False)
        assert yaml.safe_load(result.stdout)["data"] == {"greeting": greeting}
    with pytest.raises(InputError, match="holds a login") as refusal:
        pull_bundle("oci://me:hunter2@registry.test/charts/widgets:1.0.0", ANYONE)
    assert "hunter2" not in str(refusal.value)
