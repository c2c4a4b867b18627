"""Inheriting an object's fields from whatever installed it. An apply then removes those that a revision lacks."""

from functools import reduce
from typing import Any

from extensions.manifests.live.field_managers import FIELD_MANAGER, others_claims
from extensions.manifests.objects import Manifest
from extensions.manifests.paths import ABSENT, NAMING_FIELDS, Path, children, is_under, value_at, without
from extensions.manifests.values import merge_patch

Entry = dict[str, Any]

MARKS = (
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/",
    "helm.sh/",
    "helm.toolkit.fluxcd.io/",
    "kubectl.kubernetes.io/last-applied-configuration",
    "kustomize.toolkit.fluxcd.io/name",  # and its namespace, but not the switches that keep Flux away
    "meta.helm.sh/",
    "olm.",
    "operatorframework.io/",
    "operators.coreos.com/",
)
# The API server puts these back, so a plan does not show them as removed.
DEFAULTS: dict[str, tuple[Any, ...]] = {
    "apiGroup": ("rbac.authorization.k8s.io",),
    "apiVersion": ("v1",),
    "conversion": ({"strategy": "None"},),
    "defaultMode": (0o644,),
    "dnsPolicy": ("ClusterFirst",),
    "failurePolicy": ("Fail",),
    "failureThreshold": (3,),
    "imagePullPolicy": ("IfNotPresent",),
    "internalTrafficPolicy": ("Cluster",),
    "matchPolicy": ("Equivalent",),
    "namespaceSelector": ({},),
    "objectSelector": ({},),
    "periodSeconds": (10,),
    "port": (443,),
    "progressDeadlineSeconds": (600,),
    "protocol": ("TCP",),
    "reinvocationPolicy": ("Never",),
    "resources": ({},),
    "restartPolicy": ("Always",),
    "revisionHistoryLimit": (10,),
    "schedulerName": ("default-scheduler",),
    "scheme": ("HTTP",),
    "securityContext": ({},),
    "sessionAffinity": ("None",),
    "strategy": ({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},),
    "successThreshold": (1,),
    "terminationGracePeriodSeconds": (30,),
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    "timeoutSeconds": (1, 10),
    "type": ("ClusterIP", "Opaque"),
}
DERIVED = ("listKind", "serviceAccount", "singular")  # from another field, whatever their value


def inherited_fields(manifest: Manifest, live: dict[str, Any]) -> list[Entry]:
    """`managedFields` in which we hold the installers' fields and every mark. Our entry comes last.

    What others wrote stays theirs, such as an injected `caBundle` or the data that an operator put in its Secret.
    """
    marks = [
        ("f:metadata", f"f:{field}", f"f:{name}")
        for field in ("labels", "annotations")
        for name in live.get(field) or ()
        if name.startswith(MARKS)
    ]
    ours: Entry = {}
    kept = []
    for entry in live.get("managedFields") or ():
        if _is_installer(entry, manifest):
            ours = merge_patch(ours, entry.get("fieldsV1") or {})
        else:
            kept.append(entry | {"fieldsV1": reduce(_disclaimed, marks, entry.get("fieldsV1") or {})})
    for metadata, field, name in marks:
        ours = merge_patch(ours, {metadata: {field: {name: {}}}})
    entry = {"manager": FIELD_MANAGER, "operation": "Apply", "apiVersion": manifest["apiVersion"]}
    return [*kept, entry | {"fieldsType": "FieldsV1", "fieldsV1": ours}]


def without_inheritance(applied: Manifest, manifest: Manifest, live: dict[str, Any]) -> Manifest:
    """What is left of `applied` once the inherited fields that the manifest lacks are gone."""
    *kept, ours = inherited_fields(manifest, live)
    spared = _paths(kept)
    if "stringData" in manifest:
        manifest = manifest | {"data": (manifest.get("data") or {}) | (manifest["stringData"] or {})}
    dropped: set[Path] = {("metadata", "ownerReferences")}
    for path in _paths([ours]):
        lacking = (path[:end] for end in range(1, len(path) + 1) if value_at(manifest, path[:end]) is ABSENT)
        top = next((prefix for prefix in lacking if not any(is_under(other, prefix) for other in spared)), None)
        if top and not _comes_back(top, value_at(applied, top)):
            dropped.add(top)
    return reduce(without, dropped, applied)


def overlaid(live: Any, wanted: Any) -> Any:
    """Roughly what an apply gives, for when the API server will not say."""
    old, new = children(live), children(wanted)
    if old is None or new is None or type(live) is not type(wanted):
        return wanted
    merged = old | {step: overlaid(old.get(step), inner) for step, inner in new.items()}
    return list(merged.values()) if isinstance(wanted, list) else merged


def _is_installer(entry: Entry, manifest: Manifest) -> bool:
    """Tools go by many names, but one that installed the object holds fields that the manifest sets too."""
    if entry.get("subresource"):
        return False
    is_ours = (entry.get("manager"), entry["operation"]) == (FIELD_MANAGER, "Apply")
    # Whoever adds to an entry of a list holds its name too, which proves nothing.
    held = (path for path in _paths([entry]) if path[-1] not in NAMING_FIELDS)
    return is_ours or any(value_at(manifest, path) is not ABSENT for path in held)


def _paths(entries: list[Entry]) -> list[Path]:
    anonymous = [entry | {"manager": ""} for entry in entries]  # so that ours is read too
    return [claim.path for claim in others_claims({"managedFields": anonymous})]


def _disclaimed(fields: Entry, path: Path) -> Entry:
    """Parents that this empties go too, since an empty one would read as a claim on the whole."""
    if path[0] not in fields:
        return fields
    inner = _disclaimed(fields[path[0]], path[1:]) if path[1:] else {}
    rest = {key: value for key, value in fields.items() if key != path[0]}
    return rest | {path[0]: inner} if inner.keys() - {"."} else rest


def _comes_back(path: Path, value: Any) -> bool:
    is_free_form = path[0] in ("data", "binaryData") or "labels" in path or "annotations" in path
    return not is_free_form and (path[-1] in DERIVED or value in DEFAULTS.get(path[-1], ()))
