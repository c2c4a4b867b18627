import base64
import json
from copy import deepcopy

import pytest
from django.core.exceptions import PermissionDenied

from controlplane.local.programs import HELM
from extensions.actions.adoption import adopt, plan_adoption
from extensions.actions.errors import ConflictError, StaleError
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import write_documents
from extensions.planning.adoption import adoption_plan
from extensions.rbac.objects import namespace_object
from tests.adoption.support import add_widget, adopted, assert_quiet, blocked, now, planned, shell, uids
from tests.support.bundles import RBAC, config_map, crd, csv, deployment, manifest, rule, write_folder


def workload(operator, **pod):
    return manifest("apps/v1", "Deployment", "widgets-operator", operator.namespace, spec=deployment(**pod)["spec"])


def existing(operator, item, *shipped, **metadata):
    """Puts an object on the cluster, and then declares an extension that collides with it."""
    operator.kube.apply(namespace_object(operator.namespace))
    live = operator.kube.apply(item | {"metadata": item["metadata"] | metadata})
    operator.declare(*shipped).approve().grant()
    blocked(operator)
    return live


def test_an_operator_that_helm_installed_is_adopted_in_place(operator, kube, tmp_path):
    container = {"name": "manager", "image": "example.com/widgets:1", "env": [{"name": "CHART", "value": "1"}]}
    objects = [
        workload(operator, containers=[container]),
        manifest("v1", "ServiceAccount", "widgets-operator", operator.namespace),
        config_map(namespace=operator.namespace, level="info", legacy="yes"),
    ]
    chart = {
        "Chart.yaml": [{"apiVersion": "v2", "name": "widgets", "version": "1.0.0"}],
        "crds/widgets.yaml": [crd(group=operator.group)],
        "templates/all.yaml": objects,
    }
    write_folder({path: write_documents(items).encode() for path, items in chart.items()}, tmp_path / "chart")
    helm = HELM.path("helm")
    shell(kube, tmp_path, f"helm install widgets ./chart -n {operator.namespace} --create-namespace", helm)
    objects += [operator.live_crd(), add_widget(operator)]
    before = uids(kube, objects)

    operator.declare().grant()
    assert f"managed by Helm ({operator.namespace}/widgets)" in blocked(operator).message
    plan = adoption_plan(operator.extension)
    assert {(entry["manager"], entry["recreated"]) for entry in plan["objects"]} == {("Helm", False)}
    assert {"path": "/data/legacy", "from": '"yes"', "to": None} in planned(operator, "ConfigMap")["changes"]
    assert not operator.writes()
    for command in plan["release"]:
        shell(kube, tmp_path, command)
    adopted(operator)

    assert uids(kube, objects) == before
    assert shell(kube, tmp_path, f"helm list -q -n {operator.namespace}", helm) == ""
    assert "helm" not in json.dumps([now(kube, item) for item in objects]).lower()
    assert "env" not in now(kube, objects[0])["spec"]["template"]["spec"]["containers"][0]
    assert operator.get("ConfigMap", "settings")["data"] == {"level": "info"}
    assert_quiet(operator)


def test_a_later_upgrade_removes_a_field_that_kubectl_had_applied(operator, kube, tmp_path):
    objects = [workload(operator), config_map(namespace=operator.namespace, level="info", old="yes")]
    (tmp_path / "all.yaml").write_text(write_documents([namespace_object(operator.namespace), *objects]))
    shell(kube, tmp_path, "kubectl apply -f all.yaml")
    operator.declare(config_map(level="info", old="yes")).grant()
    blocked(operator)
    entry = planned(operator, "Deployment")
    removed = [change["path"] for change in entry["changes"] if change["to"] is None]
    assert entry["manager"] == "hand"
    assert removed == ["/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"]
    adopted(operator)
    assert_quiet(operator)
    assert operator.events("AdoptionRequested")[0].actor == "administrator"

    operator.change(source={"bundle": operator.upload(operator.files(csv("1.1.0"), config_map(level="info")))})
    assert operator.approve().reach("Ready").installed_version == "1.1.0"
    assert operator.get("ConfigMap", "settings")["data"] == {"level": "info"}
    assert "last-applied" not in json.dumps(operator.get("ConfigMap", "settings"))


