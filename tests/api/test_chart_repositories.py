import json

import pytest

from extensions.actions.registries import create_credential
from extensions.ingest import listings
from extensions.ingest.listings import refresh_listing
from extensions.jobs.kinds import LISTINGS
from extensions.models import ChartRepository, Event, ListedChart
from extensions.models.charts import MOST_VERSIONS
from tests.gitops.support import document
from tests.support.chart_repositories import chart_repository, push_chart
from tests.support.charts import chart_files
from tests.support.jobs import swept
from tests.support.listings import add_repository, listed

SHOP = "chart-repositories/shop/"


@pytest.fixture
def server(servers):
    with chart_repository() as running:
        yield running


def write_index(server, **entries):
    (server.folder / "index.yaml").write_text(json.dumps({"apiVersion": "v1", "entries": entries}))


def versions(*numbers, **fields):
    return [{"version": number, **fields} for number in numbers]


def test_a_repository_is_listed_and_searched_and_one_chart_is_read(admin_api, outsider_api, server):
    readme = {"README.md": "# Widgets\n", "values.yaml": "# How it greets\ngreeting: hello\n"}
    server.publish(
        chart_files(appVersion="7", files=readme),
        chart_files(version="1.1.0", appVersion="8"),
        chart_files(name="cogs"),
    )
    created = admin_api.call(201, "POST", "chart-repositories/", {"name": "shop", "url": server.url})
    assert (created["status"]["state"], server.requests) == ("Pending", [])
    refresh_listing(*swept(LISTINGS))

    assert outsider_api.get(SHOP)["status"].items() >= {"state": "Ready", "chart_count": 2}.items()
    [found] = outsider_api.rows("charts/?search=WIDG+chart&repository=shop")
    assert found == {
        "name": "widgets",
        "repository": "shop",
        "url": server.url,
        "description": "The widgets chart",
        "version": "1.1.0",
        "app_version": "8",
        "deprecated": False,
        "versions": ["1.1.0", "1.0.0"],
    }
    assert outsider_api.rows("charts/?repository=other") == []
    older = {
        "version": "1.0.0",
        "app_version": "7",
        "readme": readme["README.md"],
        "default_values": readme["values.yaml"],
    }
    assert outsider_api.get(f"{SHOP}charts/widgets/?version=1.0.x") == found | older
    assert outsider_api.get(f"{SHOP}charts/widgets/")["version"] == "1.1.0"
    outsider_api.call(404, "GET", f"{SHOP}charts/gears/")
    assert "version" in outsider_api.call(400, "GET", f"{SHOP}charts/widgets/?version=newest")["fields"]
    assert "9.x" in outsider_api.call(409, "GET", f"{SHOP}charts/widgets/?version=9.x")["message"]


def test_a_teams_repository_is_read_with_its_login_and_seen_by_it_alone(owner, outsider, team, api_of, servers):
    ours, theirs = api_of(owner), api_of(outsider)
    with chart_repository(login=("robot", "hunter2")) as server:
        server.publish(chart_files())
        create_credential(owner, name="login", team=team, docker_config=server.docker_config)
        assert add_repository(owner, server.url, team=team).chart_count == 1
        assert ours.get(f"{SHOP}charts/widgets/")["version"] == "1.0.0"

        assert theirs.rows("chart-repositories/") == theirs.rows("charts/") == []
        theirs.call(404, "GET", f"{SHOP}charts/widgets/")
        assert not Event.objects.visible_to(outsider).filter(kind="ChartRepository")
        same_url = add_repository(outsider, server.url, "copy", team=outsider.groups.get())
        assert (same_url.state, same_url.chart_count) == ("Failed", 0)
        assert "asks for a login" in same_url.message
    theirs.call(403, "POST", "chart-repositories/", {"name": "all", "url": server.url})
    theirs.call(403, "POST", "chart-repositories/", {"name": "all", "url": server.url, "team": team.name})


