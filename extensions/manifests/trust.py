"""Finds where an object says which authority the API server should trust."""

from typing import Any

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.retention import is_crd


def ca_bundle_holders(manifest: Manifest) -> list[dict[str, Any]]:
    """The mappings that take a `caBundle`. They are not copies."""
    key = ObjectKey.of(manifest)
    if is_crd(key):
        holders = [_dig(manifest, "spec", "conversion", "webhook", "clientConfig")]
    elif key.group == "admissionregistration.k8s.io" and isinstance(manifest.get("webhooks"), list):
        holders = [_dig(webhook, "clientConfig") for webhook in manifest["webhooks"]]
    elif key.group == "apiregistration.k8s.io":
        holders = [manifest.get("spec")]
    else:
        holders = []
    return [holder for holder in holders if isinstance(holder, dict)]


def _dig(value: Any, *path: str) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value
