"""The shapes of a bundle's documents: every field that Leastwise reads or changes."""

from extensions.manifests.kinds import CRD
from extensions.manifests.shapes import MapOf, Required, Shape

RBAC = "rbac.authorization.k8s.io"
PACKAGE_ANNOTATION = "operators.operatorframework.io.bundle.package.v1"

_TEXTS = MapOf(str)
_NAMED = {"name": Required(str)}
_METADATA = {"labels": _TEXTS, "annotations": _TEXTS, "creationTimestamp": str}
_SELECTOR = {"matchLabels": _TEXTS, "matchExpressions": [{"key": Required(str), "operator": str, "values": [str]}]}

_RULE = {
    "apiGroups": [str],
    "resources": [str],
    "resourceNames": [str],
    "nonResourceURLs": [str],
    "verbs": Required([str]),
}
_BINDING = {
    "roleRef": Required({"apiGroup": str, "kind": Required(str), **_NAMED}),
    "subjects": [{"apiGroup": str, "kind": Required(str), "namespace": str, **_NAMED}],
}

_CONTAINER = {
    **_NAMED,
    "image": str,
    "command": [str],
    "args": [str],
    "env": [{**_NAMED, "value": str, "valueFrom": dict}],
    "envFrom": [dict],
    "ports": [{"name": str, "containerPort": int, "protocol": str}],
    "resources": dict,
    "securityContext": dict,
    "volumeMounts": [{**_NAMED, "mountPath": str}],
}
_POD = {
    "affinity": {"nodeAffinity": dict, "podAffinity": dict, "podAntiAffinity": dict},
    "containers": Required([_CONTAINER]),
    "imagePullSecrets": [{"name": str}],
    "initContainers": [_CONTAINER],
    "nodeSelector": _TEXTS,
    "securityContext": dict,
    "serviceAccount": str,
    "serviceAccountName": str,
    "tolerations": [dict],
    "volumes": [_NAMED],
}
_DEPLOYMENT_SPEC = {
    "replicas": int,
    "selector": Required(_SELECTOR),
    "strategy": dict,
    "template": Required({"metadata": _METADATA, "spec": Required(_POD)}),
}
_POD_TEMPLATE = {"metadata": _METADATA, "spec": Required(_POD)}
_WORKLOAD = {"spec": Required({"template": Required(_POD_TEMPLATE)})}
_PERMISSIONS = [{"serviceAccountName": str, "rules": [_RULE]}]
_INSTALL_STRATEGY = {
    "deployments": [{**_NAMED, "label": _TEXTS, "spec": Required(_DEPLOYMENT_SPEC)}],
    "permissions": _PERMISSIONS,
    "clusterPermissions": _PERMISSIONS,
}

_VERSION_KIND = {"version": Required(str), "kind": Required(str)}
_API = {"group": str, **_VERSION_KIND}
_CRD_ENTRY = {**_NAMED, **_VERSION_KIND}
_ENDPOINT = {"deploymentName": Required(str), "containerPort": int}
_API_SERVICE = {"name": str, "group": Required(str), **_VERSION_KIND, **_ENDPOINT}
_WEBHOOK = {
    **_ENDPOINT,
    "type": Required(str),
    "generateName": Required(str),
    "admissionReviewVersions": [str],
    "conversionCRDs": [str],
    "failurePolicy": str,
    "matchPolicy": str,
    "objectSelector": _SELECTOR,
    "reinvocationPolicy": str,
    "rules": [{"apiGroups": [str], "apiVersions": [str], "operations": [str], "resources": [str], "scope": str}],
    "sideEffects": str,
    "timeoutSeconds": int,
    "webhookPath": str,
}

PROPERTIES: Shape = [{"type": Required(str)}]

METADATA_FILE: Shape = {"properties": PROPERTIES, "dependencies": PROPERTIES}

# The value of each property that asks for another bundle.
REQUIRED: dict[str, Shape] = {
    "olm.package.required": {"packageName": Required(str), "versionRange": Required(str)},
    "olm.gvk.required": _API,
    "olm.label.required": {"label": Required(str)},
    "olm.constraint": {"failureMessage": str},
}

ANNOTATIONS_FILE: Shape = {"annotations": Required({PACKAGE_ANNOTATION: Required(str)})}

LIST: Shape = {"items": [dict]}

OBJECT: Shape = {
    "apiVersion": str,
    "kind": Required(str),
    "metadata": Required({**_NAMED, "namespace": str, "finalizers": [str], **_METADATA}),
}

CSV: Shape = {
    "spec": Required(
        {
            "version": str,
            "displayName": str,
            "description": str,
            "installModes": [{"type": Required(str), "supported": bool}],
            "install": Required({"strategy": str, "spec": Required(_INSTALL_STRATEGY)}),
            "minKubeVersion": str,
            "nativeAPIs": [_API],
            "customresourcedefinitions": {"owned": [_CRD_ENTRY], "required": [_CRD_ENTRY]},
            "apiservicedefinitions": {"owned": [_API_SERVICE], "required": [_API]},
            "webhookdefinitions": [_WEBHOOK],
        }
    )
}

BY_KIND: dict[tuple[str, str], Shape] = {
    ("", "ConfigMap"): {"data": _TEXTS, "binaryData": _TEXTS},
    ("", "Secret"): {"type": str, "data": _TEXTS, "stringData": _TEXTS},
    ("", "Service"): {"spec": {"selector": _TEXTS, "ports": [{"name": str, "port": int, "protocol": str}]}},
    ("", "ServiceAccount"): {"imagePullSecrets": [{"name": str}], "secrets": [{"name": str}]},
    ("", "Pod"): {"spec": Required(_POD)},
    ("", "ReplicationController"): _WORKLOAD,
    ("apps", "DaemonSet"): _WORKLOAD,
    ("apps", "Deployment"): _WORKLOAD,
    ("apps", "ReplicaSet"): _WORKLOAD,
    ("apps", "StatefulSet"): _WORKLOAD,
    ("batch", "CronJob"): {"spec": Required({"jobTemplate": Required(_WORKLOAD)})},
    ("batch", "Job"): _WORKLOAD,
    ("policy", "PodDisruptionBudget"): {"spec": {"selector": _SELECTOR}},
    (RBAC, "Role"): {"rules": [_RULE]},
    (RBAC, "ClusterRole"): {"rules": [_RULE], "aggregationRule": {"clusterRoleSelectors": [_SELECTOR]}},
    (RBAC, "RoleBinding"): _BINDING,
    (RBAC, "ClusterRoleBinding"): _BINDING,
    CRD: {
        "spec": Required(
            {
                "group": Required(str),
                "names": Required({"kind": Required(str), "plural": Required(str)}),
                "scope": str,
                "versions": [{**_NAMED, "served": bool, "storage": bool, "schema": dict}],
                "conversion": {"strategy": str},
            }
        )
    },
}
