"""What a revision needs of other extensions, and what they need of it. Nothing is installed unasked."""

from collections.abc import Iterable, Iterator
from typing import cast

from django.db.models import Q, QuerySet

from extensions.catalogs.dependencies import (
    NeedsApi,
    NeedsPackage,
    Provider,
    Requirement,
    best_provider,
    parse_requirement,
    sought,
)
from extensions.kube.discovery import Discovery
from extensions.models import CatalogPackage, Extension, Reason, Revision
from extensions.models.catalogs import api_name
from extensions.planning.discretion import known_to
from extensions.planning.findings import Finding
from extensions.planning.prerequisites import coming_revisions, declared_dependents

MOST_SUGGESTIONS = 5
LONGEST_REMARK = 300


def dependency_findings(extension: Extension, revision: Revision, discovery: Discovery) -> list[Finding]:
    return [*(_unmet(extension, revision, discovery) if revision.requirements else ()), *_needed(extension, revision)]


def dependents_of(extension: Extension) -> list[Extension]:
    """Those that name this extension, and those with a need that only it meets."""
    naming = (each for each in declared_dependents(extension) if not each.deleted_at)
    return list(dict.fromkeys([*naming, *(dependent for dependent, _, _ in _broken_by(extension, None))]))


def _needed(extension: Extension, revision: Revision) -> Iterator[Finding]:
    if not (broken := list(_broken_by(extension, revision))):
        return
    known, check = set(known_to(extension).values_list("pk", flat=True)), Reason.NEEDED_BY_OTHERS.value
    yield from dict.fromkeys(
        Finding(check, package, f"{package} needs {requirement}, which {revision.title} would no longer give it.")
        for dependent, package, requirement in broken
        if dependent.service_account_id in known
    )
    # Counted, so that a waiver does not cover one that comes later.
    if count := len({dependent for dependent, _, _ in broken if dependent.service_account_id not in known}):
        who = "An extension of another team needs" if count == 1 else f"{count} extensions of other teams need"
        advice = "An administrator sees which in the plan for an uninstall."
        yield Finding(check, "other teams", f"{who} what {revision.title} would no longer give. {advice}")


def _unmet(extension: Extension, revision: Revision, discovery: Discovery) -> Iterator[Finding]:
    installed = filter(None, (one.installed_revision for one in _on_cluster(extension)))
    # An API that an extension brought is judged with that extension, which may be leaving or be ruled out.
    brought = {api for one in installed for api in _provider(one).apis}
    providers = [_provider(revision), Provider("", "", discovery.served - brought), *_other_providers(extension)]
    providers += map(_provider, coming_revisions(extension))  # it does not begin until those are ready
    for stated in revision.requirements:
        requirement = parse_requirement(stated)
        verdicts = {requirement.verdict(provider) for provider in providers}
        if True in verdicts:
            continue
        advice = (
            "Leastwise cannot tell whether that is met: a person must check, and waive this."
            if None in verdicts
            else _suggestion(requirement, revision.catalog)
        )
        parts = [f"{revision.title} needs {requirement}.", _remark(stated["value"]), advice]
        yield Finding(Reason.DEPENDENCY_MISSING.value, str(requirement), " ".join(filter(None, parts)))


def _broken_by(extension: Extension, successor: Revision | None) -> Iterator[tuple[Extension, str, Requirement]]:
    """A CRD outlives its operator, so an API that stays served does not stand in for the extension here."""
    own = [_provider(one) for one in (extension.applied_revision, extension.installed_revision) if one]
    needy = _others(extension).filter(applied_revision__isnull=False).exclude(applied_revision__requirements=[])
    if not own or not needy:
        return
    remaining = [*_other_providers(extension), *([_provider(successor)] if successor else [])]
    for dependent in needy:
        running = cast(Revision, dependent.applied_revision)
        for requirement in map(parse_requirement, running.requirements):
            if _is_met(requirement, own) and not _is_met(requirement, [*remaining, _provider(running)]):
                yield dependent, running.package, requirement


def _is_met(requirement: Requirement, providers: Iterable[Provider]) -> bool:
    return any(map(requirement.verdict, providers))


def _on_cluster(extension: Extension) -> QuerySet[Extension]:
    return Extension.objects.filter(cluster=extension.cluster_id).select_related("installed_revision")


def _others(extension: Extension) -> QuerySet[Extension]:
    staying = _on_cluster(extension).filter(deleted_at=None).select_related("applied_revision")
    return staying.exclude(name=extension.name)


def _other_providers(extension: Extension) -> list[Provider]:
    return [_provider(other.installed_revision) for other in _others(extension) if other.installed_revision]


def _provider(revision: Revision) -> Provider:
    return Provider(revision.package, revision.version, frozenset(map(tuple, revision.provided_apis)))


def _remark(value: object) -> str:
    said = value.get("failureMessage") if isinstance(value, dict) else None
    return f'Its authors say: "{" ".join(str(said).split())[:LONGEST_REMARK]}"' if said else ""


def _suggestion(requirement: Requirement, own_catalog: str) -> str:
    ranked = []
    for offer in offers_for(requirement):
        if found := best_provider(offer.package, requirement):
            (channel, entry), catalog = found, offer.catalog
            off_default = channel.name != offer.package.default_channel
            rank = (catalog.name != own_catalog, -catalog.priority, catalog.name, off_default, offer.name)
            ranked.append((rank, f"{offer.name} {entry.version} (catalog {catalog}, channel {channel.name})"))
    names = ", ".join(name for _, name in sorted(ranked)[:MOST_SUGGESTIONS])
    return f"Install one of these first: {names}." if names else "No catalog has a package that would meet it."


def offers_for(requirement: Requirement) -> QuerySet[CatalogPackage]:
    """Only packages that the requirement points at, so that no whole catalog is read."""
    wanted = Q(pk__in=[])
    for leaf in sought(requirement):
        if isinstance(leaf, NeedsPackage):
            wanted |= Q(name=leaf.name)
        elif isinstance(leaf, NeedsApi):
            wanted |= Q(provided_apis__contains=[api_name(leaf.api)])
    return CatalogPackage.objects.current().filter(wanted).select_related("catalog")
