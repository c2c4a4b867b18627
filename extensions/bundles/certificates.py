"""Fills certificates into rendered objects. This comes after the revision, which so holds no key and never changes."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from datetime import datetime

from extensions.manifests.contents import ca_bundle_holders, pod_template
from extensions.manifests.objects import Manifest, ObjectKey, is_label
from extensions.manifests.values import copied

# Rendering makes no keys. These two annotations mark where they go when the objects are applied.
CERTIFICATE_FOR = "leastwise.io/certificate-for"  # on an empty Secret: the name of its Service
INJECT_CA_FROM = "leastwise.io/inject-ca-from"  # on an object with a caBundle: that Secret, as namespace/name


Issued = dict[str, dict[str, str]]  # each Secret's data, by "namespace/name"


def with_certificates(
    objects: Iterable[Manifest], now: datetime, live: Callable[[ObjectKey], Manifest | None] = lambda _: None
) -> list[Manifest]:
    """`live` reads a Secret from the cluster, so that a certificate that is still good is kept."""
    return _with_issued(list(objects), lambda key, host: _secret_data(host, live(key), now))


def with_blank_certificates(objects: Iterable[Manifest]) -> list[Manifest]:
    """With a stand-in at every place that a certificate fills."""
    blank = dict.fromkeys(("ca.crt", "olmCAKey", "tls.crt", "tls.key"), "AA==")
    return _with_issued(list(objects), lambda key, host: blank)


def _with_issued(objects: list[Manifest], issue: Callable[[ObjectKey, str], dict[str, str]]) -> list[Manifest]:
    issued: Issued = {}
    for manifest in objects:
        key, service = ObjectKey.of(manifest), _annotation(manifest, CERTIFICATE_FOR)
        if key[:2] == ("", "Secret") and is_label(service) and not manifest.keys() & {"data", "stringData"}:
            issued[f"{key.namespace}/{key.name}"] = issue(key, f"{service}.{key.namespace}")
    return [_filled(manifest, issued) for manifest in objects] if issued else objects


def _secret_data(host: str, secret: Manifest | None, now: datetime) -> dict[str, str]:
    from extensions.bundles.pki import renewed  # slow to import, and most bundles have no webhook

    current = {name: b64decode(value) for name, value in ((secret or {}).get("data") or {}).items()}
    data = renewed(current, [host, f"{host}.svc", f"{host}.svc.cluster.local"], now)
    return {name: b64encode(value).decode() for name, value in data.items()}


def _filled(manifest: Manifest, issued: Issued) -> Manifest:
    key = ObjectKey.of(manifest)
    if key[:2] == ("", "Secret") and (data := issued.get(f"{key.namespace}/{key.name}")):
        return manifest | {"data": data}
    if data := issued.get(_annotation(manifest, INJECT_CA_FROM)):
        manifest = copied(manifest)
        for holder in ca_bundle_holders(manifest):
            holder["caBundle"] = data["ca.crt"]
    elif mounted := [issued[name] for name in _mounted_secrets(manifest, key.namespace) if name in issued]:
        manifest = copied(manifest)
        metadata = (pod_template(manifest) or {}).setdefault("metadata", {})
        # A new certificate restarts the pods, since not every operator reloads its files.
        restart = hashlib.sha256(b64decode(mounted[0]["olmCAKey"])).hexdigest()
        metadata["annotations"] = metadata.get("annotations", {}) | {"olmcahash": restart}
    return manifest


def _mounted_secrets(manifest: Manifest, namespace: str) -> list[str]:
    volumes = ((pod_template(manifest) or {}).get("spec") or {}).get("volumes") or ()
    secrets = [volume.get("secret") for volume in volumes]
    return [f"{namespace}/{secret.get('secretName')}" for secret in secrets if isinstance(secret, dict)]


def _annotation(manifest: Manifest, name: str) -> str:
    return str((manifest["metadata"].get("annotations") or {}).get(name, ""))
