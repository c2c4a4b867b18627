"""The tables. `visible_to(user)` on a queryset is the one rule for who sees what."""

from extensions.models.bundles import Bundle, BundleArchive
from extensions.models.clusters import Cluster, ServiceAccount, TargetNamespace
from extensions.models.extensions import Extension, UninstallPolicy
from extensions.models.history import Audit, Event, EventType
from extensions.models.inventory import Health, InventoryItem
from extensions.models.revisions import Revision, RevisionContent
from extensions.models.status import Reason, State
from extensions.models.tokens import Token

__all__ = [
    "Audit",
    "Bundle",
    "BundleArchive",
    "Cluster",
    "Event",
    "EventType",
    "Extension",
    "Health",
    "InventoryItem",
    "Reason",
    "Revision",
    "RevisionContent",
    "ServiceAccount",
    "State",
    "TargetNamespace",
    "Token",
    "UninstallPolicy",
]
