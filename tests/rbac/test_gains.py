import json

import pytest

from extensions.errors import InputError
from extensions.rbac.changes.gains import gains
from tests.rbac.objects import ADMIN, VIEW, binding, held, hook, host_path, pod, role, secured
from tests.support.bundles import manifest, rule

PODS, SECRETS = rule("pods"), rule("secrets")
OTHER = {"kind": "User", "name": "outsider"}
SECRET = manifest("v1", "Secret", "key", "ops", stringData={"password": "hunter2"})
TOKEN = SECRET | {"type": "kubernetes.io/service-account-token"}
FROM_SECRET = pod(container={"envFrom": [{"secretRef": {"name": "key"}}]})


def urls(url):
    return {"nonResourceURLs": [url], "verbs": ["get"]}


def aggregating(**labels):
    return [role(name="all", aggregationRule={"clusterRoleSelectors": [{"matchLabels": labels}]}), binding("all")]


def within(*names):
    return hook(namespaceSelector={"matchExpressions": [{"key": "name", "operator": "In", "values": list(names)}]})


def policy(resource):
    rules = [{"operations": ["CREATE"], "apiGroups": [""], "resources": [resource]}]
    spec = {"matchConstraints": {"resourceRules": rules}}
    return [manifest("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "p", spec=spec)]


WIDER = {
    "verb wildcard": ("rule", held(PODS), held(rule("pods", ["*"]))),
    "names dropped": ("rule", held(rule("pods", resourceNames=["a"])), held(PODS)),
    "scope": ("rule", held(PODS, namespace="ops"), held(PODS)),
    "URL prefix": ("rule", held(urls("/metrics")), held(urls("/m*"))),
    "new subject": ("rule", held(PODS), [*held(PODS), binding(subject=OTHER, namespace="ops")]),
    "unbound role": ("rule", [*held(SECRETS), role(name="u")], [*held(SECRETS), role(SECRETS, name="u")]),
    "outside role": ("binding", [binding("view", namespace="ops")], [binding("view")]),
    "aggregate label": ("aggregation", held(PODS), [role(PODS, labels=VIEW), binding()]),
    "admin to view": ("aggregation", [role(PODS, labels=ADMIN)], [role(PODS, labels=VIEW)]),
    "selected label": ("rule", [*aggregating(a="1"), role(PODS)], [*aggregating(a="1"), role(PODS, labels={"a": "1"})]),
    "aggregation rule": ("aggregation", aggregating(a="1", b="2"), aggregating(a="1")),
    "operations": ("webhook", hook(), hook(operations=["*"])),
    "subresources": ("webhook", hook(resource="*"), hook(resource="*/*")),
    "selector": ("webhook", within("a"), within("a", "b")),
    "condition dropped": ("webhook", hook(matchConditions=[{"expression": "false"}]), hook()),
    "mutating": ("webhook", hook(), hook("Mutating")),
    "APIService": (
        "webhook",
        [],
        [manifest("apiregistration.k8s.io/v1", "APIService", "v1.a.b", spec={"group": "a.b"})],
    ),
    "token mounted": ("pod", pod(automountServiceAccountToken=False), pod()),
    "host namespace": ("pod", pod(), pod(hostPID=True)),
    "host port": ("pod", pod(), pod(container={"ports": [{"hostPort": 80}]})),
    "host path": ("pod", host_path("/var/log"), host_path("/var/log/..")),
    "writable host path": ("pod", host_path("/var", readOnly=True), host_path("/var")),
    "privileged": ("pod", secured(capabilities={"add": ["NET_RAW"]}), secured(privileged=True)),
    "Secret no longer shipped": ("pod", [*FROM_SECRET, SECRET], FROM_SECRET),
    "Secret volume": ("pod", pod(), pod(volumes=[{"secret": {"secretName": "key"}}])),
    "projected Secret": ("pod", pod(), pod(volumes=[{"projected": {"sources": [{"secret": {"name": "key"}}]}}])),
    "Secret variable": ("pod", pod(), pod(container={"env": [{"valueFrom": {"secretKeyRef": {"name": "key"}}}]})),
    "token Secret": ("token", [SECRET], [TOKEN]),
}
SAME = {
    "renamed role": (held(PODS), held(PODS, name="new")),
    "renamed unbound role": ([role(PODS)], [role(PODS, name="new")]),
    "split role": (held(PODS, SECRETS), [*held(SECRETS), *held(PODS, name="new")]),
    "renamed webhook": (hook(), hook(name="new")),
    "renamed workload": (pod(hostPID=True), pod("new", hostPID=True)),
    "own Secret": (pod(), [*FROM_SECRET, SECRET]),
}


@pytest.mark.parametrize(("kind", "narrow", "wide"), WIDER.values(), ids=WIDER)
def test_widening_is_a_gain_and_narrowing_is_not(kind, narrow, wide):
    gained = gains(narrow, wide)
    assert {gain["type"] for gain in gained} == {kind}
    assert "hunter2" not in json.dumps(gained)
    assert gains(wide, narrow) == []


@pytest.mark.parametrize(("before", "after"), SAME.values(), ids=SAME)
def test_the_same_rights_in_another_form_gain_nothing(before, after):
    assert gains(before, after) == gains(after, before) == []


@pytest.mark.parametrize("client", [{"url": "https://example.com/"}, {"service": {"namespace": "far", "name": "s"}}])
def test_a_webhook_that_calls_someone_else_is_a_gain(client):
    [gain] = gains(hook(), hook(clientConfig=client))
    assert ", through " in gain["description"]


def test_a_malformed_webhook_is_refused_with_its_place():
    with pytest.raises(InputError, match=r"Configuration h: webhooks\[0\].rules must be a list"):
        gains([], hook(rules="all"))


def test_a_pod_that_takes_the_account_of_another_gains_it():
    mighty = pod("other", serviceAccountName="mighty")
    [gain] = gains([*pod(), *mighty], [*pod(serviceAccountName="mighty"), *mighty])
    assert gain["description"] == "Deployment ops/p runs as ServiceAccount ops/mighty, in place of ops/operator"


def test_a_policy_waits_whether_it_matches_more_or_less():
    narrow, wide = policy("pods"), policy("*")
    assert (
        {gain["type"] for gain in gains(narrow, wide)} == {gain["type"] for gain in gains(wide, narrow)} == {"webhook"}
    )


def test_a_gain_is_one_rule_with_only_what_is_new():
    assert gains(held(rule(["pods", "secrets"], ["get"])), held(PODS, SECRETS)) == [
        {
            "type": "rule",
            "subject": "ServiceAccount ops/operator",
            "description": "ServiceAccount ops/operator may list, watch pods, secrets cluster-wide",
            "rule": {"namespace": "", **rule(["pods", "secrets"], ["list", "watch"])},
        }
    ]


def namespace(level):
    return manifest("v1", "Namespace", "ops") | {
        "metadata": {"name": "ops", "labels": {"pod-security.kubernetes.io/enforce": level}}
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (pod(), pod(imagePullSecrets=[{"name": "theirs"}])),
        ([], [manifest("v1", "PersistentVolume", "root", spec={"hostPath": {"path": "/"}})]),
        ([], [manifest("security.openshift.io/v1", "SecurityContextConstraints", "all", users=["a"])]),
        ([namespace("baseline")], [namespace("privileged")]),
    ],
)
def test_other_ways_to_a_node_or_a_secret_are_gains(before, after):
    assert [gain["type"] for gain in gains(before, after)] == ["pod"]
    assert gains(after, after) == []
