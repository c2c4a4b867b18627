import json
import uuid

import pytest
import yaml

from extensions.actions.bundles import delete_bundle
from extensions.actions.errors import ConflictError
from extensions.errors import InputError
from extensions.ingest.dependencies import completed
from extensions.models import Bundle
from extensions.programs.confinement import scratch_folder
from extensions.registry.errors import RegistryError
from extensions.registry.transport import Deadline
from extensions.sources import choose_bundle
from tests.ingest.support import work_off_pulls
from tests.sources.support import ANYONE, access_to, folder_from, needing, under, versions
from tests.support.bundles import config_map
from tests.support.chart_repositories import helm, package, push_chart
from tests.support.charts import chart_files
from tests.support.forms import form_data


def complete(files, access=ANYONE):
    return completed(files, access, Deadline(60))


def subcharts(files):
    described = {path: yaml.safe_load(text) for path, text in files.items() if path.endswith("/Chart.yaml")}
    return {path.removesuffix("/Chart.yaml"): chart["version"] for path, chart in described.items()}


def test_the_versions_of_helms_own_lock_are_fetched_and_not_newer_ones(charts, registry):
    charts.publish(*versions("1.0.0", "2.0.0", name="cache"))
    pushed = push_chart(registry, *versions("3.0.0+b1", name="queue"), uuid.uuid4().hex)
    asked = [
        {"name": "cache", "version": "1.x", "repository": charts.url},
        {"name": "cache", "version": "2.x", "repository": charts.url, "alias": "newer"},
        {"name": "queue", "version": "^3", "repository": pushed},
    ]
    with scratch_folder(files := chart_files(dependencies=asked)) as folder:
        helm("dependency", "update", folder, "--plain-http")
        files["Chart.lock"], expected = (folder / "Chart.lock").read_bytes(), helm("template", folder)
    charts.publish(*versions("1.1.0", name="cache"))
    whole = complete(files)
    assert subcharts(whole) == {"charts/cache": "1.0.0", "charts/cache-2.0.0": "2.0.0", "charts/queue": "3.0.0+b1"}
    with scratch_folder(whole) as folder:
        assert helm("template", folder) == expected


def test_a_chart_of_the_first_api_version_has_its_own_files(private_charts):
    private_charts.publish(*versions("1.10", name="cache"))
    listed = "dependencies:\n- {name: cache, version: 1.10, repository: '%s'}"
    requirements = {"requirements.yaml": listed % "@ours", "requirements.lock": listed % private_charts.url}
    files = chart_files(apiVersion="v1", files=requirements)
    assert subcharts(complete(files, access_to(private_charts))) == {"charts/cache": "1.10"}
    with pytest.raises(RegistryError, match=r"the dependency cache: .* not trusted"):
        complete(files)


def test_what_the_chart_carries_is_not_fetched(charts, tmp_path):
    files = needing(("cache", "1.x", charts.url), ("queue", "1.x", charts.url))
    files["charts/any-name.tgz"] = package(chart_files(name="cache"), tmp_path).read_bytes()
    files |= under("charts/other-name", chart_files(name="queue"))
    assert complete(files) == files
    assert not charts.requests


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (needing(("cache", "1.x", "https://a.test")), "charts/ lacks cache, and there is no Chart.lock"),
        (needing(("cache", "2.x", "https://a.test"), locked=["1.0.0"]), "out of date: it has no cache within '2.x'"),
        (needing(("a", "1", "https://a.test"), ("b", "1", "https://a.test"), locked=["1"]), "it has no b within"),
        (needing(("cache", "1.x", "")), "for which the chart names no repository"),
        (needing(("../up", "1.x", "https://a.test"), locked=["1.0.0"]), "not a name that a dependency can have"),
        (needing(("cache", "1.x", "file://../cache"), locked=["1.0.0"]), "file:// works only in Git"),
        (needing(("cache", "1.x", "s3://bucket"), locked=["1.0.0"]), "starts with https:// or oci://"),
        (needing(("cache", "1.x", "https://me:hunter2@a.test"), locked=["1.0.0"]), "holds a login"),
        (chart_files(files={"requirements.yaml": json.dumps({"dependencies": ["cache"]})}), "each has a name"),
    ],
)
def test_what_cannot_be_completed_says_why(files, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        complete(files)
    assert "hunter2" not in str(refusal.value)


def test_a_neighbour_in_git_is_taken_with_its_own_dependencies(git, charts):
    charts.publish(*versions("1.0.0", name="cache"))
    git.commit(
        under("apps/widgets", needing(("common", "1.x", "file://../../common"), locked=["1.0.0"]))
        | under("common", needing(("cache", "1.x", charts.url), locked=["1.0.0"], name="common"))
        | under("out", needing(("common", "1.x", "file://../../common"), locked=["1.0.0"]))
        | under("loop", needing(("widgets", "1.x", "file://."), locked=["1.0.0"]))
    )
    found = folder_from(git.url, path="apps/widgets").files
    assert subcharts(found).keys() == {"charts/common", "charts/common/charts/cache"}
    for path, cause in [("out", "leads out of the repository"), ("loop", "depends on itself")]:
        with pytest.raises(InputError, match=cause):
            folder_from(git.url, path=path)


def test_a_neighbour_needs_no_lock_and_must_be_within_the_range(git, charts):
    charts.publish(*versions("1.0.0", name="cache"))
    neighbour, remote = ("common", "1.x", "file://../common"), ("cache", "1.x", charts.url)
    git.commit(
        under("common", chart_files(name="common", version="1.1.0"))
        | under("unlocked", needing(neighbour))
        | under("stale", needing(remote, neighbour, locked=["1.0.0"]))
        | under("mixed", needing(neighbour, remote))
        | under("newer", needing(("common", "2.x", "file://../common")))
    )
    assert subcharts(folder_from(git.url, path="unlocked").files) == {"charts/common": "1.1.0"}
    assert subcharts(folder_from(git.url, path="stale").files).keys() == {"charts/common", "charts/cache"}
    for path, cause in [("mixed", "lacks cache, and there is no Chart.lock"), ("newer", "is not within '2.x'")]:
        with pytest.raises(InputError, match=cause):
            folder_from(git.url, path=path)


def test_an_upload_that_was_completed_is_still_in_use(operator, charts, administrator, owner, outsider, client):
    charts.publish(chart_files(config_map(), name="cache"))
    operator.declare(files=needing(("cache", "1.x", charts.url), locked=["1.0.0"])).run_pass()
    work_off_pulls()
    extension = operator.run_pass()
    upload = Bundle.objects.get(digest=extension.source["bundle"])
    upload.teams.clear()
    assert extension.bundle != upload

    with pytest.raises(ConflictError, match="still used by"):
        delete_bundle(administrator, upload)
    assert [Bundle.objects.visible_to(user).contains(upload) for user in (owner, outsider)] == [True, False]
    client.force_login(owner)
    url = f"/clusters/lab/extensions/{operator.name}/edit/"
    assert client.post(url, form_data(client.get(url)) | {"progress_deadline_minutes": 5}).status_code == 302

    upload.delete()
    assert choose_bundle(operator.extension).bundle == extension.bundle
