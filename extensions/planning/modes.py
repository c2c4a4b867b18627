"""What a registered extension's operator could do in each install mode."""

from extensions.bundles.review import risks_by_mode
from extensions.models import Extension, Revision
from extensions.planning.drafts import render_options
from extensions.rbac.risks import Risk


def declared_revision(extension: Extension) -> Revision | None:
    """The one that the declaration gives now. The settings behind an older one are not kept."""
    is_current = extension.planned_generation == extension.generation and not extension.pinned_revision_id
    return extension.proposed_revision if is_current else None


def mode_risks(extension: Extension, revision: Revision) -> dict[str, list[Risk]]:
    if not extension.bundle or not revision.install_mode:
        return {}
    return risks_by_mode(extension.bundle.load(), render_options(extension, revision.kinds))
