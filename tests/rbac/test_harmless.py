"""A change passes only where it is known to be harmless, or narrows."""

import json

import pytest

from extensions.rbac.changes.gains import gains, losses
from tests.rbac.objects import hook, host_path, pod, secured
from tests.support.bundles import RBAC, config_map, crd, manifest

ADMISSION = "admissionregistration.k8s.io/v1"
LEVEL = "pod-security.kubernetes.io/enforce"
CHECKSUMS = ("a" * 64, "b" * 64)
WIDGET = manifest("example.com/v1", "Widget", "w", "ops", spec={"size": 1})
SECRET = manifest("v1", "Secret", "key", "ops", stringData={"password": "hunter2"})
LABELLED = pod()
LABELLED[0]["spec"]["template"]["metadata"] = {"labels": {"app": "p"}}


def marked(**metadata):
    item = manifest("v1", "ServiceAccount", "operator", "ops")
    return [item | {"metadata": item["metadata"] | metadata}]


def annotated(key, value="x"):
    return marked(annotations={key: value})


def pods_marked(**metadata):
    [workload] = pod()
    workload["spec"]["template"]["metadata"] = metadata
    return [workload]


def mounting(source, **container):
    return pod(container={"volumeMounts": [{"name": "v"}], **container}, volumes=[{"name": "v", **source}])


def token(**fields):
    return mounting({"projected": {"sources": [{"serviceAccountToken": fields}]}})


