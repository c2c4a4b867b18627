"""The kinds that a registry+v1 bundle may ship beside its CSV."""

from extensions.bundles.fields import RBAC

# By kind, the apiVersion that is assumed where a manifest has none.
API_VERSIONS = {
    "ClusterRole": f"{RBAC}/v1",
    "ClusterRoleBinding": f"{RBAC}/v1",
    "ConfigMap": "v1",
    "ConsoleCLIDownload": "console.openshift.io/v1",
    "ConsoleLink": "console.openshift.io/v1",
    "ConsolePlugin": "console.openshift.io/v1",
    "ConsoleQuickStart": "console.openshift.io/v1",
    "ConsoleYAMLSample": "console.openshift.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "PodMonitor": "monitoring.coreos.com/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "Role": f"{RBAC}/v1",
    "RoleBinding": f"{RBAC}/v1",
    "Secret": "v1",
    "Service": "v1",
    "ServiceAccount": "v1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "VerticalPodAutoscaler": "autoscaling.k8s.io/v1",
}

# Versions that Kubernetes has removed, and whose objects read the same under the current one.
SUPERSEDED = frozenset({f"{RBAC}/v1beta1", "policy/v1beta1", "scheduling.k8s.io/v1beta1"})
