"""The extensions that one names in `depends_on`, and the kinds that they are about to bring to its cluster.

A name stands only for an extension that all of the dependent's people may see. Any other counts as not declared.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from extensions.kube.discovery import Discovery, ServedKind
from extensions.manifests.kinds import Kinds, own_crds
from extensions.manifests.values import digest
from extensions.models import Decision, Extension, Revision, State
from extensions.planning.discretion import known_to


class Prerequisite(NamedTuple):
    name: str
    extension: Extension | None  # None where none is declared

    @property
    def revision(self) -> Revision | None:
        """The one that it will run. None while that is not known."""
        if not (extension := self.extension):
            return None
        if not extension.is_planned or not (proposal := extension.proposed_revision):
            is_coming = extension.observed_generation != extension.generation or extension.state == State.PENDING
            return None if is_coming else extension.applied_revision
        return extension.applied_revision if proposal.decision == Decision.REJECTED else proposal.or_fallback

    @property
    def standing(self) -> str:
        if not (extension := self.extension):
            return f"It waits for {self.name}, which is not declared on this cluster, or not open to all of its teams."
        if extension.observed_generation != extension.generation:
            return f"It waits for {self.name}, whose latest change has not been looked at yet."
        return f"It waits for {self.name}, which is {extension.state} ({extension.reason})."


def prerequisites_of(extension: Extension) -> list[Prerequisite]:
    """Those that it names, then those that they name, and so on."""
    found: dict[str, Prerequisite] = {}
    wanted = set(extension.depends_on)
    while wanted := wanted - found.keys() - {extension.name}:
        known = Extension.objects.filter(service_account__in=known_to(extension), name__in=wanted, deleted_at=None)
        declared = {each.name: each for each in known.select_related("proposed_revision", "applied_revision")}
        found |= {name: Prerequisite(name, declared.get(name)) for name in sorted(wanted)}
        wanted = {name for each in declared.values() for name in each.depends_on}
    return list(found.values())


def declared_dependents(extension: Extension) -> list[Extension]:
    """Those that name it, whether or not they are being uninstalled."""
    naming = Extension.objects.filter(cluster=extension.cluster_id, depends_on__contains=[extension.name])
    return [each for each in naming if known_to(each).filter(pk=extension.service_account_id).exists()]


def coming_revisions(extension: Extension) -> list[Revision]:
    return [revision for each in prerequisites_of(extension) if (revision := each.revision)]


def coming_kinds(extension: Extension) -> list[ServedKind]:
    return sorted(
        {kind for revision in coming_revisions(extension) for kind in _kinds_of(revision.pk, revision.digest)}
    )


def foreseen(extension: Extension, discovery: Discovery) -> Discovery:
    """The cluster as it will be once the extension's dependencies are installed. What it serves already stands."""
    if not (coming := coming_kinds(extension)):
        return discovery
    kinds = discovery.kinds()
    served = [
        ServedKind(version, resource)
        for group, version, kind in discovery.served
        if (resource := kinds.find(group, kind))
    ]
    present = {each.resource[:2]: each.resource for each in served}
    added = (each._replace(resource=present.get(each.resource[:2], each.resource)) for each in coming)
    return Discovery(discovery.version, [*served, *added])


def kinds_digest(extension: Extension) -> str:
    return digest(kinds) if (kinds := coming_kinds(extension)) else ""


def foresees_other_kinds(extension: Extension) -> bool:
    """Whether a revision that has yet to begin was rendered before its dependencies had the kinds that they have."""
    if not (extension.depends_on or extension.planned_kinds) or not (proposal := extension.proposed_revision):
        return False
    if proposal.rollback_of or proposal.fallback_id or extension.has_begun(proposal):
        return False
    is_known = all(each.revision for each in prerequisites_of(extension))
    return is_known and kinds_digest(extension) != extension.planned_kinds


def cycle_through(start: str, edges: Mapping[str, Sequence[str]]) -> list[str]:
    """The names on the shortest way from `start` back to itself. Empty where there is none."""
    ways, seen = [[start]], set()
    for way in ways:
        for name in edges.get(way[-1], ()):
            if name == start:
                return [*way, start]
            if name not in seen:
                seen.add(name)
                ways.append([*way, name])
    return []


@lru_cache(maxsize=1024)
def _kinds_of(revision_id: int, content: str) -> tuple[ServedKind, ...]:
    """Remembered, or every pass that waits would unpack megabytes of CRDs."""
    return tuple(_defined_in(Revision.objects.get(pk=revision_id, digest=content)))


def _defined_in(revision: Revision) -> Iterator[ServedKind]:
    for crd in own_crds(revision.manifests):
        spec = crd["spec"]
        if resource := Kinds(()).with_crds([crd]).find(spec["group"], spec["names"]["kind"]):
            yield from (ServedKind(each["name"], resource) for each in spec.get("versions", ()) if each.get("served"))
