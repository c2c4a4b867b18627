"""A revision's risks as its review shows them, with the install modes that would remove each."""

from typing import Any

from django.core.cache import cache

from extensions.bundles.files import read_archive
from extensions.bundles.load import load_bundle
from extensions.bundles.model import RenderOptions
from extensions.models import Extension, Revision
from extensions.planning.grants import revision_needs
from extensions.rbac.risks import Risk, installer_risks, operator_risks, risks_by_mode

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
    """Only for what the declaration gives now: the settings behind an older revision are not kept."""
    is_declared = revision.pk == extension.proposed_revision_id and extension.planned_generation == extension.generation
    if not is_declared or not extension.bundle or extension.pinned_revision_id or not revision.install_mode:
        return {}
    bundle = load_bundle(read_archive(bytes(extension.bundle.archive.data), str(extension.bundle)))
    options = RenderOptions(
        name=extension.name,
        namespace=extension.namespace,
        watch_namespaces=tuple(extension.watch_namespaces),
        config=extension.config,
        kinds=revision.kinds,
    )
    return {mode: risks for mode, risks in risks_by_mode(bundle, options).items() if mode != revision.install_mode}


def _relief(risk: Risk, modes: dict[str, list[Risk]]) -> dict[str, list[str]]:
    ranks = {mode: [other.severity.rank for other in risks if other.code == risk.code] for mode, risks in modes.items()}
    return {
        "removed_by": [mode for mode, left in ranks.items() if not left],
        "lessened_by": [mode for mode, left in ranks.items() if left and max(left) < risk.severity.rank],
    }
