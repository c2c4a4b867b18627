"""What an extension may not do, whatever its installer is able to."""

from collections.abc import Iterator, Sequence

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.models import Extension
from extensions.rbac.needs import namespaces_of
from extensions.rbac.protection import abuses
from extensions.rbac.subjects import Account


def transgressions(extension: Extension, manifests: Sequence[Manifest]) -> list[str]:
    """Every way in which these objects leave the extension's bounds."""
    cluster = extension.cluster
    installers = {Account(*names) for names in cluster.service_accounts.values_list("namespace", "name")}
    return [
        *_outside(manifests, extension.service_account.target_namespaces()),
        *abuses(manifests, installers, cluster.identity),
    ]


def _outside(manifests: Sequence[Manifest], targets: set[str]) -> Iterator[str]:
    for key in map(ObjectKey.of, manifests):
        for namespace in namespaces_of([key]) - targets:
            yield f"{key}: {namespace} is not a target namespace of this account."
