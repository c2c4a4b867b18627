"""The packages that would meet what a revision lacks."""

from typing import NamedTuple

from extensions.catalogs.dependencies import Requirement, best_provider, parse_requirement
from extensions.models import Reason, Revision
from extensions.planning.dependencies import MOST_SUGGESTIONS, offers_for


class Provider(NamedTuple):
    catalog: str
    package: str
    version: str


def providers_for(revision: Revision) -> dict[str, list[Provider]]:
    """By the subject of each finding of a missing dependency."""
    unmet = {finding["subject"] for finding in revision.findings if finding["check"] == Reason.DEPENDENCY_MISSING}
    requirements = map(parse_requirement, revision.requirements)
    return {str(needed): _providers(needed, revision.catalog) for needed in requirements if str(needed) in unmet}


def _providers(requirement: Requirement, own_catalog: str) -> list[Provider]:
    providers = [
        Provider(offer.catalog.name, offer.name, found[1].version)
        for offer in offers_for(requirement).order_by("-catalog__priority", "catalog__name", "name")
        if (found := best_provider(offer.package, requirement))
    ]
    return sorted(providers, key=lambda provider: provider.catalog != own_catalog)[:MOST_SUGGESTIONS]
