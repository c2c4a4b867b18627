"""Extensions that name others in `depends_on`."""

import pytest
from django.core.exceptions import ValidationError

from extensions.actions.accounts import register_account
from extensions.actions.errors import ConflictError
from extensions.actions.extensions import declare_extension, plan_removal, remove_extension
from extensions.models import Extension
from extensions.planning.grants import pending_grants, unplanned
from extensions.planning.prerequisites import prerequisites_of
from tests.access.test_races import overtaken
from tests.support.bundles import config_map, crd, manifest, plain_files, workload
from tests.support.charts import chart_files
from tests.support.pods import unattended


@pytest.fixture
def base(new_operator):
    return new_operator()


def mice(base):
    """Neither its plural nor its scope can be guessed."""
    return crd("mice", base.group, "Mouse", scope="Cluster")


def mouse(base):
    return manifest(f"{base.group}/v1", "Mouse", base.name)


def if_served(base):
    return f"""
    {{{{ if .Capabilities.APIVersions.Has "{base.group}/v1/Mouse" }}}}
    apiVersion: {base.group}/v1
    kind: Mouse
    metadata:
      name: from-the-chart
    {{{{ end }}}}
    """


def test_extensions_that_are_declared_together_need_one_round_of_grants_and_get_ready_in_order(
    base, new_operator, kube
):
    middle, top = new_operator(), new_operator()
    top.declare(files=chart_files(if_served(base), config_map()), depends_on=[middle.name])
    assert f"waits for {middle.name}, which is not declared" in top.reach("AwaitingDependencies").message
    assert unplanned(Extension.objects.all())
    middle.declare(files=plain_files(mouse(base)), depends_on=[base.name])
    base.declare(files=plain_files(mice(base)))
    for each in (top, middle, base, middle, top):
        each.run_pass()
    assert {each.state for each in Extension.objects.all()} == {"NeedsPermissions"}
    for granted in pending_grants(Extension.objects.all()):
        kube.apply(granted)

    for waiting, awaited in ((top, middle), (middle, base)):
        assert f"waits for {awaited.name}, which is" in waiting.reach("AwaitingDependencies").message
        assert not waiting.writes()
    due = middle.extension.due_at
    base.reach("Healthy")
    assert middle.extension.due_at < due
    assert top.run_pass().reason == "AwaitingDependencies"
    middle.reach("Healthy")
    assert top.reach("Healthy").revisions.count() == 1
    assert len(kube.list(f"{base.group}/v1", "Mouse")) == 2


def test_a_change_is_rendered_again_for_a_new_kind_and_waits_for_it_while_repairs_go_on(base, operator):
    base.ship(config_map())
    operator.ship(config_map(), depends_on=[base.name])
    operator.declare(files=plain_files(config_map(), mouse(base)), depends_on=[base.name], approval="never")
    operator.approve().reach("KindNotServed")
    base.offer(mice(base), unattended(workload())).reach("RollingOut")
    operator.approve().grant()
    operator.kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    operator.reach("AwaitingDependencies")
    assert operator.live(config_map())

    base.change(health={"ignore": [{"kind": "Deployment"}]})
    base.reach("Healthy")
    operator.reach("Healthy")
    base.change(health=None)
    base.reach("Unhealthy")
    assert operator.run_pass().reason == "Healthy"


def test_a_dependency_outlives_its_dependent(base, operator):
    base.ship(config_map())
    operator.ship(config_map(), depends_on=[base.name])
    assert plan_removal(base.administrator, base.extension, "keep-data")["needed_by"] == [operator.name]
    with pytest.raises(ConflictError, match=f"is needed by {operator.name}"):
        base.remove()

    operator.remove()
    base.remove()
    assert f"until the extension {operator.name} is gone" in base.run_pass().message
    assert base.live(config_map())
    operator.await_removal()
    base.await_removal()


def test_a_cycle_is_refused_by_name(new_operator):
    a, b, c = (new_operator() for _ in range(3))
    a.declare(depends_on=[b.name])
    b.declare(depends_on=[c.name])
    with pytest.raises(ValidationError, match=f"{c.name} -> {a.name} -> {b.name} -> {c.name}"):
        c.declare(depends_on=[a.name])
    with pytest.raises(ValidationError, match=f"{a.name} -> {a.name}"):
        a.change(depends_on=[a.name])
    with pytest.raises(ValidationError, match="depends_on"):
        a.change(depends_on=["Not a name"])


@pytest.mark.django_db(transaction=True)
def test_two_requests_that_cross_do_not_each_add_half_of_a_cycle(base, operator):
    base.declare()
    operator.declare()
    with pytest.raises(ValidationError, match="wait for each other"):
        overtaken(lambda: base.change(depends_on=[operator.name]), by=lambda: operator.change(depends_on=[base.name]))


def test_no_team_learns_of_another_teams_extension_or_holds_it_up(base, administrator, cluster, outsider, owner):
    base.declare(files=plain_files(mice(base)), depends_on=["theirs"]).run_pass()
    base.add_namespace(theirs := f"{base.name}-theirs")
    register_account(administrator, cluster, namespace=theirs, name="installer", teams=outsider.groups.all())
    declaration = base.extension.declaration() | {"namespace": theirs, "depends_on": [base.name, "absent"]}
    declaration["source"] = {"package": "widgets"}
    prying, _ = declare_extension(outsider, cluster, "theirs", declaration)  # a refused cycle would tell, too

    absent, hidden = prerequisites_of(prying)
    assert hidden.standing == absent.standing.replace("absent", base.name)
    remove_extension(owner, base.extension)
