"""What an API server makes of a built-in kind before admission sees it: what it fills in, drops and respells.

A default that is missing here is refused and named, so a gap in these tables never loosens a lock.
"""

from collections.abc import Callable
from typing import Any, Final

from extensions.manifests.quantities import FACTORS, quantity

Fields = dict[str, Any]

ASSIGNED: Final = object()  # the cluster picks the value
FILE_MODE = {"defaultMode": 0o644}

# Their zero value is left out. Any other flag or number is a pointer, whose zero says something that absence does not.
PLAIN_FIELDS = frozenset(
    {
        *("globalDefault", "hostIPC", "hostNetwork", "hostPID", "insecureSkipTLSVerify", "paused"),
        *("publishNotReadyAddresses", "readOnly", "stdin", "stdinOnce", "tty"),
        *("failureThreshold", "initialDelaySeconds", "periodSeconds", "successThreshold", "timeoutSeconds"),
        *("healthCheckNodePort", "hostPort", "minReadySeconds", "nodePort", "targetPort"),
    }
)
# The only texts whose empty value is kept, and says something.
POINTED_TEXTS = frozenset({"storageClassName", "volumeAttributesClassName"})
QUANTITIES = frozenset(
    {
        *("averageValue", "capacity", "divisor", "hard", "limits", "overhead", "podFixed", "requests", "sizeLimit"),
        *("default", "defaultRequest", "max", "maxLimitRequestRatio", "min"),
    }
)


def _container(container: Fields) -> Fields:
    name, _, digest = str(container.get("image")).partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return {
        "imagePullPolicy": "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent",
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    }


def _pod(pod: Fields) -> Fields:
    account = pod.get("serviceAccountName") or pod.get("serviceAccount")
    return {
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
        **dict.fromkeys(("serviceAccountName", "serviceAccount"), account or "default"),
    }


def _service(spec: Fields) -> Fields:
    kind = spec.get("type") or "ClusterIP"
    assigned = dict.fromkeys(("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"), ASSIGNED)
    fields = assigned | {"internalTrafficPolicy": "Cluster", "sessionAffinity": "None", "type": "ClusterIP"}
    if kind in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
        fields["externalTrafficPolicy"] = "Cluster"
    if kind == "LoadBalancer":
        fields |= {"allocateLoadBalancerNodePorts": True, "healthCheckNodePort": ASSIGNED}
    return fields | ({"sessionAffinityConfig": {}} if spec.get("sessionAffinity") == "ClientIP" else {})


def _job(spec: Fields) -> Fields:
    return {
        "backoffLimit": 6 if spec.get("backoffLimitPerIndex") is None else 2**31 - 1,
        "completionMode": "NonIndexed",
        "manualSelector": False,
        "parallelism": 1,
        "podReplacementPolicy": "Failed" if spec.get("podFailurePolicy") else "TerminatingOrFailed",
        "suspend": False,
        **({"completions": 1} if spec.get("parallelism") is None else {}),
    }


def _rolling(strategy: Fields) -> Fields:
    is_rolling = strategy.get("type") in (None, "", "RollingUpdate")
    return {"type": "RollingUpdate", "rollingUpdate": {}} if is_rolling else {}


def _limits(item: Fields) -> Fields:
    if item.get("type") != "Container":
        return {}
    limits = (item.get("max") or {}) | (item.get("default") or {})
    return {"default": limits, "defaultRequest": (item.get("min") or {}) | limits}


def _steps(*limits: tuple[str, int]) -> list[Fields]:
    return [{"type": unit, "value": value, "periodSeconds": 15} for unit, value in limits]


_SCALING = {"selectPolicy": "Max"}
_CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}
_WEBHOOK = {
    "failurePolicy": "Fail",
    "matchPolicy": "Equivalent",
    "namespaceSelector": {},
    "objectSelector": {},
    "timeoutSeconds": 10,
}

