"""The way in: from files to a bundle, and from a bundle and its settings to the objects that install it."""

from collections.abc import Callable, Iterator
from typing import Any

from extensions.bundles.config import check_config
from extensions.bundles.files import Files
from extensions.bundles.model import LoadedBundle, Rendered, Renderer, RenderOptions
from extensions.bundles.plain import PlainRenderer
from extensions.bundles.postrender.pipeline import post_render
from extensions.bundles.registry_v1.renderer import RegistryV1Renderer
from extensions.errors import InputError
from extensions.manifests.objects import check_label

__all__ = ["RENDERERS", "RenderOptions", "Rendered", "format_of", "load_bundle", "render"]

# The first that recognizes a bundle's files gets them. Plain takes whatever is left.
RENDERERS: dict[str, Renderer[Any]] = {
    RegistryV1Renderer.format: RegistryV1Renderer(),
    PlainRenderer.format: PlainRenderer(),
}


def format_of(files: Files) -> str:
    return next(name for name, renderer in RENDERERS.items() if renderer.recognizes(files))


def load_bundle(files: Files, stored_as: str = "") -> LoadedBundle:
    """The bundle in these files. The problems of all its manifests are raised together.

    One that is stored keeps its format, whatever a later release would make of the same files.
    """
    renderer: Renderer[LoadedBundle] = RENDERERS[stored_as or format_of(files)]
    return renderer.load(files)


def render(bundle: LoadedBundle, options: RenderOptions) -> Rendered:
    """The same input always gives the same objects, which share nothing with it. All problems are raised together."""
    renderer = RENDERERS[bundle.format]
    if problems := [*_problems_in_options(renderer, bundle, options), *renderer.validate(bundle)]:
        raise InputError(*problems)
    warnings = list(bundle.warnings)
    objects = post_render(renderer.generate(bundle, options, warnings), options, warnings)
    return Rendered(objects, warnings, *renderer.watch_scope(bundle, options))


def _problems_in_options(renderer: Renderer[Any], bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    yield from _problems(check_label, options.name, "The extension name")
    yield from _problems(check_label, options.namespace, "The namespace")
    for namespace in options.watch_namespaces:
        yield from _problems(check_label, namespace, "The watch namespace")
    yield from _problems(renderer.watch_scope, bundle, options)
    yield from _problems(check_config, options.config)


def _problems(check: Callable[..., object], *arguments: object) -> tuple[str, ...]:
    try:
        check(*arguments)
    except InputError as error:
        return error.problems
    return ()
