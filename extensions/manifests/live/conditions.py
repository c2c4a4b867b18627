"""The conditions in a live object's status."""

from typing import Any

from extensions.manifests.objects import Manifest
from extensions.manifests.paths import value_at


def condition_of(live: Manifest, kind: str) -> dict[str, Any]:
    """A custom resource's status can have any shape."""
    conditions = value_at(live, ("status", "conditions"))
    listed = (
        (condition for condition in conditions if isinstance(condition, dict)) if isinstance(conditions, list) else ()
    )
    return next((condition for condition in listed if condition.get("type") == kind), {})
