import pytest
from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from extensions.actions.extensions import remove_extension
from extensions.models import Bundle, Cluster, Event, Extension, Reason, RegistryCredential, ServiceAccount, Sink
from extensions.reconcile.passes import reconcile
from tests.api.support import Api, stored
from tests.api.test_query_counts import clone, unique
from tests.gitops.support import LOGIN, SINK_URL, document, extension, text, write_everything

STDIN = ("apply", "-f", "-")


@pytest.fixture
def folder(tmp_path, kube):
    return write_everything(tmp_path / "platform", kube.kubeconfig())


@pytest.fixture
def member(leastwise, administrator, folder):
    assert "11 created, 0 updated" in leastwise(administrator, "apply", "-f", folder).stdout
    return User.objects.get(username="member")


def changed(**spec):
    return text(extension(source=Extension.objects.get().source, drift={"detect": "off"}, **spec))


def test_a_second_run_changes_nothing_and_records_nothing(leastwise, administrator, folder, member):
    before = stored()
    assert "0 created, 0 updated, 11 unchanged" in leastwise(administrator, "apply", "-f", folder).stdout
    leastwise(administrator, "diff", "-f", folder)
    assert stored() == before
    assert Sink.objects.get().address()[0] == SINK_URL


def test_a_cycle_is_judged_by_the_whole_input_in_a_dry_run_too(leastwise, administrator, member):
    def pair(first, second):
        source = Extension.objects.get(name="widgets").source
        return text(extension("a", source=source, depends_on=first), extension("b", source=source, depends_on=second))

    assert "a -> b -> a" in leastwise(administrator, *STDIN, "--dry-run", stdin=pair(["b"], ["a"]), status=1).stderr
    leastwise(administrator, *STDIN, stdin=pair([], ["a"]))
    leastwise(administrator, "diff", "-f", "-", stdin=pair(["b"], []), status=3)
    leastwise(administrator, *STDIN, stdin=pair(["b"], []))


def test_an_update_names_its_fields_and_what_is_left_out_returns_to_its_default(leastwise, administrator, member):
    credential = Cluster.objects.get().sealed_credential
    result = leastwise(administrator, *STDIN, stdin=text(document("Cluster", "lab")))
    assert "Cluster lab updated\n    watch_budget: 7 -> 3000\n" in result.stdout
    assert Cluster.objects.get().sealed_credential == credential
    assert (Event.objects.first().reason, Event.objects.first().actor) == ("Updated", "administrator")


def test_every_error_is_reported_with_its_place_and_nothing_is_applied(leastwise, administrator):
    documents = (
        document("Team", "fine"),
        document("Team", "fine"),
        document("Extention", "a"),
        document("Catalog", "shop", {"prioritty": 1}),
        document("User", "someone", {"teams": ["absent"]}),
        document("TargetNamespace", "a", cluster="nowhere"),
        document("Sink", "chat", {"url": ""}),
    )
    errors = leastwise(administrator, *STDIN, stdin=text(*documents), status=1).stderr
    assert "document 2: Team fine is declared in standard input, document 1 too." in errors
    assert "document 3: kind: Extention is unknown. Did you mean Extension?" in errors
    assert "document 4: spec.prioritty: Unknown field. Did you mean priority?" in errors
    assert "document 5: spec.teams: No team is named absent." in errors
    assert "document 6: There is no cluster nowhere" in errors
    assert "document 7: spec.url: Is empty." in errors
    assert not Group.objects.exists()
    assert not Event.objects.exclude(kind="Token").exists()


def test_diff_shows_the_plan_and_changes_nothing(leastwise, administrator, folder):
    output = leastwise(administrator, "diff", "-f", folder, status=3).stdout
    assert "+ Extension lab/widgets\n    Plan for widgets 1.0.0:" in output
    assert "add Deployment widgets/widgets-operator" in output
    assert "11 created" in leastwise(administrator, "apply", "--dry-run", "-f", folder).stdout
    assert not Cluster.objects.exists()


