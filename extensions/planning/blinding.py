"""Planning for someone who may only read, and so must learn no secret, not even whether a guess at one is right.

A chart can print whatever it is given, so it is given none. All of this changes rows only in memory.
"""

from dataclasses import replace
from typing import Any

from extensions.bundles.secrecy import with_stand_ins
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError
from extensions.kube.installer import InstallerClient
from extensions.manifests.contents import masked
from extensions.manifests.masks import with_plain_masks
from extensions.manifests.objects import Manifest
from extensions.models import Extension, Revision
from extensions.planning.drafts import Draft

PATCH_SYNTAX = ("target", "op", "path", "from")


class BlindInstaller(InstallerClient):
    """It answers no lookup."""

    def get(self, locator: Locator) -> Any:
        raise ForbiddenError("A read-only token reads nothing as the installer.")

    every = get


def blind(extension: Extension) -> None:
    extension.secret_values = with_stand_ins(extension.secret_values)
    extension.secret_config = with_stand_ins(extension.secret_config, but=PATCH_SYNTAX)
    for name in ("proposed_revision", "target_revision", "applied_revision", "installed_revision", "pinned_revision"):
        if revision := getattr(extension, name):
            revision.hold(_masked(revision))


def blinded(draft: Draft) -> Draft:
    return replace(draft, manifests=_masked(draft.revision))


def _masked(revision: Revision) -> list[Manifest]:
    manifests, revision.masks = with_plain_masks(revision.manifests, revision.masks), []
    return list(map(masked, manifests))
