import json

import pytest
from click.testing import CliRunner

from controlplane.cli import main
from extensions.actions.adoption import adopt
from extensions.actions.errors import ConflictError
from extensions.manifests.yaml import write_documents
from extensions.rbac.objects import namespace_object
from tests.adoption.support import add_widget, adopted, assert_quiet, blocked, now, shell, uids
from tests.support import until
from tests.support.bundles import RBAC, crd, csv, deployment, manifest, rule, webhook

OLM = "operators.coreos.com"
CSV = "widgets.v1.0.0"
KINDS = {"ClusterServiceVersion": ["csv"], "Subscription": [], "OperatorGroup": [], "OperatorCondition": []}


def records(namespace="shop", group=None, operator=None, **spec):
    subscription = manifest(f"{OLM}/v1", "Subscription", "widgets", namespace, status={"installedCSV": CSV})
    metadata = {"name": CSV, "namespace": namespace, "finalizers": [f"{OLM}/csv-cleanup"]}
    return [
        subscription | {"spec": {"name": "widgets", "channel": "stable", "source": "community", **spec}},
        manifest(f"{OLM}/v1", "OperatorGroup", "group", namespace, **(group or {})),
        (operator or csv()) | {"apiVersion": f"{OLM}/v1", "metadata": metadata},
    ]


def from_olm(folder, objects, *options):
    (folder / "olm.yaml").write_text(write_documents([{"kind": "List", "items": objects}]))
    return CliRunner().invoke(main, ["from-olm", str(folder / "olm.yaml"), *options])


def test_a_subscription_and_its_group_become_a_declaration(tmp_path):
    env = [{"name": "LEVEL", "value": "debug"}]
    group = {"spec": {"selector": {"matchLabels": {"team": "a"}}}, "status": {"namespaces": ["b", "a"]}}
    objects = records(group=group, installPlanApproval="Manual", config={"env": env, "selector": {}})
    assert json.loads(from_olm(tmp_path, objects, "-o", "json").stdout)[0]["declaration"] == {
        "name": "widgets",
        "namespace": "shop",
        "service_account": "widgets-installer",
        "source": {"package": "widgets", "channels": ["stable"], "version": "1.0.0"},
        "watch_namespaces": ["a", "b"],
        "config": {"deploymentConfig": {"env": env}},
        "approval": "always",
    }
    text = from_olm(tmp_path, objects).stdout
    for part in ("approval: always", "config.selector has no counterpart", "--cascade=orphan", "The way back"):
        assert part in text


@pytest.mark.parametrize(
    ("objects", "complaint"),
    [
        (records()[1:], "There is no Subscription"),
        (records()[:2], f"{CSV}, which is not in the input"),
        (records()[::2], "exactly one OperatorGroup"),
        (records(channel=4), "spec.channel must be text"),
        (records(group={"spec": {"selector": {"matchLabels": {"a": "b"}}}}), "selects no namespace"),
    ],
)
def test_incomplete_input_is_refused_with_its_cause(tmp_path, objects, complaint):
    result = from_olm(tmp_path, objects)
    assert result.exit_code == 1
    assert complaint in result.output


@pytest.fixture
def olm_kinds(kube):
    definitions = [crd(f"{kind.lower()}s", OLM, kind) for kind in KINDS]
    for definition, short_names in zip(definitions, KINDS.values(), strict=True):
        definition["spec"]["names"]["shortNames"] = short_names
        kube.apply(definition)
    until(lambda: all(kube.path(f"{OLM}/v1", kind) for kind in KINDS), "OLM's kinds", 20)


