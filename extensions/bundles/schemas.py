"""The shapes of Kubernetes' objects: every field that rendering reads or changes."""

from extensions.manifests.kinds import CRD
from extensions.manifests.shapes import MapOf, Required, Shape

RBAC = "rbac.authorization.k8s.io"

TEXTS = MapOf(str)
NAMED = {"name": Required(str)}
_METADATA = {"labels": TEXTS, "annotations": TEXTS, "creationTimestamp": str}
SELECTOR = {"matchLabels": TEXTS, "matchExpressions": [{"key": Required(str), "operator": str, "values": [str]}]}

RULE = {
    "apiGroups": [str],
    "resources": [str],
    "resourceNames": [str],
    "nonResourceURLs": [str],
    "verbs": Required([str]),
}
_BINDING = {
    "roleRef": Required({"apiGroup": str, "kind": Required(str), **NAMED}),
    "subjects": [{"apiGroup": str, "kind": Required(str), "namespace": str, **NAMED}],
}

_CONTAINER = {
    **NAMED,
    "image": str,
    "command": [str],
    "args": [str],
    "env": [{**NAMED, "value": str, "valueFrom": dict}],
    "envFrom": [dict],
    "ports": [{"name": str, "containerPort": int, "protocol": str}],
    "resources": dict,
    "securityContext": dict,
    "volumeMounts": [{**NAMED, "mountPath": str}],
}
_POD = {
    "affinity": {"nodeAffinity": dict, "podAffinity": dict, "podAntiAffinity": dict},
    "containers": Required([_CONTAINER]),
    "imagePullSecrets": [{"name": str}],
    "initContainers": [_CONTAINER],
    "nodeSelector": TEXTS,
    "securityContext": dict,
    "serviceAccount": str,
    "serviceAccountName": str,
    "tolerations": [dict],
    "volumes": [NAMED],
}
POD_TEMPLATE = {"metadata": _METADATA, "spec": Required(_POD)}
_WORKLOAD = {"spec": Required({"template": Required(POD_TEMPLATE)})}

LIST: Shape = {"items": [dict]}

OBJECT: Shape = {
    "apiVersion": str,
    "kind": Required(str),
    "metadata": Required({**NAMED, "namespace": str, "finalizers": [str], **_METADATA}),
}

BY_KIND: dict[tuple[str, str], Shape] = {
    ("", "ConfigMap"): {"data": TEXTS, "binaryData": TEXTS},
    ("", "Secret"): {"type": str, "data": TEXTS, "stringData": TEXTS},
    ("", "Service"): {"spec": {"selector": TEXTS, "ports": [{"name": str, "port": int, "protocol": str}]}},
    ("", "ServiceAccount"): {"imagePullSecrets": [{"name": str}], "secrets": [{"name": str}]},
    ("", "Pod"): {"spec": Required(_POD)},
    ("", "ReplicationController"): _WORKLOAD,
    ("apps", "DaemonSet"): _WORKLOAD,
    ("apps", "Deployment"): _WORKLOAD,
    ("apps", "ReplicaSet"): _WORKLOAD,
    ("apps", "StatefulSet"): _WORKLOAD,
    ("batch", "CronJob"): {"spec": Required({"jobTemplate": Required(_WORKLOAD)})},
    ("batch", "Job"): _WORKLOAD,
    ("policy", "PodDisruptionBudget"): {"spec": {"selector": SELECTOR}},
    (RBAC, "Role"): {"rules": [RULE]},
    (RBAC, "ClusterRole"): {"rules": [RULE], "aggregationRule": {"clusterRoleSelectors": [SELECTOR]}},
    (RBAC, "RoleBinding"): _BINDING,
    (RBAC, "ClusterRoleBinding"): _BINDING,
    CRD: {
        "spec": Required(
            {
                "group": Required(str),
                "names": Required({"kind": Required(str), "plural": Required(str)}),
                "scope": str,
                "versions": [{**NAMED, "served": bool, "storage": bool, "schema": dict}],
                "conversion": {"strategy": str},
            }
        )
    },
}