def test_flux_must_let_go_first_and_is_kept_away_afterwards(operator, kube, tmp_path):
    flux = "kustomize.toolkit.fluxcd.io"
    labels = {f"{flux}/name": "apps", f"{flux}/namespace": "flux-system"}
    live = existing(operator, config_map(namespace=operator.namespace), labels=labels)
    with pytest.raises(ConflictError, match=r"Flux Kustomization \(flux-system/apps\). To release it: kubectl"):
        adopt(operator.administrator, operator.extension)
    for command in adoption_plan(operator.extension)["release"]:
        shell(kube, tmp_path, command)
    adopted(operator)
    metadata = now(kube, live)["metadata"]
    assert metadata["labels"] == {"leastwise.io/extension": operator.name}
    assert metadata["annotations"][f"{flux}/reconcile"] == "disabled"


def test_a_controller_is_released_by_orphaning(operator, kube, tmp_path):
    kube.apply(namespace_object(operator.namespace))
    parent = kube.apply(config_map("parent", operator.namespace))["metadata"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["uid"], "controller": True}
    live = existing(operator, config_map(namespace=operator.namespace), ownerReferences=[owner])
    assert planned(operator, "ConfigMap")["still_owned"]
    for command in adoption_plan(operator.extension)["release"]:
        shell(kube, tmp_path, command)
    adopted(operator)
    assert uids(kube, [live]) == [live["metadata"]["uid"]]


def test_a_member_may_read_the_plan_but_not_adopt(operator, owner, outsider):
    existing(operator, config_map(namespace=operator.namespace))
    assert plan_adoption(owner, operator.extension)["objects"]
    with pytest.raises(PermissionDenied):
        adopt(owner, operator.extension)
    with pytest.raises(PermissionDenied):
        plan_adoption(outsider, operator.extension)
    assert operator.run_pass().reason == "OwnershipConflict"


def test_adoption_covers_only_what_the_administrator_saw(operator, kube):
    theirs = config_map(namespace=operator.namespace, theirs="yes")
    existing(operator, theirs)
    seen = adoption_plan(operator.extension)["digest"]
    kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"level": "debug"}})
    with pytest.raises(StaleError):
        adopt(operator.administrator, operator.extension, digest=seen)
    adopt(operator.administrator, operator.extension)
    kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    kube.apply(theirs)
    assert operator.run_pass().reason == "OwnershipConflict"
    assert not operator.writes()


def test_the_plan_asks_for_the_grant(operator):
    operator.declare().run_pass()
    with pytest.raises(ConflictError, match="Apply the grant"):
        adopt(operator.administrator, operator.extension)


def test_a_secret_is_masked_and_keeps_what_its_operator_wrote(operator, kube):
    secret = manifest("v1", "Secret", "keys", operator.namespace, stringData={"password": "before"})
    live = existing(operator, secret, secret | {"stringData": {"password": "after"}})
    kube.patch("v1", "Secret", "keys", operator.namespace, {"data": {"made": "eA=="}}, manager="the-operator")
    entry = planned(operator, "Secret")
    assert [change for change in entry["changes"] if change["path"].startswith("/data")] == [
        {"path": "/data/password", "from": "(hidden)", "to": "(hidden)"}
    ]
    adopted(operator)
    assert now(kube, live)["data"] == {"password": base64.b64encode(b"after").decode(), "made": "eA=="}


def test_a_role_that_gives_more_than_the_installer_holds_is_narrowed(operator, kube):
    role = manifest(f"{RBAC}/v1", "ClusterRole", operator.name, rules=[rule("pods")])
    live = existing(operator, role | {"rules": [rule("secrets")]}, role, labels={"helm.sh/chart": "widgets-1"})
    adopted(operator)
    assert now(kube, live)["rules"] == role["rules"]


def test_a_deployment_is_never_recreated_by_adoption(operator):
    theirs = deepcopy(workload(operator))
    theirs["spec"]["selector"]["matchLabels"]["tier"] = theirs["spec"]["template"]["metadata"]["labels"]["tier"] = "a"
    existing(operator, theirs)
    assert planned(operator, "Deployment")["recreated"]
    with pytest.raises(ConflictError, match=f"{ObjectKey.of(theirs)} would have to be recreated"):
        adopt(operator.administrator, operator.extension)


def test_an_object_of_another_extension_is_refused(new_operator):
    first, second = new_operator(), new_operator()
    shared = manifest(f"{RBAC}/v1", "ClusterRole", first.name, rules=[rule("pods")])
    first.install(shared)
    second.declare(shared).grant()
    blocked(second)
    with pytest.raises(ConflictError, match=f"belongs to the extension {first.name}"):
        adopt(second.administrator, second.extension)