def lay_out(operator, bundle_csv):
    """As OLMv0 leaves an operator. Returns what must survive, and what OLM generated under names of its own."""
    kube, home = operator.kube, operator.namespace
    kube.apply(namespace_object(home))
    for name in ("olm-operator", "catalog-operator"):
        kube.apply(manifest("apps/v1", "Deployment", name, home, spec=deployment(name, "default")["spec"]))
    *_, live = [kube.apply(item) for item in records(home, operator=bundle_csv)]
    owner = {"apiVersion": live["apiVersion"], "kind": live["kind"], "name": CSV, "uid": live["metadata"]["uid"]}
    labels = {"olm.owner": CSV, "olm.owner.namespace": home, "olm.managed": "true"}

    def create(item):
        owners = {"ownerReferences": [owner]} if "namespace" in item["metadata"] else {}
        body = item | {"metadata": item["metadata"] | {"labels": labels} | owners}
        return kube.call("POST", kube.path(item["apiVersion"], item["kind"], "", home) + "?fieldManager=olm", body)

    container = {"name": "manager", "image": "example.com/widgets:1", "env": [{"name": "OPERATOR_CONDITION_NAME"}]}
    service = {"selector": {"app": "widgets-operator"}, "ports": [{"name": "443", "port": 443, "targetPort": 9443}]}
    kept = [
        manifest("apps/v1", "Deployment", "widgets-operator", home, spec=deployment(containers=[container])["spec"]),
        manifest("v1", "ServiceAccount", "widgets-operator", home),
        manifest("v1", "Service", "widgets-operator-service", home, spec=service),
        manifest("v1", "Secret", "widgets-operator-service-cert", home, type="kubernetes.io/tls")
        | {"data": {"tls.crt": "eA==", "tls.key": "eA=="}},
        crd(group=operator.group),
    ]
    generated = [
        manifest(f"{RBAC}/v1", "Role", f"{CSV}-x7", home, rules=[rule("configmaps")]),
        manifest(f"{RBAC}/v1", "ClusterRole", f"{home}-x7", rules=[rule("pods")]),
        manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", f"{home}-x7"),
        manifest(f"{OLM}/v1", "OperatorCondition", CSV, home),
    ]
    return [*map(create, kept), add_widget(operator)], [*map(create, generated)]


@pytest.mark.usefixtures("olm_kinds")
def test_the_printed_steps_move_an_operator_from_olm_and_back(operator, kube, tmp_path):
    home = operator.namespace
    rules = [{"apiGroups": [operator.group], "apiVersions": ["v1"], "operations": ["DELETE"], "resources": ["gears"]}]
    bundle_csv = csv(webhookdefinitions=[webhook(name=f"check.{operator.group}", rules=rules)])
    kept, generated = lay_out(operator, bundle_csv)
    before = uids(kube, kept)
    shell(kube, tmp_path, f"kubectl -n {home} get subscription,operatorgroup,csv -o yaml > olm.yaml")
    printed = CliRunner().invoke(main, ["from-olm", str(tmp_path / "olm.yaml"), "--olm-namespace", home, "-o", "json"])
    [guide] = json.loads(printed.stdout)

    def follow(steps):
        for command in (command for step in steps for command in step["commands"]):
            shell(kube, tmp_path, command)

    operator.declare(bundle_csv, watch_namespaces=guide["declaration"]["watch_namespaces"]).approve().grant()
    assert f"managed by OLMv0 ({CSV})" in blocked(operator).message
    with pytest.raises(ConflictError, match="leastwise from-olm"):
        adopt(operator.administrator, operator.extension)
    follow(guide["hand_over"][:3])
    adopted(operator)
    follow(guide["hand_over"][4:])

    assert uids(kube, kept) == before
    assert [now(kube, item) for item in generated] == [None] * len(generated)
    assert "olm.owner" not in json.dumps([now(kube, item) for item in kept])
    assert "OPERATOR_CONDITION_NAME" not in json.dumps(now(kube, kept[0]))
    assert_quiet(operator)

    operator.remove(policy="keep-data")
    operator.await_removal()
    follow(guide["way_back"])
    assert operator.get("Subscription", "widgets", f"{OLM}/v1")["spec"]["startingCSV"] == CSV
    assert uids(kube, kept[-2:]) == before[-2:]
