"""Checks what processing has made of the objects, so that a slip in a config fails before anything is applied."""

import re
from collections.abc import Iterator

from extensions.bundles.documents import holds_nul
from extensions.bundles.model import RenderOptions
from extensions.bundles.repairs import repaired, unknown_fields
from extensions.errors import InputError
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.names import is_subdomain

LABEL_PART = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")


def check_results(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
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


def _bad_keys(options: RenderOptions) -> Iterator[str]:
    for setting in ("commonLabels", "commonAnnotations"):
        for key, value in options.config.get(setting, {}).items():
            prefix, slash, name = key.rpartition("/")
            if not LABEL_PART.fullmatch(name) or (slash and not is_subdomain(prefix)):
                yield f"config.{setting}: {key!r} is not a valid key."
            elif setting == "commonLabels" and value and not LABEL_PART.fullmatch(value):
                yield f"config.{setting}.{key}: a label's value is at most 63 letters, digits, '-', '_' and '.'."