def test_a_member_changes_an_extension_and_nothing_of_an_administrator(leastwise, member):
    leastwise(member, *STDIN, stdin=leastwise(member, "export").stdout)
    output = leastwise(member, "diff", "-f", "-", stdin=changed(uninstall="orphan"), status=3).stdout
    assert '~ Extension lab/widgets\n    uninstall: "keep-data" -> "orphan"\n    Plan for' in output
    leastwise(member, *STDIN, stdin=changed(uninstall="orphan"))
    assert Extension.objects.get().uninstall == "orphan"

    account = document("ServiceAccount", "installer", {"trusts_teams": True}, namespace="widgets")
    error = Api.of(member).call(403, "POST", "apply/", {"documents": [account]})
    assert error["message"].startswith("document 1: Only an administrator")
    assert not ServiceAccount.objects.get().trusts_teams
    assert Event.objects.first().reason == "Denied"


def test_a_member_cannot_test_a_guess_of_a_credential(member, folder):
    cluster = document("Cluster", "lab", {"kubeconfig": (folder / "lab.yaml").read_text(), "watch_budget": 7})
    Api.of(member).call(403, "POST", "apply/", {"documents": [cluster]})


@pytest.mark.parametrize(
    ("kind", "spec_for", "route"),
    [
        ("Sink", lambda team: {"team": team, "url": SINK_URL}, "sinks/"),
        ("RegistryCredential", lambda team: {"team": team, "plain_http": ["a.example"]}, "registry-credentials/"),
        ("Cluster", lambda team: {"administrators": [team]}, "clusters/"),
    ],
)
def test_a_refusal_does_not_tell_which_teams_exist(teammate, outsider, kind, spec_for, route):
    def refusals(team):
        requests = {
            "apply/": {"documents": [document(kind, "a", spec_for(team))]},
            route: {"name": "a"} | spec_for(team),
        }
        return [api.call(403, "POST", *request)["message"].replace(team, "") for request in requests.items()]

    api = Api.of(teammate)
    assert refusals("others") == refusals("absent")


def test_a_member_cannot_reach_the_extension_of_another_team(leastwise, administrator, member, outsider):
    account = document("ServiceAccount", "theirs", {"teams": ["others"]}, namespace="widgets")
    leastwise(administrator, *STDIN, stdin=text(account))
    taken = text(extension(service_account="theirs", source={"package": "widgets"}))
    for command in ("apply", "diff"):
        assert "of this name already" in leastwise(outsider, command, "-f", "-", stdin=taken, status=1).stderr
    assert Extension.objects.get().service_account.name == "installer"
    assert "kind: Extension" not in leastwise(outsider, "export").stdout


def test_a_team_joins_a_bundle_that_it_sees_only_by_having_its_files(leastwise, member, outsider, folder):
    ServiceAccount.objects.get().teams.add(outsider.groups.get())
    by_digest = document("Bundle", "widgets", {"digest": Bundle.objects.get().digest, "teams": ["others"]})
    assert "Give its path" in leastwise(outsider, *STDIN, stdin=text(by_digest), status=1).stderr
    by_path = text(document("Bundle", "widgets", {"path": str(folder / "bundle"), "teams": ["others"]}))
    assert "1 updated" in leastwise(outsider, *STDIN, stdin=by_path).stdout
    assert "1 unchanged" in leastwise(outsider, *STDIN, stdin=by_path).stdout


def test_an_extension_that_is_being_uninstalled_is_not_reported_as_created(leastwise, member):
    remove_extension(member, Extension.objects.get())
    assert "is being uninstalled" in leastwise(member, *STDIN, stdin=changed(uninstall="orphan"), status=1).stderr


def test_an_export_makes_as_many_queries_for_100_rows_as_for_5(administrator, member):
    apis, counts = [Api.of(administrator), Api.of(member)], []
    named = (Group, Cluster, ServiceAccount, RegistryCredential, Sink, Extension)
    distinct = {User: "username", Bundle: "digest"} | dict.fromkeys(named, "name")
    firsts = {model.objects.order_by("pk").first(): field for model, field in distinct.items()}
    for added in (4, 95):
        for row, field in list(firsts.items()) * added:
            clone(row, **{field: unique()})
        with CaptureQueriesContext(connection) as queries:
            for api in apis:
                api.get("export/")
        counts.append(sum(query["sql"].startswith("SELECT") for query in queries))  # a token's use is noted at times
    assert counts[0] == counts[1]


