"""From a bundle and the choices made for it to the objects that install it."""

from collections.abc import Callable, Iterator

from extensions.bundles.claims import retain_claims
from extensions.bundles.common_metadata import add_common_metadata
from extensions.bundles.config import check_config
from extensions.bundles.deployment_config import apply_deployment_config
from extensions.bundles.generators import GENERATORS
from extensions.bundles.images import add_pull_secrets, rewrite_images
from extensions.bundles.model import Bundle, Rendered, RenderOptions
from extensions.bundles.modes import choose_scope
from extensions.bundles.omissions import omit_kinds
from extensions.bundles.patches import apply_patches
from extensions.bundles.repairs import repaired
from extensions.bundles.results import check_results
from extensions.bundles.validators import ADVISORIES, VALIDATORS
from extensions.errors import InputError
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.names import check_label
from extensions.manifests.phases import in_apply_order

__all__ = ["RenderOptions", "Rendered", "render"]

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


def render(bundle: Bundle, options: RenderOptions) -> Rendered:
    """The same input always gives the same objects, which share nothing with it. All problems are raised together."""
    problems = [*_problems_in_options(bundle, options), *(found for check in VALIDATORS for found in check(bundle))]
    if problems:
        raise InputError(*problems)
    scope = choose_scope(bundle, options)
    unique = {ObjectKey.of(item): item for generate in GENERATORS for item in generate(bundle, options, scope)}
    warnings = [*bundle.warnings, *(found for advise in ADVISORIES for found in advise(bundle, options))]
    objects = [repaired(item, warnings) for item in unique.values()]
    for process in PROCESSORS:
        objects = process(objects, options, warnings)
    return Rendered(in_apply_order(objects), warnings, scope.mode, scope.watched)


def _problems_in_options(bundle: Bundle, options: RenderOptions) -> Iterator[str]:
    yield from _problems(check_label, options.name, "The extension name")
    yield from _problems(check_label, options.namespace, "The namespace")
    for namespace in options.watch_namespaces:
        yield from _problems(check_label, namespace, "The watch namespace")
    yield from _problems(choose_scope, bundle, options)
    yield from _problems(check_config, options.config)


def _problems(check: Callable[..., object], *arguments: object) -> tuple[str, ...]:
    try:
        check(*arguments)
    except InputError as error:
        return error.problems
    return ()
