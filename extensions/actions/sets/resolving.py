"""From a source that can move to the one content that every wave gets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from extensions.actions.sets.declarations import declaration_on
from extensions.actions.sets.members import REFUSALS, Origin, member_candidate
from extensions.manifests.values import digest
from extensions.models import Cluster, Extension, ExtensionSet, Member
from extensions.sources import source_of


class Target(NamedTuple):
    """What a set declares for a cluster that it selects."""

    member: Member  # only in memory, where the cluster is new to the set
    declaration: dict[str, Any]

    @property
    def source_key(self) -> str:
        return digest(self.declaration["source"])

    @property
    def can_move(self) -> bool:
        return not source_of(self.declaration["source"]).is_exact(self.declaration["source"])

    def origin(self, resolved: Mapping[str, Any]) -> Origin:
        return Origin(self.declaration["source"], (resolved.get(self.source_key) or {}).get("digest", ""))

    def exact(self, resolved: Mapping[str, Any]) -> dict[str, Any] | None:
        """None until its source is resolved."""
        if not self.can_move:
            return self.declaration
        return self.declaration | {"source": found["source"]} if (found := resolved.get(self.source_key)) else None


def targets_of(user: User, extension_set: ExtensionSet, members: Iterable[Member]) -> list[Target]:
    """In the order of the rollout, each with its wave. No cluster joins that the author cannot see."""
    known, secrets, strategy = (
        {each.cluster_id: each for each in members},
        extension_set.secrets,
        extension_set.strategy,
    )
    targets = []
    joined = Q(pk__in=[each.cluster_id for each in known.values() if each.extension_id])
    for cluster in filter(
        extension_set.selects, Cluster.objects.filter(joined | Q(pk__in=Cluster.objects.visible_to(user)))
    ):
        member = known.get(cluster.pk) or Member(extension_set=extension_set, cluster=cluster)
        member.wave = strategy.wave_of(cluster.labels)
        targets.append(Target(member, declaration_on(extension_set, secrets, cluster.labels)))
    return sorted(targets, key=lambda target: target.member.wave or 0)


def by_source(targets: Iterable[Target]) -> dict[str, list[Target]]:
    """Those whose source must be resolved."""
    alike = defaultdict(list)
    for target in targets:
        if target.can_move:
            alike[target.source_key].append(target)
    return alike


def resolve(user: User, alike: Iterable[Target], since: datetime) -> dict[str, Any] | None:
    """What their source stands for, as read at or after `since` with the first one's credentials.

    None where the author may declare it for none of them. It raises a `Halt` as a pass would.
    """
    for member, declaration in alike:
        with suppress(*REFUSALS):
            account = member_candidate(user, member, declaration).extension.service_account
            break
    else:
        return None
    declared = declaration["source"]
    source = source_of(declared)
    choice = source.choose(
        Extension(cluster=member.cluster, service_account=account, source=declared, updated_at=since)
    )
    exact = source.exact(declared, choice)
    return {
        "source": exact,
        "version": choice.resolution.get("version") or choice.bundle.version,
        "digest": choice.bundle.digest,
        "follows": source.keeps_moving(choice),
        "read_at": timezone.now().isoformat(),
    }
