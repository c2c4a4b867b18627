"""The shapes of OLM's own documents: every field that Leastwise reads."""

from extensions.bundles.schemas import NAMED, POD_TEMPLATE, RULE, SELECTOR, TEXTS
from extensions.manifests.shapes import Required, Shape

ANNOTATIONS = "metadata/annotations.yaml"
CSV_KIND = "ClusterServiceVersion"
PACKAGE_ANNOTATION = "operators.operatorframework.io.bundle.package.v1"

_DEPLOYMENT_SPEC = {
    "replicas": int,
    "selector": Required(SELECTOR),
    "strategy": dict,
    "template": Required(POD_TEMPLATE),
}
_PERMISSIONS = [{"serviceAccountName": str, "rules": [RULE]}]
_INSTALL_STRATEGY = {
    "deployments": [{**NAMED, "label": TEXTS, "spec": Required(_DEPLOYMENT_SPEC)}],
    "permissions": _PERMISSIONS,
    "clusterPermissions": _PERMISSIONS,
}

_VERSION_KIND = {"version": Required(str), "kind": Required(str)}
_API = {"group": str, **_VERSION_KIND}
_CRD_ENTRY = {**NAMED, **_VERSION_KIND}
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
    "objectSelector": SELECTOR,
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
