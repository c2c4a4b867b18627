"""Extensions whose source is a chart or Git, on the real API server."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.actions.accounts import update_account
from extensions.actions.previews import preview_extension
from extensions.actions.registries import create_credential, update_credential
from extensions.actions.revisions import roll_back
from extensions.errors import InputError
from extensions.ingest.pulls import pull_now
from extensions.models import Bundle, Extension, Pull, RegistryCredential
from extensions.sources import check_source
from extensions.sources.chart import bundle_of_chart
from extensions.sources.pulls import PullPending
from extensions.watcher.retention import expire_history
from extensions.web.links import extension_url
from extensions.windows import DAYS
from tests.ingest.support import work_off_pulls
from tests.sources.support import needing, poll, versions
from tests.support.bundles import config_map
from tests.support.chart_repositories import push_chart
from tests.support.charts import chart_files
from tests.support.git import git_server


def pulled(operator):
    assert operator.run_pass().reason == "SourcePending"
    work_off_pulls()
    return operator.run_pass()


def installed(operator, source, **fields):
    pulled(operator.declare(source=source, **fields))
    operator.approve().grant()
    return operator.reach("Healthy")


def chart(repository, version="1.x"):
    return {"chart": "widgets", "repository": getattr(repository, "url", repository), "version": version}


def greeting(operator):
    return operator.get("ConfigMap", f"{operator.name}-settings")["data"]["greeting"]


def saying(word):
    return {"settings.yaml": json.dumps(config_map() | {"data": {"word": word}}).encode()}


def is_woken_by_a_poll(operator):
    Extension.objects.filter(pk=operator.id).update(due_at=None)
    poll()
    return operator.extension.due_at is not None


def test_a_range_is_followed_and_never_downwards(operator, charts):
    extension = installed(operator, chart(charts.publish(*versions("1.0.0", "2.0.0"))))
    assert extension.installed_revision.image.startswith(f"{charts.url}/widgets-1.0.0.tgz@sha256:")
    assert extension.resolution["explanation"][1] == "Not 2.0.0: outside the range 1.x."
    assert not is_woken_by_a_poll(operator)
    assert timezone.now() < Pull.objects.get().due_at < timezone.now() + timedelta(minutes=6)
    assert (operator.run_pass().revisions.count(), charts.downloads) == (1, ["widgets-1.0.0.tgz"])

    charts.publish(*versions("1.1.0"))
    assert is_woken_by_a_poll(operator)
    assert (operator.reach("Healthy").installed_version, greeting(operator)) == ("1.1.0", "from 1.1.0")

    charts.withdraw("widgets", "1.1.0")
    poll()
    extension = operator.reach("Healthy")
    assert extension.installed_version == "1.1.0"
    assert "only to a higher version" in extension.resolution["explanation"][-1]
    operator.change(source={"version": "1.0.0"})
    pulled(operator)
    assert operator.reach("Healthy").installed_version == "1.0.0"
    poll()
    assert not Pull.objects.exclude(due_at=None).exists()


def test_an_upgrade_waits_for_the_window_and_a_persons_change_does_not(operator, charts):
    closed = [{"days": [DAYS[(timezone.now().weekday() + 3) % 7]], "start": "03:00", "hours": 1}]
    installed(operator, chart(charts.publish(*versions("1.0.0")), "1.0 - 1.9"), maintenance_windows=closed)
    charts.publish(*versions("1.1.0"))
    poll()
    operator.change(values={"greeting": "edited"})
    extension = operator.reach("Healthy")
    assert (extension.installed_version, greeting(operator)) == ("1.0.0", "edited")
    assert "1.1.0 waits for the maintenance window" in extension.resolution["explanation"][-1]
    assert extension.conditions[0]["status"] == "True"
    operator.change(source={"version": "1.1.x"})
    pulled(operator)
    assert operator.reach("Healthy").installed_version == "1.1.0"


def test_during_an_outage_it_is_ready_and_can_be_edited_repaired_and_rolled_back(operator, charts, administrator):
    first = installed(operator, chart(charts.publish(*versions("1.0.0")))).installed_revision
    charts.is_down = True
    assert is_woken_by_a_poll(operator)
    assert not is_woken_by_a_poll(operator)
    charts.requests.clear()
    assert "answered HTTP 500" in operator.reach("Healthy").resolution["explanation"][-1]
    operator.change(values={"greeting": "edited"})
    operator.reach("Healthy")
    settings = operator.get("ConfigMap", f"{operator.name}-settings")
    operator.edit(settings, lambda live: live["data"].update(greeting="drifted"))
    operator.reach("Healthy")
    assert greeting(operator) == "edited"
    roll_back(administrator, first)
    operator.reach("Ready")
    assert (greeting(operator), charts.requests) == ("from 1.0.0", [])
    charts.is_down = False
    assert is_woken_by_a_poll(operator)


def test_a_branch_is_followed_and_a_commit_elsewhere_makes_no_revision(operator, git):
    first = git.commit({"app/settings.yaml": saying("one")["settings.yaml"]})
    assert installed(operator, {"git": git.url, "path": "app"}).image == f"{git.url}@{first}"
    git.commit({"app/settings.yaml": saying("one")["settings.yaml"], "README.md": b""})
    poll()
    assert operator.run_pass().revisions.count() == 1
    third = git.commit({"app/settings.yaml": saying("two")["settings.yaml"]})
    assert is_woken_by_a_poll(operator)
    assert operator.reach("Healthy").installed_revision.image == f"{git.url}@{third}"
    assert operator.live(config_map())["data"] == {"word": "two"}


def test_a_moved_tag_comes_in_only_by_a_change_of_source_which_waits_if_it_is_a_members(
    operator, new_operator, git, owner
):
    git.tag("v1", git.commit(saying("one")))
    installed(operator, source := {"git": git.url, "ref": "v1"})
    git.tag("v1", git.commit(saying("two")))
    assert pulled(new_operator().declare(source=source)).bundle != operator.extension.bundle
    operator.change(by=owner, progress_deadline_minutes=5)
    assert operator.reach("Healthy").revisions.count() == 1
    operator.change(by=owner, source={"ref": "refs/tags/v1"})
    assert pulled(operator).state == "NeedsApproval"


def test_a_teams_mirror_cannot_replace_a_chart(operator, owner, registry):
    ours = push_chart(registry, *versions("1.0.0"), operator.name)
    push_chart(registry, *versions("1.9.0"), f"mirror/{operator.name}")
    create_credential(owner, name="ours", team=operator.team, mirrors={registry.host: f"{registry.host}/mirror"})
    assert pulled(operator.declare(source=chart(ours))).bundle.version == "1.0.0"


def test_a_login_serves_its_team_alone_and_following_outlasts_its_change(
    operator, new_operator, private_charts, owner, outsider, administrator
):
    source = chart(private_charts.publish(*versions("1.0.0")))
    login = {"docker_config": private_charts.docker_config, "authority": private_charts.authority}
    credential = create_credential(owner, name="ours", team=operator.team, **login)
    installed(operator, source)
    other = new_operator()
    update_account(administrator, other.account, teams=list(outsider.groups.all()))
    assert pulled(other.declare(source=source, by=outsider)).reason == "SourceUnavailable"

    private_charts.publish(*versions("1.1.0")).login = ("reader", "renewed")
    Extension.objects.update(due_at=None)
    update_credential(owner, credential, docker_config=private_charts.docker_config)
    assert operator.extension.due_at
    assert operator.run_pass().reason == "Healthy"
    work_off_pulls()
    assert operator.reach("Healthy").installed_version == "1.1.0"


def test_a_fault_has_its_reason(new_operator, charts, administrator):
    charts.publish(*versions("1.0.0"))
    assert pulled(new_operator().declare(source=chart(charts, "2.x"))).reason == "NoVersion"
    bounded = new_operator()
    update_account(administrator, bounded.account, packages=["gadgets"])
    assert pulled(bounded.declare(source=chart(charts))).reason == "OutOfBounds"
    unlocked = pulled(new_operator().declare(files=needing(("cache", "1.x", charts.url))))
    assert (unlocked.reason, "there is no Chart.lock" in unlocked.message) == ("InvalidBundle", True)


def test_an_uploaded_chart_is_completed_once(operator, charts):
    charts.publish(chart_files(config_map(), name="cache"))
    pulled(operator.declare(files=needing(("cache", "1.x", charts.url), locked=["1.0.0"])))
    operator.grant()
    operator.reach("Healthy")
    assert operator.live(config_map())
    Pull.objects.all().delete()
    operator.change(values={"greeting": "edited"})
    operator.reach("Healthy")
    assert (greeting(operator), len(charts.downloads)) == ("edited", 1)


def test_a_preview_pulls_and_leaves_what_is_followed_alone(operator, charts, administrator):
    extension = installed(operator, chart(charts.publish(*versions("1.0.0", "2.0.0"))))
    declaration = extension.declaration() | {"source": chart(charts, "2.x")}
    assert preview_extension(administrator, operator.cluster, operator.name, declaration)["version"] == "2.0.0"
    assert [pull.source for pull in extension.followed_pulls.all()] == [extension.source]


def test_a_page_can_pull_a_chart_which_is_forgotten_in_time(db, charts):
    def fetch():
        return bundle_of_chart(charts.url, "widgets", "", RegistryCredential.objects.none())

    charts.publish(*versions("1.0.0"))
    with pytest.raises(PullPending):
        fetch()
    assert pull_now(fetch)[0].load().default_values.strip() == '{\n "greeting": "from 1.0.0"\n}'
    long_ago = timezone.now() - timedelta(days=1000)
    Pull.objects.update(pulled_at=long_ago)
    Bundle.objects.update(updated_at=long_ago)
    expire_history()
    assert not Bundle.objects.exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"chart": "widgets"}, "A chart needs its repository"),
        (chart("https://a.test") | {"chart": "stable/widgets"}, "no repository before it"),
        (chart("https://a.test", "newest"), "not a version range"),
        (chart("a.test/charts"), "starts with https:// or oci://"),
        (chart("https://a.test/index.yaml"), "not that of a file"),
        (chart("https://me:hunter2@a.test"), "holds a login"),
        (chart("oci://me:hunter2/x@a.test"), "holds a login"),
        (chart("https://a.test?token=hunter2"), "no ? or #"),
        (chart("https://a.test") | {"ref": "main"}, "ref goes only with"),
        ({"git": "https://hunter2@a.test/a.git"}, "holds a login"),
        ({"git": "git@a.test:team/a.git"}, "Give the repository's https:// URL"),
        ({"git": "ssh://me:hunter2@a.test/a.git"}, "over HTTPS alone"),
        ({"git": "git://a.test/a.git"}, "over HTTPS alone"),
        ({"git": "file:///a.git"}, "over HTTPS alone"),
        ({"git": "ext::program"}, "over HTTPS alone"),
        ({"git": "https://a.test/a.git", "ref": "--option"}, "A ref is the name"),
        ({"git": "https://a.test/a.git", "path": "../up"}, "has no '..'"),
    ],
)
def test_a_source_is_checked_when_it_is_declared(source, cause):
    with pytest.raises(InputError) as refusal:
        check_source(source)
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_member_cannot_point_at_a_copy_of_what_runs_and_change_it_later(operator, git, owner):
    git.tag("v1", git.commit(saying("one")))
    installed(operator, {"git": git.url, "ref": "v1"})
    operator.change(by=owner, source={"ref": "main"})
    assert pulled(operator).revisions.count() == 1
    git.commit(saying("two"))
    poll()
    assert operator.run_pass().state == "NeedsApproval"
    operator.approve().reach("Healthy")
    git.commit(saying("three"))
    poll()
    operator.reach("Healthy")
    assert operator.live(config_map())["data"] == {"word": "three"}


def test_nor_can_a_member_swap_the_source_under_a_revision_that_waits(operator, git, owner, client):
    git.commit(saying("one"))
    installed(operator, {"git": git.url})
    operator.change(by=owner, config={"commonLabels": {"a": "b"}})
    waiting = operator.run_pass().proposed_revision
    with git_server() as own:
        own.commit(saying("one"))
        operator.change(by=owner, source={"git": own.url})
        proposal = pulled(operator).proposed_revision
    assert (proposal.number, proposal.decision) == (waiting.number + 1, "pending")
    assert proposal.image.startswith(own.url)
    client.force_login(operator.administrator)
    assert f"<code>HEAD</code> of <code>{own.url}</code>" in client.get(extension_url(operator.extension)).text


def test_a_newer_version_that_cannot_be_rendered_is_named_with_the_way_out(operator, charts):
    installed(operator, chart(charts.publish(*versions("1.0.0"))))
    charts.publish(chart_files('{{ required "Set a size." .Values.size }}', version="1.1.0"))
    poll()
    assert "has moved on to widgets 1.1.0. To stay at 1.0.0" in operator.run_pass().message
