"""Which labels and annotations only describe. A prefix addresses some controller, which may act with its own rights."""

import re

from extensions.rbac.changes.narrowing import FieldChange

DESCRIPTIVE_PREFIXES = {
    *("app.kubernetes.io", "app.openshift.io", "app.quarkus.io", "artifacthub.io", "checksum"),
    *("console.openshift.io", "controller-gen.kubebuilder.io", "features.operators.openshift.io", "helm.sh"),
    *("ignore-check.kube-linter.io", "include.release.openshift.io", "kubectl.kubernetes.io"),
    *("marketplace.openshift.io", "meta.helm.sh", "operatorframework.io", "operatorhub.io"),
    *("operators.openshift.io", "operators.operatorframework.io", "prometheus.io", "sandbox.leastwise.io"),
    "tags.datadoghq.com",
}
DESCRIPTIVE_KEYS = {"kubernetes.io/change-cause", "kubernetes.io/description", "kubernetes.io/name"}
DESCRIPTIVE_LABELS = {
    *("app", "chart", "cost-center", "created-by", "environment", "instance", "managed-by"),
    *("name", "owner", "part-of", "release", "tier"),
}
_KUBERNETES_PREFIX = re.compile(r"(.+\.)?(kubernetes|k8s)\.io")
_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+_][-+\w.]+)?")
# Under a prefix that Leastwise does not know: a key, and the values that it may take. A name alone could deceive.
_DESCRIPTIONS = {
    re.compile(key, re.IGNORECASE): re.compile(value, re.DOTALL)
    for key, value in {
        r".*/(component|description|team)": r".*",
        r".*version": r"v?\d[-+\w.]*|[0-9a-f]{7,}",
        r"(.*/)?checksum.*|.*(checksum|hash|\bsha|sha1|sha256)": r"[-\w:]*|(sha\d+[-:])?[A-Za-z0-9+/]{22,}={1,2}",
        r".*(?<!id)": r"(sha\d+:)?([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})",
    }.items()
}


def descriptive(change: FieldChange) -> bool:
    key = change.path[-1]
    prefix = key.rpartition("/")[0]
    if not prefix or prefix in DESCRIPTIVE_PREFIXES or key in DESCRIPTIVE_KEYS:
        return True
    if _KUBERNETES_PREFIX.fullmatch(prefix):
        return False
    values = [str(value) for value in (change.before, change.after) if value is not None]
    is_next_version = len(values) == 2 and all(map(_VERSION.fullmatch, values))
    forms = (form for keys, form in _DESCRIPTIONS.items() if keys.fullmatch(key))
    return is_next_version or any(all(map(form.fullmatch, values)) for form in forms)


def ordinary_label(change: FieldChange) -> bool:
    prefix, _, name = change.path[-1].rpartition("/")
    is_named_so = name in DESCRIPTIVE_LABELS and not _KUBERNETES_PREFIX.fullmatch(prefix)
    return (is_named_so or descriptive(change)) and name != "istio-injection"


def pod_label(change: FieldChange) -> bool:
    """A label can take a pod out of a NetworkPolicy, or into one that allows more."""
    key = change.path[-1]
    old, new = ({} if value is None else {key: str(value)} for value in (change.before, change.after))
    crosses = any(each.matches(old) != each.matches(new) for each in change.contents.network_requirements)
    return ordinary_label(change) and not (change.was and crosses)


def role_label(change: FieldChange) -> bool:
    """What a role gives by aggregation is compared as rights."""
    return ordinary_label(change) or "aggregate" in change.path[-1]
