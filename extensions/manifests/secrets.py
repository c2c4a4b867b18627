"""Hides the values of Secrets from everything that people read."""

from extensions.manifests.identity import Manifest, group_of

MASK = "(hidden)"  # not base64, so the API server refuses a masked `data` that is applied by mistake

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def masked(manifest: Manifest) -> Manifest:
    """A copy of a Secret that shows its keys and none of its values. Any other object comes back as it is."""
    if (group_of(manifest["apiVersion"]), manifest["kind"]) != ("", "Secret"):
        return manifest
    secret = dict(manifest)
    for field in ("data", "stringData"):
        if values := secret.get(field):
            secret[field] = dict.fromkeys(values, MASK) if isinstance(values, dict) else MASK
    annotations = secret["metadata"].get("annotations") or {}
    if _LAST_APPLIED in annotations:  # it repeats the whole Secret
        secret["metadata"] = {**secret["metadata"], "annotations": {**annotations, _LAST_APPLIED: MASK}}
    return secret
