"""Revisions that make the same change in several places."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from extensions.models import Decision, Extension, Revision

SAME_CHANGE = (
    "applied_revision__version",
    "proposed_revision__package",
    "proposed_revision__version",
    "proposed_revision__bundle_digest",
    "proposed_revision__permissions_added",
)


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
