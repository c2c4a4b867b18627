"""A chart's values: read from a file, merged as Helm merges them, and checked for keys that the chart lacks."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from extensions.bundles.helm.chart import DEFAULTS, METADATA, SCHEMA, Chart, read_metadata
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents

Values = dict[str, Any]

_HELMS_OWN = ("global", "tags")
_COMPUTED = "USER-SUPPLIED VALUES"  # the line that `helm get values` begins with


def read_values(data: bytes | str, source: str) -> Values:
    """Several documents in one file are merged, the later over the earlier."""
    values: Values = {}
    for document in read_documents(data, source):
        if not isinstance(document, dict):
            raise InputError(f"{source}: values are keys and their values, such as `replicaCount: 2`.")
        values = merged(values, {key: value for key, value in document.items() if key != _COMPUTED})
    return values


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Values:
    """Unlike in a merge patch a null stays, since it is what removes one of the chart's defaults."""
    both = {key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict)}
    return {**base, **{key: merged(base[key], value) if key in both else value for key, value in over.items()}}


def assigned_keys(assignment: str) -> Values:
    """The keys that `--set a.b=1,c[0]=2` names, as far as the first list. Helm itself reads the values."""
    keys: Values = {}
    for path in re.findall(r"(?:^|(?<!\\),)((?:\\.|[^\\,=\[{}])+)[=\[]", assignment):
        nested: Any = ""
        for key in reversed(re.split(r"(?<!\\)\.", path)):
            nested = {key.replace("\\", ""): nested}
        keys = merged(keys, nested)
    return keys


def unknown_keys(chart: Chart, values: Mapping[str, Any]) -> Iterator[str]:
    """Warnings that give a path and never a value."""
    for path, nearest in _Vocabulary(chart, "").unknown(values):
        yield f"values: the chart has no key {'.'.join(path)}." + (f" Did you mean {nearest}?" if nearest else "")


@dataclass(frozen=True)
class _Vocabulary:
    """The keys that one chart knows: from its defaults, its schema, and what its templates mention."""

    chart: Chart
    folder: str

    def unknown(self, values: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
        defaults = self._defaults()
        for key, folder in (subcharts := self._subcharts()).items():
            if isinstance(given := values.get(key), dict):
                inside = _Vocabulary(self.chart, folder).unknown(given)
                yield from (((key, *path), near) for path, near in inside if not self._knows((key, *path), defaults))
        own = {key: value for key, value in values.items() if key not in (*subcharts, *_HELMS_OWN)}
        yield from self._unknown(own, dict.fromkeys(subcharts) | defaults, ())

    def _unknown(
        self, values: Mapping[str, Any], defaults: Values, above: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], str]]:
        from difflib import get_close_matches  # slow to import, and only a slip needs it

        for key, value in values.items():
            path = (*above, key)
            if isinstance(value, dict) and isinstance(inner := defaults.get(key), dict) and inner:
                yield from self._unknown(value, inner, path)
            elif key not in defaults and not self._is_mentioned(path):
                nearest = get_close_matches(key, defaults, n=1, cutoff=0.8)
                if nearest or not self._is_taken_whole(above):
                    yield path, "".join(nearest)

    def _knows(self, path: tuple[str, ...], defaults: Any) -> bool:
        """For a subchart's key, which its parent may set, read or make a condition."""
        for key in path:
            defaults = defaults.get(key, ...) if isinstance(defaults, dict) else ...
        return defaults is not ... or self._is_mentioned(path)

    def _is_mentioned(self, path: tuple[str, ...]) -> bool:
        """A key at the top must be named as such. Further down, a template may be inside a `with`."""
        key = re.escape(path[-1])
        in_templates = rf"\.{key}\b" if path[1:] else rf"Values\)?\.{key}\b"
        commented_out = rf"^[ #]*#[ #]*{key}:" if path[1:] else rf"^# ?{key}:"
        mention = re.search(f'{in_templates}|"{key}"(?!:)|{commented_out}', self._texts, re.MULTILINE)
        return bool(mention) or self._is_in_schema(path)

    def _is_taken_whole(self, path: tuple[str, ...]) -> bool:
        """Whether a template prints, walks or passes on this mapping, or one that holds it."""
        wholes = (re.escape(".".join(path[:end])) for end in range(1, len(path) + 1))
        named = [rf"(?<!if )\.Values\.{whole}(?![\w.])" for whole in wholes]
        patterns = [*named, *(rf"toYaml \S*\.{re.escape(key)}(?![\w.])" for key in path)]
        return any(re.search(pattern, self._texts) for pattern in patterns)

    def _is_in_schema(self, path: tuple[str, ...]) -> bool:
        schema = self._schema
        for key in path:
            properties = schema.get("properties") if isinstance(schema, dict) else None
            schema = properties.get(key) if isinstance(properties, dict) else None
        return schema is not None

    @cached_property
    def _schema(self) -> Any:
        return json.loads(self.chart.text(self.folder + SCHEMA).strip() or "{}")

    @cached_property
    def _texts(self) -> str:
        declared = (self.chart.text(self.folder + name) for name in (DEFAULTS, METADATA, "requirements.yaml"))
        return "\n".join([self.chart.templates(self.folder), *declared])

    def _defaults(self) -> Values:
        return read_values(self.chart.files.get(self.folder + DEFAULTS, b""), self.folder + DEFAULTS)

    def _subcharts(self) -> dict[str, str]:
        """The folder of each, by the key of its values."""
        files, inside = self.chart.files, re.compile(re.escape(self.folder) + rf"charts/[^/]+/(?={METADATA}$)")
        folders = {read_metadata(files, at[0])["name"]: at[0] for at in map(inside.match, files) if at}
        listed = read_metadata(files, self.folder).get("dependencies") or ()
        aliased = (each for each in listed if each.get("alias") and each.get("name") in folders)
        return folders | {each["alias"]: folders[each["name"]] for each in aliased}
