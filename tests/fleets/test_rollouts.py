"""Sets on real API servers. They share one file, since it starts two more of those."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from extensions.actions.accounts import update_account
from extensions.actions.clusters import update_cluster
from extensions.actions.errors import ConflictError, StaleError
from extensions.actions.extensions import declare_extension, patch_extension, remove_extension
from extensions.actions.pausing import pause_extension, resume_extension
from extensions.actions.people import update_user
from extensions.actions.revisions import reject_revision, roll_back
from extensions.actions.sets import steering
from extensions.actions.sets.declaring import delete_set, patch_set
from extensions.actions.sets.previews import preview_set
from extensions.models import Event, ExtensionSet, Member, Pull
from extensions.windows import DAYS
from tests.fleets.support import CANARY, REFUSED, Fleet, running_clusters
from tests.locks.support import role
from tests.support import until
from tests.support.bundles import config_map, plain_files, workload
from tests.support.cast import member
from tests.support.chart_repositories import chart_repository
from tests.support.charts import SETTINGS, chart_files
from tests.support.git import git_server

PASSWORD = """
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: {{ .Values.password | default "none" | quote }}}
"""


@pytest.fixture(scope="module")
def kubes(kube, tmp_path_factory):
    with running_clusters(tmp_path_factory.mktemp("fleet"), ("east", "west")) as others:
        yield {"lab": kube, **others}


@pytest.fixture
def fleet(administrator, team, kubes):
    return Fleet(administrator, team, kubes)


@pytest.fixture
def running(fleet):
    return fleet.ship(fleet.template("one"))


def age_resolution(fleet):
    long_ago = timezone.now() - timedelta(hours=1)
    aged = {key: found | {"read_at": long_ago.isoformat()} for key, found in fleet.set.resolved.items()}
    ExtensionSet.objects.update(resolved=aged)
    Pull.objects.update(pulled_at=long_ago)


def test_it_installs_where_it_matches_and_follows_the_labels(fleet):
    override = {"selector": "region=east", "patch": {"config": {"commonLabels": {"region": "east"}}}}
    fleet.label("west", tier=None)
    fleet.ship(fleet.template("one"), overrides=[override])
    assert fleet.greetings() == ["one", "one", None]
    assert [fleet.live(name)["metadata"]["labels"].get("region") for name in ("lab", "east")] == [None, "east"]
    assert fleet.extension("lab").changed_by == f"administrator via the set {fleet.name}"

    fleet.label("west", tier="main")
    fleet.label("east", tier=None)
    fleet.reach("Complete")
    assert (fleet.greetings(), fleet.states()) == (["one"] * 3, ["Ready", "Unmatched", "Ready"])

    patch_set(fleet.administrator, fleet.set, {"on_unmatched": "uninstall"})
    until(lambda: fleet.look() and not fleet.tend() and not fleet.member("east"), "the uninstall")
    assert fleet.greetings() == ["one", None, "one"]


def test_a_later_wave_waits_for_the_soak_and_for_a_person_and_goes_one_at_a_time(running):
    waves = [CANARY | {"soak_seconds": 600}, {"selector": "", "manual": True}]
    fleet = running.declare(running.template("two"), waves=waves, max_concurrent=1)
    fleet.reach("Soaking")
    assert (fleet.idle().reason, fleet.greetings()) == ("Soaking", ["two", "one", "one"])

    fleet.kubes["east"].delete("v1", "ConfigMap", "settings", fleet.name)
    fleet.let_time_pass(seconds=600)
    assert (fleet.idle().state, fleet.greetings()) == ("NeedsApproval", ["two", "one", "one"])  # and repaired

    with pytest.raises(StaleError):
        steering.promote_wave(fleet.administrator, fleet.set, generation=1)
    steering.promote_wave(fleet.administrator, fleet.set, generation=2)
    fleet.look()
    assert (fleet.look().wave, fleet.states()) == (2, ["Ready", "Progressing", "Waiting"])
    fleet.reach("Complete")
    assert fleet.greetings() == ["two"] * 3


def test_a_failed_canary_goes_back_and_halts_the_rest_until_the_declaration_is_mended(running):
    fleet = running.declare(running.template("two", REFUSED, rollback_on_failure=True))
    fleet.reach("Failed")
    assert (fleet.idle().state, fleet.greetings()) == ("Halted", ["one"] * 3)
    assert "not a key" in fleet.member("lab").message
    assert [event.type for event in fleet.events("RolloutFailed")] == ["Warning"]

    steering.resume_set(fleet.administrator, fleet.set)
    assert Event.objects.filter(reason="RolloutRetried", cluster="lab")
    fleet.ship(fleet.template("three"))
    assert fleet.greetings() == ["three"] * 3


def test_a_tolerated_failure_lets_the_rest_go_on_and_is_not_called_complete(running):
    broken = {"selector": "tier=canary", "patch": {"source": running.template("two", REFUSED)["source"]}}
    fleet = running.declare(running.template("two"), overrides=[broken], tolerated_failures=1)
    assert fleet.reach("Incomplete").message == "It is ready on 2 of 3 clusters: failed on 1."
    assert fleet.greetings()[1:] == ["two", "two"]


def test_an_unreachable_canary_holds_the_rollout_unless_it_is_skipped_and_then_it_catches_up(running):
    fleet, gaining = running, running.template("two", *role())
    with fleet.cut_off("lab"):
        fleet.declare(gaining).approve().idle()
        fleet.let_time_pass(minutes=1)
        assert (fleet.idle().state, fleet.states()) == ("Progressing", ["Unreachable", "Waiting", "Waiting"])

        fleet.declare(gaining, skip_unreachable=True).reach("Incomplete")
        assert (fleet.greetings(), fleet.states()[0]) == (["one", "two", "two"], "Skipped")
    fleet.reach("Complete")
    assert fleet.greetings() == ["two"] * 3
    assert fleet.extension("lab").installed_revision.decided_by == "administrator"  # by the one approval


def test_an_approval_does_not_reach_what_a_silent_cluster_turns_out_to_gain(running):
    fleet = running
    more = {"selector": "region=east", "patch": {"source": fleet.template("two", *role(resources="pods"))["source"]}}
    with fleet.cut_off("east"):
        fleet.declare(fleet.template("two", *role()), overrides=[more]).approve()
    assert fleet.idle().generation == 3
    with pytest.raises(StaleError):
        steering.approve_set(fleet.administrator, fleet.set, generation=2)
    assert (fleet.greetings(), fleet.states()[1]) == (["two", "one", "two"], "NeedsApproval")


def test_one_approval_covers_what_the_diff_showed_and_only_where_the_caller_may(running):
    fleet = running.declare(running.template("two", *role()))
    [shown] = preview_set(fleet.administrator, fleet.set)
    assert shown["clusters"] == ["lab", "east", "west"]
    fleet.reach("AwaitingApproval")
    assert fleet.greetings() == ["one"] * 3
    with pytest.raises(StaleError):
        fleet.approve(digests=["sha256:" + "0" * 64])

    approver = member("approver", approvers := Group.objects.create(name="approvers"))
    update_account(fleet.administrator, fleet.extension("lab").service_account, approvers=[approvers])
    assert [review.clusters for review in steering.reviews_of(approver, fleet.set)] == [["lab"]]
    fleet.approve(approver)
    assert (fleet.idle().reason, fleet.greetings()) == ("AwaitingApproval", ["two", "one", "one"])
    fleet.approve(digests=[shown["preview"]["review_digest"]]).reach("Complete")


def test_a_new_generation_begins_again_at_the_canary_and_goes_back_to_what_last_ended(running):
    fleet, soaking = running, [CANARY | {"soak_seconds": 600}]
    fleet.declare(fleet.template("two"), waves=soaking).reach("Soaking")
    fleet.let_time_pass(seconds=599)
    fleet.declare(fleet.template("three"), waves=soaking).reach("Soaking")
    fleet.let_time_pass(seconds=2)
    assert (fleet.idle().reason, fleet.greetings()) == ("Soaking", ["three", "one", "one"])

    steering.roll_back_set(fleet.administrator, fleet.set)
    fleet.let_time_pass(seconds=600)
    assert (fleet.idle().reason, fleet.greetings()) == ("RolledBack", ["one"] * 3)
    assert fleet.states() == ["RolledBack", "Waiting", "Waiting"]

    fleet.ship(fleet.template("four"))
    assert (fleet.greetings(), fleet.extension("lab").pinned_revision) == (["four"] * 3, None)
    assert [each.number for each in fleet.extension("east").revisions.exclude(installed_at=None)] == [4, 1]


def test_an_ended_rollout_can_be_rolled_back_and_then_resumed_in_waves(running):
    fleet = running.ship(running.template("two"))
    steering.roll_back_set(fleet.administrator, fleet.set)
    patch_set(fleet.administrator, fleet.set, {"template": {"progress_deadline_minutes": 5}})
    assert (fleet.idle().state, fleet.greetings()) == ("Halted", ["one"] * 3)
    steering.resume_set(fleet.administrator, fleet.set)
    fleet.look()
    assert [each.is_released for each in Member.objects.all()] == [False] * 3
    fleet.reach("Complete")
    assert fleet.greetings() == ["two"] * 3


def test_a_pause_calls_back_a_cluster_that_was_released_and_has_not_begun(running):
    fleet = running.declare(running.template("two"))
    until(lambda: fleet.tend() or (fleet.look() and fleet.member("lab").is_released), "the canary's turn")
    steering.pause_set(fleet.administrator, fleet.set)
    assert (fleet.idle().reason, fleet.greetings()) == ("Paused", ["one"] * 3)
    steering.resume_set(fleet.administrator, fleet.set)
    fleet.reach("Complete")


def test_a_canary_that_somebody_rolls_back_by_hand_halts_the_rest(running):
    fleet = running.declare(running.template("two"), waves=[CANARY | {"soak_seconds": 600}])
    fleet.reach("Soaking")
    roll_back(fleet.administrator, fleet.extension("lab").revisions.get(number=1))
    fleet.let_time_pass(seconds=600)
    assert (fleet.idle().reason, fleet.greetings()) == ("Failed", ["one"] * 3)
    steering.resume_set(fleet.administrator, fleet.set)
    assert (fleet.idle().reason, fleet.greetings()) == ("Soaking", ["two", "one", "one"])


def test_a_change_that_waited_for_its_wave_does_not_go_ahead_when_its_cluster_leaves(running):
    fleet = running.declare(running.template("two"), waves=[CANARY | {"soak_seconds": 600}])
    fleet.reach("Soaking")
    fleet.label("east", tier=None)
    patch_extension(fleet.administrator, fleet.extension("east"), {"progress_deadline_minutes": 5})
    fleet.idle()
    delete_set(fleet.administrator, fleet.set)
    for _ in range(3):
        fleet.tend()
    assert fleet.greetings() == ["two", "one", "one"]
    assert [bool(fleet.extension(name).pinned_revision) for name in fleet.kubes] == [False, True, True]


def test_a_member_s_set_does_nothing_on_a_cluster_that_they_may_not_use(fleet, owner, outsider):
    fleet.let_team_use("lab")
    approving = update_cluster(fleet.administrator, fleet.clusters["east"])
    approving.service_accounts.create(namespace="other", name="installer").approvers.add(fleet.team)
    fleet.declare(fleet.template("one"), by=owner, waves=[]).reach("AwaitingApproval")
    with pytest.raises(PermissionDenied):
        fleet.approve(owner)
    fleet.approve().reach("Blocked")

    assert (fleet.greetings(), fleet.states()) == (["one", None, None], ["Ready", "Blocked", None])
    assert fleet.member("east").message == "None of your teams may use a service account on east."
    assert not fleet.clusters["west"].namespaces.exists()
    assert not ExtensionSet.objects.visible_to(outsider)
    assert "west" not in str(list(Event.objects.visible_to(owner).values_list("message", "changes")))


def test_a_set_loses_what_its_author_loses(fleet, owner, teammate):
    fleet.let_team_use("lab", "east")
    fleet.declare(fleet.template("one"), by=owner, team="platform").approve().reach("Complete")
    fleet.declare(fleet.template("two"), by=owner, team="platform").approve()
    update_account(fleet.administrator, fleet.extension("east").service_account, teams=[])
    assert (fleet.reach("Blocked").wave, fleet.greetings()) == (2, ["two", "one", None])

    update_user(fleet.administrator, owner, is_active=False)
    fleet.reach("AuthorLapsed")
    patch_set(teammate, fleet.set, {})
    assert (fleet.reach("Blocked").author, fleet.states()) == (teammate, ["Ready", "Blocked", None])


def test_a_second_person_is_demanded_of_a_set_s_author_too(running):
    update_account(running.administrator, running.extension("east").service_account, requires_second_person=True)
    fleet = running.declare(running.template("two", *role())).approve()
    assert (fleet.idle().reason, fleet.greetings()) == ("AwaitingApproval", ["two", "one", "two"])


def test_an_extension_joins_without_a_restart_and_one_that_differs_only_by_choice(fleet):
    template = fleet.template("one", workload())
    fleet.let_team_use("lab", "east")
    for name, fields in (("lab", {}), ("east", {"config": {"commonLabels": {"own": "yes"}}})):
        declare_extension(fleet.administrator, fleet.clusters[name], fleet.name, template | fields)
    until(lambda: fleet.tend() or {fleet.extension(name).state for name in ("lab", "east")} == {"Ready"}, "both", 40)
    before = fleet.kubes["lab"].get("apps/v1", "Deployment", "operator", fleet.name)["metadata"]["generation"]

    fleet.declare(template | {"rollback_on_failure": True}, selector="tier,!gone").reach("Blocked")
    assert "with other config" in fleet.member("east").message
    assert fleet.extension("lab").revisions.count() == 1
    assert fleet.kubes["lab"].get("apps/v1", "Deployment", "operator", fleet.name)["metadata"]["generation"] == before
    with pytest.raises(ConflictError, match="declares this extension"):
        patch_extension(fleet.administrator, fleet.extension("lab"), {"approval": "never"})
    with pytest.raises(ConflictError, match="declares this extension"):
        remove_extension(fleet.administrator, fleet.extension("lab"))

    fleet.label("lab", gone="yes")
    patch_extension(fleet.administrator, fleet.extension("lab"), {"release_name": "own"})
    patch_set(fleet.administrator, fleet.set, {"take_over": True})
    fleet.reach("Complete")
    assert (fleet.states(), fleet.extension("east").config) == ([None, "Ready", "Ready"], {})


def test_every_wave_gets_the_chart_that_the_canary_got_and_a_newer_one_follows_in_its_window(fleet):
    def release(version):
        charts.publish(chart_files(version=version, values={"greeting": version}))

    name = f"{fleet.name}-settings"
    with chart_repository() as charts:
        release("1.0.0")
        template = fleet.template_of({"chart": "widgets", "repository": charts.url, "version": "1.x"})
        day_after_tomorrow = DAYS[(timezone.now().weekday() + 2) % 7]
        window = {"maintenance_windows": [{"days": [day_after_tomorrow], "start": "00:00", "hours": 1}]}
        overrides = [{"selector": "region=east", "patch": window}]
        fleet.declare(template, overrides=overrides, waves=[CANARY | {"soak_seconds": 600}]).reach("Soaking")
        release("1.1.0")
        age_resolution(fleet)
        fleet.idle()
        fleet.let_time_pass(seconds=600)
        until(lambda: fleet.look() and not fleet.tend() and all(fleet.greetings(name)), "the second wave")
        assert fleet.greetings(name) == ["1.0.0"] * 3

        assert fleet.reach("Soaking").generation == 2
        fleet.let_time_pass(seconds=600)
        fleet.idle()
    assert (fleet.greetings(name), fleet.states()[1]) == (["1.1.0", "1.0.0", "1.1.0"], "Held")
    assert [event.message for event in fleet.events("SourceMoved")] == ["Its source has moved from 1.0.0 to 1.1.0."]


def test_a_branch_is_one_commit_for_all_and_a_commit_elsewhere_is_no_rollout(fleet):
    def commit(greeting, readme=b""):
        files = {f"app/{name}": text for name, text in plain_files(config_map(greeting=greeting)).items()}
        return git.commit(files | {"README": readme})

    with git_server() as git:
        first = commit("one")
        fleet.ship(fleet.template_of({"git": git.url, "ref": "main", "path": "app"}))
        commit("one", b"Only this has changed.")
        age_resolution(fleet)
        assert fleet.idle().generation == 1
    assert {fleet.extension(name).source["ref"] for name in fleet.kubes} == {first}


def test_secrets_reach_their_clusters_are_kept_when_left_out_and_go_with_their_override(fleet):
    def passwords():
        return [fleet.extension(name).secret_values.get("password") for name in fleet.kubes]

    with chart_repository() as charts:
        source = {"chart": "widgets", "repository": charts.publish(chart_files(SETTINGS, PASSWORD)).url}
        override = {"selector": "region=east", "patch": {"secret_values": {"password": "only-in-the-east"}}}
        fleet.ship(fleet.template_of(source), overrides=[override])
        assert passwords() == [None, "only-in-the-east", None]
        assert "only-in" not in str([list(model.objects.values()) for model in (Event, ExtensionSet, Member)])

        local = member("local", locals_ := Group.objects.create(name="locals"))
        update_cluster(fleet.administrator, fleet.clusters["west"], administrators=[locals_])
        with pytest.raises(PermissionDenied, match="secrets of a set that is not yours"):
            fleet.label("west", local, region="east")

        assert fleet.declare(fleet.template_of(source), overrides=[override | {"patch": {}}]).set.generation == 1
        fleet.declare(fleet.template_of(source)).look()
    assert passwords() == [None] * 3


def test_a_rejected_canary_that_has_drifted_holds_the_rest(fleet):
    fleet.ship(fleet.template("one", drift={"repair": False}))
    fleet.kubes["lab"].patch("v1", "ConfigMap", "settings", fleet.name, {"data": {"greeting": "by hand"}})
    fleet.declare(fleet.template("two", *role(), drift={"repair": False})).reach("AwaitingApproval")
    reject_revision(fleet.administrator, fleet.extension("lab").proposed_revision)
    steering.approve_set(fleet.administrator, fleet.set, generation=2)
    assert (fleet.idle().reason, fleet.greetings()) == ("Blocked", ["by hand", "one", "one"])


def test_a_soak_begins_anew_after_the_canary_was_silent(running):
    fleet = running.declare(running.template("two"), waves=[CANARY | {"soak_seconds": 600}], skip_unreachable=True)
    fleet.reach("Soaking")
    with fleet.cut_off("lab"):
        fleet.idle()
        fleet.let_time_pass(seconds=600)
        assert fleet.idle().wave == 1
    assert (fleet.idle().reason, fleet.greetings()) == ("Soaking", ["two", "one", "one"])


def test_a_cluster_that_joins_after_the_review_needs_another_generation(fleet):
    fleet.declare(fleet.template("one", approval="always"), selector="tier=canary").reach("AwaitingApproval")
    fleet.label("east", tier="canary")
    assert fleet.idle().generation == 2
    with pytest.raises(StaleError):
        steering.approve_set(fleet.administrator, fleet.set, generation=1)


def test_a_rollback_works_without_the_author_and_shows_the_approval_that_it_needs(fleet, owner, teammate):
    fleet.let_team_use("lab", "east")
    own = {"by": owner, "team": "platform", "waves": [CANARY | {"soak_seconds": 600}]}
    fleet.declare(fleet.template("one"), by=owner, team="platform").approve().reach("Complete")
    for greeting in ("two", "three"):
        fleet.declare(fleet.template(greeting), **own).approve().reach("Soaking")
    update_user(fleet.administrator, owner, is_active=False)
    fleet.reach("AuthorLapsed")
    steering.roll_back_set(teammate, fleet.set)
    patch_set(teammate, fleet.set, {})
    assert "back on 0 of 1 cluster" in fleet.reach("AwaitingApproval").message
    fleet.approve().idle()
    assert (fleet.set.reason, fleet.greetings()) == ("RolledBack", ["one", "one", None])


def test_the_way_back_stays_where_a_cluster_has_missed_a_rollback(running):
    fleet = running.ship(running.template("two"))
    steering.roll_back_set(fleet.administrator, fleet.set)
    fleet.declare(fleet.template("three")).look()
    assert [fleet.member(name).former_revision.number for name in fleet.kubes] == [1, 1, 1]


def test_a_range_that_has_moved_neither_joins_unasked_nor_ends_a_rollback(fleet):
    def release(version):
        charts.publish(chart_files(version=version))

    with chart_repository() as charts:
        release("1.0.0")
        template = fleet.template_of({"chart": "widgets", "repository": charts.url, "version": "1.x"})
        fleet.ship(template, selector="tier=canary")
        delete_set(fleet.administrator, fleet.set)
        patch_extension(fleet.administrator, fleet.extension("lab"), {"source": {"version": "1.x"}})
        until(lambda: fleet.tend() or fleet.extension("lab").reason == "Healthy", "the range")
        pause_extension(fleet.administrator, fleet.extension("lab"))
        release("1.1.0")
        fleet.declare(template, selector="tier=canary").reach("Blocked")
        assert "with other source" in fleet.member("lab").message

        resume_extension(fleet.administrator, fleet.extension("lab"))
        fleet.declare(template, selector="tier=canary", take_over=True).reach("Complete")
        release("1.2.0")
        age_resolution(fleet)
        fleet.look()
        fleet.tend()  # which has pulled it
        steering.roll_back_set(fleet.administrator, fleet.set)
        assert (fleet.idle().reason, fleet.extension("lab").installed_version) == ("RolledBack", "1.0.0")
