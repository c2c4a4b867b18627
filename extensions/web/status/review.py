"""What a revision's review shows beside it: its risks, the same change elsewhere, and what would meet its needs."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db.models import QuerySet

from extensions.bundles.helm import HELM
from extensions.catalogs.dependencies import Requirement, best_provider, parse_requirement
from extensions.manifests.hooks import hooks_in
from extensions.models import Decision, Extension, Reason, Revision
from extensions.planning.dependencies import MOST_SUGGESTIONS, offers_for
from extensions.planning.drafts import declared_revision, mode_risks
from extensions.planning.grants import revision_installer_risks
from extensions.rbac.risks import Risk, operator_risks

KEPT_SECONDS = 300  # a live page asks every two seconds, and each mode takes a rendering

SAME_CHANGE = (
    "applied_revision__version",
    "proposed_revision__package",
    "proposed_revision__version",
    "proposed_revision__bundle_digest",
    "proposed_revision__permissions_added",
)


def risks_of(extension: Extension, revision: Revision) -> Any:
    key = f"risks:{revision.pk}:{revision.digest}:{extension.generation}:{extension.planned_generation}"
    return cache.get_or_set(key, lambda: _assess(extension, revision), KEPT_SECONDS)


def _assess(extension: Extension, revision: Revision) -> dict[str, list[dict[str, Any]]]:
    modes = _in_other_modes(extension, revision)
    return {
        "operator": [risk.as_json() | _relief(risk, modes) for risk in operator_risks(revision.shown)],
        "installer": [risk.as_json() for risk in revision_installer_risks(extension, revision)],
    }


def _in_other_modes(extension: Extension, revision: Revision) -> dict[str, list[Risk]]:
    risks = mode_risks(extension, revision) if revision == declared_revision(extension) else {}
    return {mode: found for mode, found in risks.items() if mode != revision.install_mode}


def _relief(risk: Risk, modes: dict[str, list[Risk]]) -> dict[str, list[str]]:
    ranks = {mode: [other.severity.rank for other in risks if other.code == risk.code] for mode, risks in modes.items()}
    return {
        "removed_by": [mode for mode, left in ranks.items() if not left],
        "lessened_by": [mode for mode, left in ranks.items() if left and max(left) < risk.severity.rank],
    }


def hooks_of(revision: Revision) -> Any:
    def described() -> list[dict[str, Any]]:
        hooks = hooks_in(revision.shown)
        return [hook.key._asdict() | {"events": list(hook.events), "weight": hook.weight} for hook in hooks]

    key = f"hooks:{revision.pk}:{revision.digest}"
    return cache.get_or_set(key, described, KEPT_SECONDS) if revision.format == HELM else []


def proposals(user: User) -> QuerySet[Extension]:
    return Extension.objects.visible_to(user).filter(proposed_revision__decision=Decision.PENDING, deleted_at=None)


def proposing_the_same(user: User, revision: Revision) -> QuerySet[Extension]:
    running = revision.extension.applied_revision
    change = (
        running.version if running else None,
        revision.package,
        revision.version,
        revision.bundle_digest,
        revision.permissions_added,
    )
    return proposals(user).filter(**dict(zip(SAME_CHANGE, change, strict=True)))


class Suggestion(NamedTuple):
    catalog: str
    package: str
    version: str


def providers_for(revision: Revision) -> dict[str, list[Suggestion]]:
    """By the subject of each finding of a missing dependency."""
    unmet = {finding["subject"] for finding in revision.findings if finding["check"] == Reason.DEPENDENCY_MISSING}
    requirements = map(parse_requirement, revision.requirements)
    return {str(needed): _providers(needed, revision.catalog) for needed in requirements if str(needed) in unmet}


def _providers(requirement: Requirement, own_catalog: str) -> list[Suggestion]:
    providers = [
        Suggestion(offer.catalog.name, offer.name, found[1].version)
        for offer in offers_for(requirement).order_by("-catalog__priority", "catalog__name", "name")
        if (found := best_provider(offer.package, requirement))
    ]
    return sorted(providers, key=lambda provider: provider.catalog != own_catalog)[:MOST_SUGGESTIONS]
