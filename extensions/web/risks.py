"""A revision's risks as its review shows them, with the install modes that would remove each."""

from typing import Any

from django.core.cache import cache

from extensions.models import Extension, Revision
from extensions.planning.drafts import declared_revision, mode_risks
from extensions.planning.grants import revision_needs
from extensions.rbac.risks import Risk, installer_risks, operator_risks

KEPT_SECONDS = 300  # a live page asks every two seconds, and each mode takes a rendering


def risks_of(extension: Extension, revision: Revision) -> Any:
    key = f"risks:{revision.pk}:{revision.digest}:{extension.generation}:{extension.planned_generation}"
    return cache.get_or_set(key, lambda: _assess(extension, revision), KEPT_SECONDS)


def _assess(extension: Extension, revision: Revision) -> dict[str, list[dict[str, Any]]]:
    modes = _in_other_modes(extension, revision)
    return {
        "operator": [risk.as_json() | _relief(risk, modes) for risk in operator_risks(revision.manifests)],
        "installer": [risk.as_json() for risk in installer_risks(revision_needs(extension, revision, ()))],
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
