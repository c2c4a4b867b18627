"""What the translations of other tools' manifests share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from extensions.actions.gitops.documents import Declaration, Spec
from extensions.actions.gitops.schemas import MAPPING, NAME, TEXT
from extensions.manifests.schemas import Schema, fields

# The API server writes these, so they are in whatever `kubectl get -o yaml` printed, and declare nothing.
_BOOKKEEPING = ("creationTimestamp", "finalizers", "generation", "managedFields", "resourceVersion", "uid")
_AUTOMATIC = {
    "kubectl.kubernetes.io/last-applied-configuration",
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
    "olm.operatorframework.io/metadata.name",
}
METADATA = fields(
    "name", name=NAME, namespace=TEXT, labels=MAPPING, annotations=MAPPING, **{key: {} for key in _BOOKKEEPING}
)


@dataclass
class Translated(Declaration):
    """It comes from a manifest that has no words for some of the fields. Those stay as they are stored."""

    declares: tuple[str, ...] = ()


def manifest_with(spec: Schema) -> Schema:
    return fields("metadata", "spec", apiVersion=TEXT, kind=TEXT, metadata=METADATA, spec=spec, status={})


def registrations(place: str, namespaces: Iterable[str], account_namespace: str, account: str) -> list[Declaration]:
    """Other tools need neither, so an administrator gets them without declaring them."""
    return [
        *(Declaration(place, "TargetNamespace", {"name": it}, {}, implied=True) for it in dict.fromkeys(namespaces)),
        Declaration(place, "ServiceAccount", {"name": account, "namespace": account_namespace}, {}, implied=True),
    ]


def unkept(metadata: Spec) -> Iterator[str]:
    for field in ("labels", "annotations"):
        if keys := sorted(metadata.get(field, {}).keys() - _AUTOMATIC):
            yield f"metadata.{field} are not kept: {', '.join(keys)}."
