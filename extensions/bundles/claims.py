"""Keeps Kubernetes from deleting a StatefulSet's volume claims when the set is pruned or uninstalled."""

from extensions.bundles.model import RenderOptions
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.paths import value_at

POLICY = ("spec", "persistentVolumeClaimRetentionPolicy")


def retain_claims(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    for item in objects:
        if (key := ObjectKey.of(item))[:2] == ("apps", "StatefulSet") and value_at(
            item, (*POLICY, "whenDeleted")
        ) == "Delete":
            value_at(item, POLICY)["whenDeleted"] = "Retain"
            warnings.append(f"{key}: whenDeleted is set to Retain, since volume claims outlive an extension.")
    return objects
