"""What is done to the objects of every format, in order, once its renderer has made them."""

import re
from collections.abc import Callable, Iterable, Iterator

from extensions.bundles.documents import holds_nul
from extensions.bundles.model import RenderOptions
from extensions.bundles.postrender.patches import apply_patches
from extensions.bundles.postrender.repairs import repaired, unknown_fields
from extensions.bundles.postrender.transformers import (
    add_common_metadata,
    add_pull_secrets,
    apply_deployment_config,
    omit_kinds,
    rewrite_images,
)
from extensions.errors import InputError
from extensions.manifests.hooks import events_of
from extensions.manifests.objects import Manifest, ObjectKey, is_subdomain
from extensions.manifests.paths import value_at
from extensions.manifests.phases import in_apply_order

LABEL_PART = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")

POLICY = ("spec", "persistentVolumeClaimRetentionPolicy")


def post_render(
    generated: Iterable[Manifest], options: RenderOptions, warnings: list[str], *, runs_hooks: bool = False
) -> list[Manifest]:
    """A hook may share its key with an ordinary object, or with a hook for other events."""
    unique = {(ObjectKey.of(item), events_of(item) if runs_hooks else None): item for item in generated}
    objects = [repaired(item, warnings) for item in unique.values()]
    for process in PROCESSORS:
        objects = process(objects, options, warnings)
    return in_apply_order(objects)


def check_results(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """So that a slip in a config fails before anything is applied."""
    if not options.config:
        return objects
    problems = [
        f"config: {ObjectKey.of(item)} has no field {path}." for item in objects for path in unknown_fields(item)
    ]
    problems += _bad_keys(options)
    if holds_nul(dict(options.config)):
        problems.append("config: a value holds a NUL character.")
    if problems:
        raise InputError(*problems)
    return [repaired(item, warnings) for item in objects]


def retain_claims(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """Keeps Kubernetes from deleting a StatefulSet's volume claims when the set is pruned or uninstalled."""
    for item in objects:
        key = ObjectKey.of(item)
        if key[:2] == ("apps", "StatefulSet") and value_at(item, (*POLICY, "whenDeleted")) == "Delete":
            value_at(item, POLICY)["whenDeleted"] = "Retain"
            warnings.append(f"{key}: whenDeleted is set to Retain, since volume claims outlive an extension.")
    return objects


# Each may change the objects in place, and add to the warnings. Mirrors come last, so that they cover patched images.
Processor = Callable[[list[Manifest], RenderOptions, list[str]], list[Manifest]]
PROCESSORS: list[Processor] = [
    apply_deployment_config,
    add_common_metadata,
    add_pull_secrets,
    apply_patches,
    rewrite_images,
    omit_kinds,
    check_results,
    retain_claims,
]


def _bad_keys(options: RenderOptions) -> Iterator[str]:
    for setting in ("commonLabels", "commonAnnotations"):
        for key, value in options.config.get(setting, {}).items():
            prefix, slash, name = key.rpartition("/")
            if not LABEL_PART.fullmatch(name) or (slash and not is_subdomain(prefix)):
                yield f"config.{setting}: {key!r} is not a valid key."
            elif setting == "commonLabels" and value and not LABEL_PART.fullmatch(value):
                yield f"config.{setting}.{key}: a label's value is at most 63 letters, digits, '-', '_' and '.'."
