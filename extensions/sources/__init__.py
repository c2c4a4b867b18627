"""Sources: from what an extension declares to an immutable bundle with a digest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from extensions.errors import InputError
from extensions.models import Bundle, Extension
from extensions.models.declaration import object_of
from extensions.sources.base import Choice, Source
from extensions.sources.catalog import CatalogSource
from extensions.sources.chart import ChartSource
from extensions.sources.git import GitSource
from extensions.sources.image import ImageSource
from extensions.sources.pulls import follow
from extensions.sources.upload import UploadSource

# In the order in which a form offers them.
SOURCES: dict[str, Source] = {
    source.key: source for source in (CatalogSource(), ChartSource(), GitSource(), ImageSource(), UploadSource())
}

_KEYS = sorted(SOURCES)
_ONE_OF = f"`{'`, `'.join(_KEYS[:-1])}` and `{_KEYS[-1]}`"
_WITH_MORE = " or ".join(f"`{key}`" for key in _KEYS if SOURCES[key].properties[1:])
SOURCE_SCHEMA = object_of(
    (each for key in _KEYS for each in SOURCES[key].properties),
    description=f"One of {_ONE_OF}. The other fields go with {_WITH_MORE}.",
)


def check_source(declared: Mapping[str, Any]) -> None:
    """What `SOURCE_SCHEMA` cannot tell."""
    if len(declared.keys() & SOURCES.keys()) != 1:
        raise InputError(f"Give exactly one of {_ONE_OF.replace('`', '')}.")
    source = source_of(declared)
    if stray := sorted(declared.keys() - source.names):
        owners = " or ".join(f"a {other.key}" for other in SOURCES.values() if stray[0] in other.names)
        raise InputError(f"{stray[0]} goes only with {owners}.")
    source.check(declared)


def source_of(declared: Mapping[str, Any]) -> Source:
    return next(source for key, source in SOURCES.items() if key in declared)


def choose_bundle(extension: Extension) -> Choice:
    """The bundle that the extension should have next, stored. A plan asks the source itself, and stores nothing."""
    choice = source_of(extension.source).choose(extension)
    if choice.follows:
        follow(choice.follows, extension)
    return replace(choice, bundle=Bundle.objects.keep(choice.bundle))
