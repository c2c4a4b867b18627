"""Puts shipped objects in their namespaces."""

from extensions.bundles.fields import RBAC
from extensions.bundles.model import PLAIN, Bundle, RenderOptions, Shipped
from extensions.manifests.identity import Manifest


def placed(bundle: Bundle, options: RenderOptions) -> list[Shipped]:
    """Only a plain bundle's objects may choose a namespace. The results share their content with the bundle."""
    kinds = options.kinds.with_crds(item.manifest for item in bundle.shipped)
    objects = []
    for item in bundle.shipped:
        metadata = dict(item.manifest["metadata"])
        own = metadata.pop("namespace", None) if bundle.format == PLAIN else None
        if kinds.resource(item.manifest).namespaced:
            metadata["namespace"] = own or options.namespace
        else:
            metadata.pop("namespace", None)
        manifest = item.manifest | {"metadata": metadata}
        if bundle.format == PLAIN and item.group_kind == (RBAC, "ClusterRoleBinding") and "subjects" in manifest:
            manifest["subjects"] = [_at_home(subject, options.namespace) for subject in manifest["subjects"]]
        objects.append(Shipped(item.source, manifest))
    return objects


def _at_home(subject: Manifest, namespace: str) -> Manifest:
    if subject["kind"] != "ServiceAccount" or subject.get("namespace"):
        return subject
    return subject | {"namespace": namespace}
