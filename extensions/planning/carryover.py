"""What a chart's next revision takes over from the one on the cluster, whatever its templates now say."""

from collections.abc import Iterator
from dataclasses import replace

from extensions.bundles.model import Rendered
from extensions.bundles.secrecy import counterparts
from extensions.manifests.hooks import EVENTS, DeletePolicy
from extensions.manifests.masks import Mask, value_of
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Revision


def carried_over(rendered: Rendered, running: Revision) -> Rendered:
    objects = [*rendered.objects, *_left_by_hooks(rendered.objects, running)]
    masks = {(mask.position, tuple(mask.steps)): mask for mask in (*_still_secret(objects, running), *rendered.masks)}
    return replace(rendered, objects=objects, masks=tuple(masks[place] for place in sorted(masks, key=repr)))


def _left_by_hooks(objects: list[Manifest], running: Revision) -> Iterator[Manifest]:
    """Helm never prunes those, so a chart can make a key once, at its install, and count on it for good."""
    present = set(map(ObjectKey.of, objects))
    for hook in running.hooks:
        holds_data = hook.key[:2] in (("", "Secret"), ("", "ConfigMap"))
        stays = DeletePolicy.SUCCEEDED not in hook.delete_policies and not hook.runs_on("delete")
        if holds_data and stays and hook.key not in present:
            metadata = hook.manifest["metadata"]
            once = metadata["annotations"] | {EVENTS: "pre-install"}  # so that no upgrade makes it again
            yield hook.manifest | {"metadata": metadata | {"annotations": once}}


def _still_secret(objects: list[Manifest], running: Revision) -> Iterator[Mask]:
    """A value that a chart has generated, and now reads back from the cluster, no longer differs between renders."""
    positions = {id(manifest): position for position, manifest in enumerate(objects)}
    successors = counterparts(running.manifests, objects) if running.masks else []
    for position, steps, lines in running.masks:
        successor = successors[position]
        if successor and value_of(successor, steps) == value_of(running.manifests[position], steps):
            yield Mask(positions[id(successor)], steps, lines)
