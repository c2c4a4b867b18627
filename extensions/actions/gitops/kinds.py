"""Every kind, each after those that it can refer to, and all that a person may see as documents of them."""

import base64
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import User

from extensions.actions.gitops.charts import ChartRepositoryKind
from extensions.actions.gitops.clusters import AccountKind, ClusterKind, NamespaceKind
from extensions.actions.gitops.connections import RegistryCredentialKind, SinkKind
from extensions.actions.gitops.content import BundleKind, CatalogKind, ExtensionKind
from extensions.actions.gitops.documents import API_VERSION, Kind
from extensions.actions.gitops.fleets import ExtensionSetKind, GitFolderKind
from extensions.actions.gitops.people import TeamKind, UserKind

KINDS: dict[str, Kind[Any]] = {
    "Team": TeamKind(),
    "User": UserKind(),
    "Cluster": ClusterKind(),
    "TargetNamespace": NamespaceKind(),
    "ServiceAccount": AccountKind(),
    "RegistryCredential": RegistryCredentialKind(),
    "Catalog": CatalogKind(),
    "ChartRepository": ChartRepositoryKind(),
    "Bundle": BundleKind(),
    "Sink": SinkKind(),
    "Extension": ExtensionKind(),
    "ExtensionSet": ExtensionSetKind(),
    "GitFolder": GitFolderKind(),
}


def export_documents(user: User, *, content: bool = False) -> Iterator[dict[str, Any]]:
    """Never a credential. With `content`, the uploaded files that the person may have."""
    for name, kind in KINDS.items():
        for row in kind.exported(user):
            spec = kind.spec_of(user, row)
            if content and (data := kind.content_of(user, row)):
                spec["content"] = base64.b64encode(data).decode()
            yield {"apiVersion": API_VERSION, "kind": name, "metadata": kind.metadata_of(row), "spec": spec}
