"""What a page shows of an extension's grant."""

import json
from typing import Any

from django.core.cache import cache

from extensions.manifests.values import digest
from extensions.models import Extension
from extensions.planning.grants import apply_command, grant_for, grant_summary, paste_command
from extensions.planning.locks import has_a_lock
from extensions.web.status.review import KEPT_SECONDS

LONGEST_PASTE = 100_000  # characters. A lock's grant holds CRDs, which can take megabytes.


def offered_grant(extension: Extension) -> Any:
    """Its `command`, and for a lock what it allows. That takes a while, and a live page asks every two seconds."""
    if not has_a_lock(extension):
        return _offered(extension)
    revisions = extension.target_revision_id, extension.applied_revision_id, extension.installed_revision_id
    state = extension.generation, extension.inventory_version, extension.reason, extension.cluster.identity
    key = f"grant:{extension.pk}:{digest([revisions, state, extension.lock_report])}"
    return cache.get_or_set(key, lambda: _offered(extension), KEPT_SECONDS)


def _offered(extension: Extension) -> dict[str, Any]:
    if not (grant := grant_for(extension)):
        return {}
    needs_file = extension.locked and len(json.dumps(grant)) > LONGEST_PASTE
    command = (
        apply_command(extension, f"{extension.name}-grant.yaml") if needs_file else paste_command(extension, grant)
    )
    return {"command": command, "needs_file": needs_file, "allowed": grant_summary(extension)}
