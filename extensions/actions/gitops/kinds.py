"""Every kind, each after those that it can refer to."""

from typing import Any

from extensions.actions.gitops.clusters import Accounts, Clusters, Namespaces
from extensions.actions.gitops.connections import RegistryCredentials, Sinks
from extensions.actions.gitops.content import Bundles, Catalogs, Extensions
from extensions.actions.gitops.documents import Kind
from extensions.actions.gitops.people import Teams, Users

KINDS: dict[str, Kind[Any]] = {
    "Team": Teams(),
    "User": Users(),
    "Cluster": Clusters(),
    "TargetNamespace": Namespaces(),
    "ServiceAccount": Accounts(),
    "RegistryCredential": RegistryCredentials(),
    "Catalog": Catalogs(),
    "Bundle": Bundles(),
    "Sink": Sinks(),
    "Extension": Extensions(),
}
