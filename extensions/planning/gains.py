"""What one revision gains and loses against another, in words that quote none of its secrets."""

from collections.abc import Callable, Sequence

from extensions.bundles.helm import HELM
from extensions.errors import printable
from extensions.manifests.hooks import asks_to_be_kept
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Revision
from extensions.rbac.changes.gains import Gain, gains, lookup_gains, losses


def gains_of(before: Revision | None, after: Revision) -> list[Gain]:
    found = _discreetly(gains, before, after) + lookup_gains(
        before.reads if before else (), after.reads, after.manifests
    )
    if before and after.hooks:  # what becomes a hook no longer protects anything
        passing = {hook.key for hook in after.hooks} - set(map(ObjectKey.of, after.ordinary))
        ordinary = set(map(ObjectKey.of, before.ordinary))
        if gone := passing & ordinary:
            rest = [manifest for manifest in before.shown if ObjectKey.of(manifest) not in gone]
            found += [gain for gain in gains(before.shown, rest) if gain not in found]
    return found


def losses_of(before: Revision | None, after: Revision) -> list[Gain]:
    undone = lookup_gains(after.reads, before.reads, before.manifests) if before else []
    if before and before.format == HELM:  # what a chart drops and asks to keep stays in force
        present = set(map(ObjectKey.of, after.manifests))
        if kept := [each for each in before.shown if asks_to_be_kept(each) and ObjectKey.of(each) not in present]:
            return losses(before.shown, [*after.shown, *kept]) + undone
    return _discreetly(losses, before, after) + undone


def _discreetly(
    compare: Callable[[Sequence[Manifest], Sequence[Manifest]], list[Gain]], before: Revision | None, after: Revision
) -> list[Gain]:
    """The real objects decide which of them have changed in a way that counts, and the masked ones say how."""
    real = compare(before.manifests if before else [], after.manifests)
    if not real or not (after.masks or (before and before.masks)):
        return real
    subjects = {gain["subject"]: gain["type"] for gain in real}
    shown = [gain for gain in compare(before.shown if before else [], after.shown) if gain["subject"] in subjects]
    unexplained = sorted(subjects.keys() - {gain["subject"] for gain in shown})
    return shown + [
        {"type": subjects[subject], "subject": subject, "description": printable(f"{subject}: a hidden value changes")}
        for subject in unexplained
    ]
