"""Noticing between two surveys that an account's rights have changed, in the places where that matters most."""

from datetime import timedelta
from functools import partial

from django.db.models.functions import Least, Now

from extensions.kube.concurrency import together
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import (
    BusyError,
    ForbiddenError,
    ImpersonationDeniedError,
    NotFoundError,
    RejectedError,
    UnauthorizedError,
    UnreachableError,
)
from extensions.kube.installer import InstallerClient
from extensions.kube.rights import rules_digest
from extensions.models import AccountReview, Cluster
from extensions.rbac.objects import Account
from extensions.watcher.rounds import Rounds

SPOT_CHECK_INTERVAL = timedelta(minutes=4, seconds=30)
ROUND_SECONDS = 10
ACCOUNTS_PER_ROUND = 20  # so that beyond 540 accounts the interval grows, and not the cost

Known = tuple[Account, dict[str, str]]  # with the digest of its rules in each namespace


class SpotChecks:
    """A check stores no rights. It only asks for a survey, where the rules are not as the last one found them."""

    def __init__(self) -> None:
        self._rounds = Rounds[dict[int, bool]]("spot checks")
        self._next_at = 0.0

    def tend(self, cluster: Cluster, now: float) -> None:
        if self._rounds.is_under_way:
            return
        if are_the_same := self._rounds.collect():
            changed = [pk for pk, is_the_same in are_the_same.items() if not is_the_same]
            # Without its digests, a review shows the time of its survey as that of the last reading.
            AccountReview.objects.filter(pk__in=changed).update(due_at=Least("due_at", Now()), rules_digests={})
            AccountReview.objects.filter(pk__in=are_the_same).update(checked_at=Now())
        if now >= self._next_at and not cluster.silent_since:
            self._next_at = now + ROUND_SECONDS
            if due := _due(cluster):
                self._rounds.start(partial(_check, cluster, due))


def _due(cluster: Cluster) -> dict[int, Known]:
    reviews = AccountReview.objects.filter(account__cluster=cluster, checked_at__lt=Now() - SPOT_CHECK_INTERVAL)
    rows = reviews.order_by("checked_at").values_list("pk", "account__namespace", "account__name", "rules_digests")
    return {pk: (Account(namespace, name), digests) for pk, namespace, name, digests in rows[:ACCOUNTS_PER_ROUND]}


def _check(cluster: Cluster, due: dict[int, Known]) -> dict[int, bool]:
    """The rules of any namespace include the cluster-wide ones."""
    places = [(account, namespace) for account, digests in due.values() for namespace in digests]
    try:
        found = dict(zip(places, together(partial(_digest_at, cluster.endpoint()), places), strict=True))
    except (UnreachableError, UnauthorizedError):  # they stay due
        return {}
    return {
        pk: bool(digests) and all(found[account, namespace] == was for namespace, was in digests.items())
        for pk, (account, digests) in due.items()
    }


def _digest_at(endpoint: Endpoint, place: tuple[Account, str]) -> str:
    """Empty where this one account's rules cannot be read, as in a survey."""
    account, namespace = place
    try:
        return rules_digest(InstallerClient(endpoint, account, "leastwise spot check").rules(namespace)[0])
    except (BusyError, ForbiddenError, ImpersonationDeniedError, NotFoundError, RejectedError):
        return ""