def test_a_failed_refresh_keeps_the_charts_and_is_reported_once(administrator, server):
    write_index(server, widgets=versions("1.0.0"), cogs=versions("1.0.0"))
    repository = add_repository(administrator, server.url)
    first_id = ListedChart.objects.get(name="widgets").pk
    server.is_down = True
    for _ in range(2):
        repository = listed(administrator, repository)
    assert (repository.state, repository.failures, repository.charts.count()) == ("Stale", 2, 2)
    assert "500" in repository.message

    server.is_down = False
    write_index(server, widgets=versions("1.0.0", "2.0.0"))
    for _ in range(2):
        repository = listed(administrator, repository)
    assert list(repository.charts.values_list("pk", "version")) == [(first_id, "2.0.0")]
    reasons = Event.objects.filter(kind="ChartRepository").order_by("pk").values_list("reason", "count")
    assert list(reasons) == [("Created", 1), ("Refreshed", 1), ("RefreshFailed", 1), ("Refreshed", 1)]


def test_a_row_describes_the_newest_release_and_keeps_a_bounded_list(administrator, server, monkeypatch):
    many = versions(*(f"1.{minor}.0" for minor in range(2 * MOST_VERSIONS)), description="Released")
    odd = {"early": versions("0.1.0-rc.1"), "unversioned": versions("latest"), "../up": versions("1.0.0")}
    write_index(server, widgets=[*versions("2.0.0-rc.1", description="Not yet"), *many, *many], **odd)
    repository = add_repository(administrator, server.url)
    early, widgets = repository.charts.all()
    assert (early.version, widgets.version, widgets.description) == ("0.1.0-rc.1", "1.99.0", "Released")
    assert (widgets.versions[:3], len(widgets.versions)) == (["2.0.0-rc.1", "1.99.0", "1.98.0"], MOST_VERSIONS)

    monkeypatch.setattr(listings, "MOST_CHARTS", 1)
    assert "more than 1 charts" in listed(administrator, repository).message


def test_another_url_drops_the_charts_of_the_old_one(administrator, admin_api, server):
    write_index(server, widgets=versions("1.0.0"))
    add_repository(administrator, server.url)
    assert admin_api.call(200, "PATCH", SHOP, {"poll_minutes": 0})["status"]["chart_count"] == 1
    assert admin_api.call(200, "PATCH", SHOP, {"url": f"{server.url}/other"})["status"]["state"] == "Pending"
    assert admin_api.rows("charts/") == []
    admin_api.call(202, "POST", f"{SHOP}refresh/")
    admin_api.call(204, "DELETE", SHOP)
    assert not ChartRepository.objects.exists()


def test_a_chart_in_a_registry_is_opened_by_name(admin_api, registry):
    url = push_chart(registry, chart_files(name="opened", files={"README.md": "Read me."}))
    admin_api.call(201, "POST", "chart-repositories/", {"name": "shop", "url": url})
    assert swept(LISTINGS) == []
    assert admin_api.get(f"{SHOP}charts/opened/").items() >= {"version": "1.0.0", "readme": "Read me."}.items()
    admin_api.call(409, "GET", f"{SHOP}charts/absent/")
    assert "chart" in admin_api.call(400, "GET", f"{SHOP}charts/a:b/")["fields"]


@pytest.mark.parametrize(
    "url", ["charts.example.com", "https://robot:hunter2@example.com", "https://example.com/?key=1"]
)
def test_a_bad_url_is_refused_and_not_repeated(admin_api, url):
    refusal = admin_api.call(400, "POST", "chart-repositories/", {"name": "shop", "url": url})
    assert list(refusal["fields"]) == ["url"]
    assert "hunter2" not in refusal["message"]


def test_a_repository_is_applied_and_exported(teammate_api, team, server):
    def apply(status, **spec):
        declared = document("ChartRepository", "shop", {"url": server.url, "team": team.name} | spec)
        return teammate_api.call(status, "POST", "apply/", {"documents": [declared]})

    outcomes = [apply(200, **spec)["results"][0]["outcome"] for spec in ({}, {}, {"poll_minutes": 5})]
    assert outcomes == ["created", "unchanged", "updated"]
    assert "cannot change" in apply(400, team="")["message"]
    exported = document("ChartRepository", "shop", {"url": server.url, "team": team.name, "poll_minutes": 5})
    assert exported in teammate_api.get("export/")["documents"]
