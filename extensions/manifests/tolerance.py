"""What others may do to an object in the normal life of a cluster, and what they may not add to it."""

from collections.abc import Iterable, Mapping
from typing import Any

from extensions.manifests.copies import copied
from extensions.manifests.diffs import Change
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.managers import Claim, others_claims
from extensions.manifests.merging import merge_patch
from extensions.manifests.ownership import OWNER_LABEL
from extensions.manifests.paths import ABSENT, Path, grafted, is_under, parse_pointer, value_at, without
from extensions.manifests.trust import ca_bundle_holders
from extensions.manifests.workloads import pod_spec_path

REPLICAS: Path = ("spec", "replicas")
SCALED_KINDS = (("apps", "Deployment"), ("apps", "StatefulSet"))
INJECTION_ANNOTATIONS = (
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
)
PLACEHOLDER_AUTHORITIES = ("", "Cg==")
# Below a pod's spec: what changes the code that runs, or what it can reach. Kubernetes gives none of them a default.
GUARDED: tuple[Path, ...] = (
    ("volumes", "*"),
    *(
        (containers, "*", *inside)
        for containers in ("containers", "initContainers")
        for inside in ((), ("env", "*"), ("volumeMounts", "*"), ("envFrom",), ("command",), ("args",))
    ),
)


def with_clear_claims(manifest: Manifest) -> Manifest:
    """Claims the number of replicas even where it is the default, and leaves a `caBundle` to whoever injects it."""
    if ObjectKey.of(manifest)[:2] in SCALED_KINDS:
        return manifest | {"spec": {"replicas": 1} | (manifest.get("spec") or {})}
    injected = any(name in (manifest["metadata"].get("annotations") or {}) for name in INJECTION_ANNOTATIONS)
    if any("caBundle" in holder for holder in ca_bundle_holders(manifest)):
        manifest = copied(manifest)
        for holder in ca_bundle_holders(manifest):
            if injected or holder.get("caBundle") in PLACEHOLDER_AUTHORITIES:
                holder.pop("caBundle", None)
    return manifest


def ignored_paths(key: ObjectKey, rules: Iterable[Mapping[str, Any]]) -> list[Path]:
    """The paths of this object that users' rules ignore. The empty path is the whole object."""
    return [
        parse_pointer(path)
        for rule in rules
        if all(rule.get(field, value) == value for field, value in key._asdict().items())
        for path in rule.get("paths") or [""]
    ]


def yielding(manifest: Manifest, live: Manifest, ignored: list[Path]) -> Manifest:
    """The manifest, changed so that applying it leaves alone what others may do."""
    # No rule lets go of these: without the label, no watch would see the object.
    labels = {OWNER_LABEL: manifest["metadata"]["labels"][OWNER_LABEL]}
    fixed = {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "metadata": {"labels": labels}}
    for path in filter(None, ignored):
        manifest = merge_patch(grafted(manifest, live, path), fixed)
    if any(map(_is_autoscaler, others_claims(live["metadata"]))):
        manifest = without(manifest, REPLICAS)
    if ObjectKey.of(manifest)[:2] == ("", "ServiceAccount") and "imagePullSecrets" in manifest:
        theirs = live.get("imagePullSecrets") or []  # an atomic list, so apply would drop what others added
        manifest = manifest | {
            "imagePullSecrets": theirs + [s for s in manifest["imagePullSecrets"] if s not in theirs]
        }
    return manifest


def added_paths(manifest: Manifest, metadata: dict[str, Any], ignored: list[Path]) -> list[Path]:
    """What others added to a workload's pods, which a forced apply would leave there."""
    if (pod := pod_spec_path(manifest)) is None:
        return []
    patterns = sorted(((*pod, *inside) for inside in GUARDED), key=len)
    found: dict[Path, None] = {}
    for claim in others_claims(metadata):
        prefixes = (claim.path[: len(pattern)] for pattern in patterns if is_under(claim.path, pattern))
        added = next((prefix for prefix in prefixes if value_at(manifest, prefix) is ABSENT), None)
        if added and not any(is_under(added, path) for path in ignored):
            found[added] = None
    return list(found)


def additions(manifest: Manifest, live: Manifest, ignored: list[Path]) -> list[Change]:
    paths = added_paths(manifest, live["metadata"], ignored)
    return [Change(path, ABSENT, value) for path in paths if (value := value_at(live, path)) is not ABSENT]


def _is_autoscaler(claim: Claim) -> bool:
    """`kubectl scale` uses the same subresource, but there a person is at work."""
    return claim.subresource == "scale" and claim.path == REPLICAS and not claim.manager.startswith("kubectl")