# By the name of a type. A mapping that stands for another type gets that one's defaults too.
DEFAULTS: dict[str, Fields | Callable[[Fields], Fields]] = {
    "CSIDriverSpec": {"attachRequired": True, "fsGroupPolicy": "ReadWriteOnceWithFSType"}
    | dict.fromkeys(("podInfoOnMount", "requiresRepublish", "seLinuxMount", "storageCapacity"), False)
    | {"volumeLifecycleModes": ["Persistent"]},
    "ClientIPConfig": {"timeoutSeconds": 10800},
    "ConfigMapVolumeSource": FILE_MODE,
    "Container": _container,
    "ContainerPort": {"protocol": "TCP"},
    "CronJobSpec": {
        "concurrencyPolicy": "Allow",
        "failedJobsHistoryLimit": 1,
        "successfulJobsHistoryLimit": 3,
        "suspend": False,
    },
    "DaemonSetSpec": {"revisionHistoryLimit": 10, "updateStrategy": {}},
    "DaemonSetUpdateStrategy": _rolling,
    "DeploymentSpec": {"progressDeadlineSeconds": 600, "replicas": 1, "revisionHistoryLimit": 10, "strategy": {}},
    "DeploymentStrategy": _rolling,
    "DownwardAPIVolumeSource": FILE_MODE,
    "EndpointPort": {"name": "", "protocol": "TCP"},
    "FlowSchemaSpec": {"matchingPrecedence": 1000},
    "GRPCAction": {"service": ""},
    "HTTPGetAction": {"path": "/", "scheme": "HTTP"},
    "HTTPHeader": {"value": ""},
    "HorizontalPodAutoscalerBehavior": {
        "scaleUp": _SCALING | {"stabilizationWindowSeconds": 0, "policies": _steps(("Pods", 4), ("Percent", 100))},
        "scaleDown": _SCALING | {"policies": _steps(("Percent", 100))},
    },
    "HorizontalPodAutoscalerSpec": {"metrics": [_CPU], "minReplicas": 1, "targetCPUUtilizationPercentage": 80},
    "HostPathVolumeSource": {"type": ""},
    "IngressClass": {"spec": {}},
    "IngressClassParametersReference": {"scope": "Cluster"},
    "IngressSpec": {"ingressClassName": ASSIGNED},
    "JobSpec": _job,
    "JobTemplateSpec": {"metadata": {}},
    "LimitRangeItem": _limits,
    "MutatingWebhook": _WEBHOOK | {"reinvocationPolicy": "Never"},
    "Namespace": {"spec": {}},
    "NamespaceSpec": {"finalizers": ["kubernetes"]},
    "NetworkPolicyPort": {"protocol": "TCP"},
    "NetworkPolicySpec": lambda spec: {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"] if spec.get("egress") else ["Ingress"],
    },
    "ObjectFieldSelector": {"apiVersion": "v1"},
    "PersistentVolumeClaim": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"}},
    "PersistentVolumeClaimSpec": {"resources": {}, "volumeMode": "Filesystem"},
    "PersistentVolumeClaimTemplate": {"metadata": {}},
    "PersistentVolumeSpec": {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"},
    "PodFailurePolicyOnPodConditionsPattern": {"status": "True"},
    "PodSpec": _pod,
    "PodTemplateSpec": {"metadata": {}},
    "PriorityClass": {"preemptionPolicy": "PreemptLowerPriority", "value": 0},
    "Probe": {"failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1},
    "ProjectedVolumeSource": FILE_MODE,
    "ResourceFieldSelector": {"divisor": "0"},
    "RollingUpdateDaemonSet": {"maxSurge": 0, "maxUnavailable": 1},
    "RollingUpdateDeployment": {"maxSurge": "25%", "maxUnavailable": "25%"},
    "RollingUpdateStatefulSetStrategy": {"maxUnavailable": 1, "partition": 0},
    "RuleWithOperations": {"scope": "*"},
    "Secret": {"type": "Opaque"},
    "SecretVolumeSource": FILE_MODE,
    "Service": {"spec": {}},
    "ServiceAccountTokenProjection": {"expirationSeconds": 3600},
    "ServicePort": lambda port: {"nodePort": ASSIGNED, "protocol": "TCP", "targetPort": port.get("port")},
    "ServiceReference": {"port": 443},
    "ServiceSpec": _service,
    "SessionAffinityConfig": {"clientIP": {}},
    "StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
    "StatefulSetSpec": {
        "persistentVolumeClaimRetentionPolicy": {},
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "serviceName": "",
        "updateStrategy": {},
    },
    "StatefulSetUpdateStrategy": _rolling,
    "StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
    "ValidatingWebhook": _WEBHOOK,
    "Volume": lambda volume: {} if any(volume[field] is not None for field in volume.keys() - {"name"}) else _EMPTY,
}
_EMPTY: Fields = {"emptyDir": {}}


def defaults_of(type_name: str, value: Fields) -> Fields:
    """For the fields that this value of a type leaves out."""
    found = DEFAULTS.get(type_name.rpartition(".")[2], {})
    return found(value) if callable(found) else found


def is_dropped(field: str, value: Any) -> bool:
    """Whether the API server takes a field with this value for one that is left out. No struct ever is."""
    if isinstance(value, bool | int):
        return not value and field in PLAIN_FIELDS
    return value in (None, [], {}) or (value == "" and field not in POINTED_TEXTS)


def holds_quantities(type_name: str, field: str) -> bool:
    return field in QUANTITIES or (type_name.endswith(".MetricTarget") and field == "value")


def spellings_of(value: Any) -> list[str]:
    """The API server's spelling of a quantity is one of these, which all mean the same."""
    if not (amount := quantity(value)):
        return [] if amount is None else ["0"]
    whole = {suffix: int(amount / factor) for suffix, factor in FACTORS.items() if amount % factor == 0}
    families = ([suffix for suffix in whole if suffix.endswith("i") == binary] for binary in (False, True))
    return [str(value), *(f"{whole[family[-1]]}{family[-1]}" for family in families if family)]