def test_unquoted_text_stays_as_it_was_typed(leastwise, administrator, member):
    declared = """
apiVersion: leastwise.io/v1
kind: Extension
metadata: {name: 010}
spec:
  namespace: widgets
  service_account: installer
  source: {package: on, version: 1.10, channels: [4.10]}
  drift: {detect: off, repair: no, poll_seconds: 30}
"""
    leastwise(administrator, *STDIN, stdin=declared)
    row = Extension.objects.get(name="010")
    assert row.source == {"package": "on", "version": "1.10", "channels": ["4.10"]}
    assert row.drift == {"detect": "off", "repair": False, "poll_seconds": 30, "ignore": []}


@pytest.mark.parametrize(
    ("declared", "problem"),
    [
        (extension(source={"package": "a", "version": 1.1}), "spec.source.version: Must be text. Put it in quotes."),
        (document("Cluster", "a", {"kubeconfig_file": "lab.yaml"}), "spec.kubeconfig_file: The server reads no file."),
        (document("Bundle", "a", {"content": "é"}), "spec.content: Must be base64."),
        (document("Bundle", "a", {"digest": "sha256:0"}), "its file is needed"),
        (document("Catalog", "a", {"filename": "a.json"}), "its file is needed"),
        (document("Catalog", "a", {"priority": 2**40, "preset": "operatorhubio"}), "spec.priority: Ensure"),
        (document("Catalog", "a", {"url": "https://catalogd.example/a?token=t"}), "spec.url: Everyone can read"),
        (document("Cluster", "Not a label"), "metadata.name: "),
        (document("Team", "a") | {"apiVersion": "v1"}, "apiVersion: Must be leastwise.io/v1"),
        (document("Team", "a") | {"spec": []}, "spec: Must be of the type object."),
        ({"kind": []}, "kind: Must be one of"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(administrator, declared, problem):
    assert problem in Api.of(administrator).call(400, "POST", "apply/", {"documents": [declared]})["message"]


def test_an_export_gives_an_empty_control_plane_the_same_declarations(leastwise, administrator, folder, tmp_path):
    def contents(name):
        return {path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.*")}

    leastwise(administrator, "export")  # its token must outlive the rollback
    with transaction.atomic():
        leastwise(administrator, "apply", "-f", folder)
        leastwise(administrator, "export", "--to", tmp_path / "first")
        token = Cluster.objects.get().endpoint().token
        transaction.set_rollback(True)
    exported = (tmp_path / "first/leastwise.yaml").read_text()
    assert not [secret for secret in (token, LOGIN, "private-path", "whsec_") if secret in exported]

    warnings = leastwise(administrator, "apply", "-f", tmp_path / "first").stderr
    leastwise(administrator, "export", "--to", tmp_path / "second")
    assert contents("second") == contents("first")
    assert len(contents("first")) == 3
    assert "Cluster lab: Needs a kubeconfig." in warnings
    assert "RegistryCredential private: Needs a docker_config for registry.example.com." in warnings
    assert "Sink chat: Needs a url." in warnings
    leastwise(administrator, "diff", "-f", tmp_path / "first")

    reconcile(Extension.objects.get().pk)
    assert Extension.objects.get().reason == Reason.CREDENTIAL_REJECTED
    assert "has no kubeconfig yet" in Extension.objects.get().message

    completed = leastwise(administrator, "apply", "-f", folder)
    assert "3 updated" in completed.stdout
    assert not completed.stderr
    assert LOGIN in RegistryCredential.objects.get().docker_config()


def test_uploads_are_exported_only_to_those_who_may_have_them(member, auditor, outsider):
    def exported(user):
        documents = Api.of(user).get("export/?content=true")["documents"]
        return {one["kind"] for one in documents}, {one["kind"] for one in documents if "content" in one["spec"]}

    of_the_team = {"Cluster", "TargetNamespace", "ServiceAccount", "Catalog", "Bundle", "Sink", "Extension"}
    assert exported(member) == (of_the_team, {"Bundle"})
    assert exported(auditor) == (of_the_team | {"Team", "User", "RegistryCredential"}, set())
    assert exported(outsider) == ({"Catalog"}, set())
