"""The shapes of a bundle's documents: every field that Leastwise reads or changes."""

from extensions.bundles.shapes import MapOf, Required, Shape
from extensions.manifests.kinds import CRD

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
_PERMISSIONS = [{"serviceAccountName": str, "rules": [_RULE]}]
_INSTALL_STRATEGY = {
    "deployments": [{**_NAMED, "label": _TEXTS, "spec": Required(_DEPLOYMENT_SPEC)}],
    "permissions": _PERMISSIONS,
    "clusterPermissions": _PERMISSIONS,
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
            "customresourcedefinitions": {"owned": [_NAMED]},
            "apiservicedefinitions": {"owned": [dict]},
            "webhookdefinitions": [dict],
        }
    )
}

BY_KIND: dict[tuple[str, str], Shape] = {
    ("", "ConfigMap"): {"data": _TEXTS, "binaryData": _TEXTS},
    ("", "Secret"): {"type": str, "data": _TEXTS, "stringData": _TEXTS},
    ("", "Service"): {"spec": {"selector": _TEXTS, "ports": [{"name": str, "port": int, "protocol": str}]}},
    ("", "ServiceAccount"): {"imagePullSecrets": [{"name": str}], "secrets": [{"name": str}]},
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
