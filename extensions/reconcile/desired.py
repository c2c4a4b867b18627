"""From a stored revision to the exact objects that are sent to the cluster."""

import base64
import operator
from dataclasses import replace

from django.utils import timezone

from extensions.bundles.certificates import with_certificates
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.ownership import marked
from extensions.manifests.tolerance import with_clear_claims
from extensions.models import Revision
from extensions.reconcile.context import Desired, Pass
from extensions.reconcile.footing import absent_namespaces


def desired_state(run: Pass, revision: Revision) -> Desired:
    extension = run.extension
    objects = {ObjectKey.of(manifest): manifest for manifest in revision.manifests}
    lost: frozenset[str] = frozenset()
    if revision == extension.installed_revision:
        shipped = {key.name for key in objects if key.kind == "Namespace"}
        lost = absent_namespaces(run, {key.namespace for key in objects} - {"", extension.namespace} - shipped)
    ready = {
        key: marked(with_clear_claims(_with_encoded_data(key, manifest)), extension.name, revision.package)
        for key, manifest in objects.items()
        if key.namespace not in lost
    }
    return Desired(revision, ready, lost)


def certified(run: Pass, desired: Desired) -> Desired:
    """With the certificates that are on the cluster, or with new ones where those will not do."""
    objects = with_certificates(
        desired.objects.values(), timezone.now(), lambda key: run.installer.get(desired.locator(key))
    )
    if all(map(operator.is_, objects, desired.objects.values())):
        return desired  # with the digests that it has worked out
    return replace(desired, objects=dict(zip(desired.objects, objects, strict=True)))


def _with_encoded_data(key: ObjectKey, manifest: Manifest) -> Manifest:
    """The API server moves `stringData` into `data`, where nobody would own it and edits would go unseen."""
    if (key.group, key.kind) != ("", "Secret") or not isinstance(plain := manifest.get("stringData"), dict):
        return manifest
    encoded = {
        name: base64.b64encode(text.encode()).decode() if isinstance(text, str) else text
        for name, text in plain.items()
    }
    rest = {field: value for field, value in manifest.items() if field != "stringData"}
    return rest | {"data": (manifest.get("data") or {}) | encoded}