def from_secret(key):
    return pod(container={"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "theirs", "key": key}}}]})


def image(name):
    return pod(container={"image": name})


def service(**spec):
    return [*LABELLED, manifest("v1", "Service", "s", "ops", spec={"selector": {"app": "p"}} | spec)]


def network(namespace="ops", **spec):
    spec = {"podSelector": {"matchLabels": {"app": "p"}}, "policyTypes": ["Egress"]} | spec
    return [*LABELLED, manifest("networking.k8s.io/v1", "NetworkPolicy", "n", namespace, spec=spec)]


def ingress(*hosts):
    return [manifest("networking.k8s.io/v1", "Ingress", "i", "ops", spec={"rules": [{"host": h} for h in hosts]})]


def level(value):
    return [manifest("v1", "Namespace", "ops") | {"metadata": {"name": "ops", "labels": value and {LEVEL: value}}}]


def egress_to(cidr):
    return network(egress=[{"to": [{"ipBlock": {"cidr": cidr}}]}])


def on_nodes(*labels):
    terms = [{"matchExpressions": [{"key": label, "operator": "Exists"}]} for label in labels]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return pod(affinity={"nodeAffinity": required})


def with_spec(manifests, index, **fields):
    manifests[index]["spec"] |= fields
    return manifests


def policy(expression="true", **data):
    spec = {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": expression}]}
    bound = {"policyName": "p", "paramRef": {"name": "settings"}, "validationActions": ["Deny"]}
    return [
        manifest(ADMISSION, "ValidatingAdmissionPolicy", "p", spec=spec),
        manifest(ADMISSION, "ValidatingAdmissionPolicyBinding", "p", spec=bound),
        config_map(namespace="ops", **data),
    ]


NFS = {"nfs": {"server": "files.example.com", "path": "/"}}
HARDENED = {"name": "c", "securityContext": {"runAsNonRoot": True}}
SET_UP = {"name": "set-up", "securityContext": {"privileged": True}}
PREPARED = pod(initContainers=[SET_UP], containers=[HARDENED])

# The narrow form, and then the wide one.
WIDER = {
    "root allowed": (secured(runAsNonRoot=True), pod()),
    "root allowed in one container": (
        pod(securityContext={"runAsNonRoot": True}),
        pod(securityContext={"runAsNonRoot": True}, container={"securityContext": {"runAsNonRoot": False}}),
    ),
    "user left to the image": (secured(runAsUser=1000), pod()),
    "group left to the image": (secured(runAsNonRoot=True, runAsGroup=1000), secured(runAsNonRoot=True)),
    "capabilities kept": (secured(capabilities={"drop": ["ALL"]}), secured(capabilities={"drop": ["NET_RAW"]})),
    "seccomp dropped": (pod(securityContext={"seccompProfile": {"type": "RuntimeDefault"}}), pod()),
    "AppArmor dropped": (secured(appArmorProfile={"type": "RuntimeDefault"}), pod()),
    "user namespace dropped": (pod(hostUsers=False), pod()),
    "looser sidecar": (pod(containers=[HARDENED]), pod(containers=[HARDENED, {"name": "d"}])),
    "privileged sidecar like the init container": (
        PREPARED,
        pod(initContainers=[SET_UP], containers=[HARDENED, SET_UP | {"name": "d"}]),
    ),
    "confinement dropped under a new name": (PREPARED, pod(initContainers=[SET_UP], containers=[{"name": "d"}])),
    "init container that stays": (
        PREPARED,
        pod(initContainers=[SET_UP | {"restartPolicy": "Always"}], containers=[HARDENED]),
    ),
    "toleration of any taint": tuple(pod(tolerations=[{"operator": "Exists"} | key]) for key in ({"key": "a"}, {})),
    "longer toleration": tuple(pod(tolerations=[{"key": "a", "tolerationSeconds": limit}]) for limit in (30, 300)),
    "wider range": (egress_to("10.1.0.0/16"), egress_to("10.0.0.0/8")),
    "sub-path dropped": (host_path("/var", subPath="log"), host_path("/var")),
    "host port on every address": (
        pod(container={"ports": [{"hostPort": 80, "hostIP": "127.0.0.1"}]}),
        pod(container={"ports": [{"hostPort": 80}]}),
    ),
    "toleration": (pod(), pod(tolerations=[{"operator": "Exists"}])),
    "more nodes": (pod(nodeSelector={"pool": "a"}), pod()),
    "priority": (pod(), pod(priorityClassName="system-node-critical")),
    "probe of another host": (pod(), pod(container={"livenessProbe": {"httpGet": {"host": "example.com"}}})),
    "foreign claim": (pod(), mounting({"persistentVolumeClaim": {"claimName": "theirs"}})),
    "foreign ConfigMap": (pod(), mounting({"configMap": {"name": "theirs"}})),
    "network volume": (pod(), mounting(NFS)),
    "all keys of a foreign Secret": (from_secret("a"), pod(container={"envFrom": [{"secretRef": {"name": "theirs"}}]})),
    "account mounts its token": (
        [*pod(), marked()[0] | {"automountServiceAccountToken": False}],
        [*pod(), *marked()],
    ),
    "cloud role": (marked(), annotated("eks.amazonaws.com/role-arn")),
    "external address": (service(), service(externalIPs=["192.0.2.1"])),
    "node port": (service(), service(type="NodePort")),
    "port of a load balancer": (service(type="LoadBalancer"), service(type="LoadBalancer", ports=[{"port": 22}])),
    "sources of a load balancer": (
        service(type="LoadBalancer", loadBalancerSourceRanges=["10.0.0.0/8"]),
        service(type="LoadBalancer"),
    ),
    "Ingress": ([], ingress("a.example.com")),
    "Ingress host": (ingress("a.example.com"), ingress("a.example.com", "b.example.com")),
    "egress": (network(egress=[{"ports": [{"port": 53}]}]), network(egress=[{}])),
    "NetworkPolicy removed": (network(), LABELLED),
    "webhook fails closed": (hook(failurePolicy="Ignore"), hook()),
    "webhook stalls longer": (hook(), hook(timeoutSeconds=30)),
    "Pod Security loosened": (level("restricted"), level("baseline")),
    "Pod Security dropped": (level("restricted"), level(None)),
}
OTHER_GAINS = {
    "unknown field": (pod(), pod(novelty=True)),
    "unknown field of a container": (pod(), secured(novelty=True)),
    "unknown kind": ([], [WIDGET]),
    "change in an unknown kind": ([WIDGET], [WIDGET | {"spec": {"size": 2}}]),
    "removal of an unknown kind": ([WIDGET], []),
    "CRD named after a built-in resource": ([], [crd("rolebindings", RBAC, "RoleBinding")]),
    "CRD that borrows a known kind": ([], [crd("decoys", "cert-manager.io", "Certificate")]),
    "annotation for a controller": (marked(), annotated("vault.hashicorp.com/role")),
    "label for a controller": (pod(), pods_marked(labels={"azure.workload.identity/use": "true"})),
    "label that leaves a NetworkPolicy": (network(), [*pods_marked(labels={"app": "q"}), network()[-1]]),
    "owner": (marked(), marked(ownerReferences=[{"name": "theirs"}])),
    "image repository": (image("example.com/a:1"), image("example.org/a:1")),
    "sandbox dropped": (pod(runtimeClassName="sandboxed"), pod()),
    "chosen node": (pod(), pod(nodeSelector={"node-role.kubernetes.io/control-plane": ""})),
    "token audience": (token(audience="a"), token(audience="b")),
    "other key of a foreign Secret": (from_secret("a"), from_secret("b")),
    "other user of foreign files": tuple(mounting(NFS, securityContext={"runAsUser": user}) for user in (1, 2)),
    "second copy of a workload": (pod(), [*pod("a"), *pod("b")]),
    "other kind of workload": (pod(), [pod()[0] | {"kind": "DaemonSet"}]),
    "Service for other pods": (service(), service(selector={"app": "theirs"})),
    "NetworkPolicy for other pods": (LABELLED, network("far")),
    "ConfigMap of the cluster": ([], [config_map("aws-auth", "kube-system")]),
    "ConfigMap of another add-on": (pod(), [*pod(), config_map("argocd-rbac-cm", "argocd")]),
    "NetworkPolicy for all of a shared namespace": (LABELLED, network(podSelector={})),
    "affinity with a way out": (on_nodes("pool"), on_nodes("pool", "kubernetes.io/os")),
    "annotation that is only named like a version": (marked(), annotated("example.com/secret-version", "secret/pay")),
    "annotation that is only named like a hash": (marked(), annotated("example.com/secret-hash", "secret/pay")),
    "identifier that looks like a checksum": (marked(), annotated("example.com/account-id", "a" * 32)),
    "policy that fails open": (policy(), with_spec(policy(), 0, failurePolicy="Ignore")),
    "policy that matches nothing": (policy(), with_spec(policy(), 0, matchConditions=[{"expression": "false"}])),
    "binding that matches less": (
        policy(),
        with_spec(policy(), 1, matchResources={"namespaceSelector": {"matchLabels": {"a": "b"}}}),
    ),
    "other account": (pod(), pod(serviceAccountName="admin")),
    "quota removed": ([manifest("v1", "ResourceQuota", "q", "ops")], []),
    "policy expression": (policy(), policy("false")),
    "policy parameter": (policy(most="1"), policy(most="2")),
    "watches more": tuple(pods_marked(annotations={"olm.targetNamespaces": names}) for names in ("a", "")),
    "watches less": tuple(pods_marked(annotations={"olm.targetNamespaces": names}) for names in ("a,b", "a")),
}
HARMLESS = {
    "image tag": (image("example.com:5000/a:1"), image(f"example.com:5000/a@sha256:{CHECKSUMS[0]}")),
    "arguments": (pod(), pod(container={"command": ["run"], "args": ["-v"]})),
    "variable": (pod(), pod(container={"env": [{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "c"}}}]})),
    "probe": (pod(), pod(container={"livenessProbe": {"httpGet": {"port": 80}}})),
    "resources": (pod(), pod(container={"resources": {"limits": {"cpu": "1"}}})),
    "container port": (pod(), pod(container={"ports": [{"containerPort": 80}]})),
    "labels": (pod(), pods_marked(labels={"a": "b", "app.kubernetes.io/name": "c", "example.com/owner": "d"})),
    "plain annotation": (marked(), annotated("note")),
    "checksum by its name": (pod(), pods_marked(annotations={"checksum/a": "1", "example.com/config-map-hash": "2"})),
    "checksum by its value": tuple(annotated("example.com/config", value) for value in CHECKSUMS),
    "version by its value": tuple(annotated("example.com/built", value) for value in ("1.0.0", "v1.1.0-rc.1")),
    "checksum that comes": (marked(), annotated("example.com/config", "a" * 32)),
    "description": (marked(), annotated("kubernetes.io/description")),
    "label that no NetworkPolicy tells apart": tuple(
        [*pods_marked(labels={"app": name}), network()[-1]] for name in ("q", "r")
    ),
    "tag of an image volume": tuple(mounting({"image": {"reference": f"example.com/a:{tag}"}}) for tag in (1, 2)),
    "empty settings": (pod(), pod(priorityClassName="", dnsConfig={}, affinity={"podAffinity": {}})),
    "name of an exposed port": tuple(service(type="NodePort", ports=[{"name": name, "port": 80}]) for name in "ab"),
    "renamed init container": (PREPARED, pod(initContainers=[SET_UP | {"name": "d"}], containers=[HARDENED])),
    "scratch volume": (pod(), mounting({"emptyDir": {}})),
    "the cluster's authority": (pod(), mounting({"configMap": {"name": "kube-root-ca.crt"}})),
    "own Secret": (pod(), [*mounting({"secret": {"secretName": "key"}}), SECRET]),
    "setting moved to the pod": (secured(runAsNonRoot=True), pod(securityContext={"runAsNonRoot": True})),
    "another user": (secured(runAsUser=1000), secured(runAsUser=65532)),
    "renamed container": (pod(containers=[HARDENED]), pod(containers=[HARDENED | {"name": "d"}])),
    "platform": (pod(), pod(nodeSelector={"kubernetes.io/os": "linux"})),
    "Service for its own pods": (LABELLED, service(ports=[{"port": 80}])),
    "ConfigMap": ([], [config_map(namespace="ops")]),
    "own kind": ([], [crd(), WIDGET]),
    "change in its own kind": ([crd(), WIDGET], [crd(), WIDGET | {"spec": {"size": 2}}]),
}


@pytest.mark.parametrize(("narrow", "wide"), WIDER.values(), ids=WIDER)
def test_widening_waits_and_narrowing_does_not(narrow, wide):
    assert gains(narrow, wide)
    assert gains(wide, narrow) == []


@pytest.mark.parametrize(("before", "after"), OTHER_GAINS.values(), ids=OTHER_GAINS)
def test_what_is_not_known_to_be_harmless_waits_once(before, after):
    assert gains(before, after)
    assert gains(after, after) == []


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_ordinary_changes_pass_either_way(before, after):
    assert gains(before, after) == gains(after, before) == []


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            "root allowed",
            "in container c, securityContext.runAsNonRoot was true, and is now not set, so it may run as root",
        ),
        ("node port", 'Service ops/s: spec.type was not set, and is now "NodePort"'),
        ("cloud role", 'eks.amazonaws.com/role-arn was not set, and is now "x", so its pods get that role in AWS'),
        ("webhook fails closed", "failurePolicy was Ignore, and is now Fail"),
        ("all keys of a foreign Secret", "reads from Secret theirs was a, and is now all of them"),
        ("watches more", "Deployment ops/p watched the namespace a, and now watches all namespaces"),
        ("other account", "runs as ServiceAccount ops/admin, in place of ops/operator"),
        ("init container that stays", 'how long it runs was "while the pod starts", and is now "as long as the pod"'),
        ("unknown kind", "Leastwise does not know what a Widget of example.com can do"),
    ],
)
def test_a_gain_is_told_with_the_values_before_and_after(case, words):
    [gain] = gains(*(WIDER | OTHER_GAINS)[case])
    assert words in gain["description"]


