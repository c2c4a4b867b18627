"""From a rendered object to the one that is sent to a cluster."""

import base64

from extensions.manifests.live.foreign_fields import with_clear_claims
from extensions.manifests.objects import Manifest, ObjectKey, marked


def as_sent(manifest: Manifest, extension: str, package: str) -> Manifest:
    return marked(with_clear_claims(_with_encoded_data(manifest)), extension, package)


def _with_encoded_data(manifest: Manifest) -> Manifest:
    """The API server moves `stringData` into `data`, where nobody would own it and edits would go unseen."""
    if ObjectKey.of(manifest)[:2] != ("", "Secret") or not isinstance(plain := manifest.get("stringData"), dict):
        return manifest
    encoded = {
        name: base64.b64encode(text.encode()).decode() if isinstance(text, str) else text
        for name, text in plain.items()
    }
    rest = {field: value for field, value in manifest.items() if field != "stringData"}
    return rest | {"data": (manifest.get("data") or {}) | encoded}
