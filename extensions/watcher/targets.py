"""What there is to watch, according to the database."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple, Self

from django.contrib.postgres.aggregates import StringAgg
from django.db.models import Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import MD5

from extensions.kube.discovery import Locator
from extensions.models import Detection, Extension, Freeze, InventoryItem, Reason
from extensions.models.status import Trait
from extensions.rbac.objects import Account

REVOKED = Reason.having(Trait.REVOKED)
# It changes whenever an extension's declaration or the list of its objects does.
_STAMPED = ("pk", "service_account", "generation", "inventory_version")
STAMP = Func(Value(":"), *_STAMPED, function="concat_ws", output_field=TextField())


class WatchedScope(NamedTuple):
    """One kind in one namespace."""

    group: str
    kind: str
    namespace: str

    @property
    def is_secret(self) -> bool:
        return (self.group, self.kind) == ("", "Secret")


class WatchTarget(NamedTuple):
    """What one watch covers. The account is part of it, so accounts never share a watch."""

    account: Account
    scope: WatchedScope
    locator: Locator

    def named(self, name: str) -> Self:
        return self._replace(locator=self.locator._replace(name=name))


Demand = dict[WatchTarget, list[WatchTarget]]  # each kind that an extension holds, with its objects


def watched_extensions() -> QuerySet[Extension]:
    frozen = Freeze.objects.filter(Q(cluster=None) | Q(cluster=OuterRef("cluster")))
    chosen = Extension.objects.filter(~Exists(frozen), drift__detect=Detection.WATCH, paused_by="")
    return chosen.exclude(reason__in=REVOKED).order_by()


def fingerprints(cluster_ids: Collection[int]) -> dict[int, str]:
    """One short value per cluster that changes with its demands, so that an idle tick loads nothing else."""
    clusters = watched_extensions().filter(cluster__in=cluster_ids).values("cluster")
    return dict(clusters.annotate(all=MD5(StringAgg(STAMP, ",", order_by="pk"))).values_list("cluster", "all"))


class Demands:
    """The demands of one cluster's extensions, oldest first."""

    def __init__(self, cluster_id: int) -> None:
        self.by_extension: dict[int, Demand] = {}
        self.poll_seconds: dict[int, int] = {}
        self._cluster_id = cluster_id
        self._stamps: dict[int, str] = {}

    def refresh(self) -> None:
        """Load just the inventories that have changed."""
        extensions = watched_extensions().filter(cluster=self._cluster_id).order_by("pk")
        rows = list(extensions.values_list("pk", STAMP, "drift__poll_seconds"))
        stamps, self.poll_seconds = {pk: stamp for pk, stamp, _ in rows}, {pk: seconds for pk, _, seconds in rows}
        loaded = _load([pk for pk, stamp in stamps.items() if stamp != self._stamps.get(pk)])
        self.by_extension = {pk: loaded[pk] if pk in loaded else self.by_extension[pk] for pk in stamps}
        self._stamps = stamps


def _load(extension_ids: list[int]) -> dict[int, Demand]:
    accounts = Extension.objects.filter(pk__in=extension_ids).values_list(
        "pk", "service_account__namespace", "service_account__name"
    )
    account_of = {pk: Account(namespace, name) for pk, namespace, name in accounts}
    demands: dict[int, Demand] = {pk: defaultdict(list) for pk in extension_ids}
    for item in InventoryItem.objects.filter(extension__in=account_of).order_by().iterator():
        scope = WatchedScope(item.group, item.kind, item.namespace)
        target = WatchTarget(account_of[item.extension_id], scope, item.locator)
        demands[item.extension_id][target.named("")].append(target)
    return demands