def test_a_long_list_is_told_by_the_entries_that_differ():
    many = [{"key": f"pool-{number}"} for number in range(40)]
    [gain] = gains(pod(tolerations=many), pod(tolerations=[*many[1:], {"operator": "Exists"}]))
    assert 'was a list with [{"key": "pool-0"}], and is now a list with [{"operator": "Exists"}]' in gain["description"]


def test_many_annotations_do_not_crowd_out_a_field_of_the_pod():
    [after] = pods_marked(annotations={f"example.com/a{number}": "x" for number in range(30)})
    [before] = pod(hostUsers=False)
    before["spec"]["template"] = {"metadata": {}} | before["spec"]["template"]
    assert "hostUsers" in gains([before], [after])[0]["description"]


def test_a_narrowing_is_listed_as_a_loss_and_a_mere_difference_is_not():
    [loss] = losses(service(type="NodePort"), service())
    assert loss["description"] == 'Service ops/s: spec.type was "NodePort", and is now not set'
    assert losses(*OTHER_GAINS["image repository"]) == []


@pytest.mark.parametrize(
    "after",
    [
        [SECRET | {"metadata": {"name": "key", "namespace": "kube-system"}}],
        [SECRET | {"metadata": SECRET["metadata"] | {"annotations": {"example.com/copy": "hunter2"}}}],
        [WIDGET | {"spec": {"password": "hunter2", "url": "postgres://me:hunter2@db.example.com"}}],
        [WIDGET | {"spec": {"env": [{"name": "API_TOKEN", "value": "hunter2"}]}}],
        [WIDGET | {"spec": {"tls": {"key": "hunter2", "pem": "-----BEGIN PRIVATE KEY-----\nhunter2"}}}],
        [WIDGET | {"spec": {"clientSecret": {"value": "hunter2"}, "objects": [{"stringData": {"db": "hunter2"}}]}}],
        hook(clientConfig={"url": "https://example.com/?token=hunter2"}),
    ],
)
def test_a_gain_shows_no_credential(after):
    gained = gains([WIDGET], [WIDGET, *after] if after[0]["kind"] != "Widget" else after)
    assert gained
    assert "hunter2" not in json.dumps(gained)
