"""Reads a chart repository's index, which can be hundreds of megabytes, with one entry in memory at a time."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import yaml

from extensions.archives import MIB
from extensions.errors import InputError
from extensions.manifests.yaml.builder import MAX_DEPTH, resolve

MAX_ENTRY_BYTES = 2 * MIB
MAX_ANCHORED_BYTES = 32 * MIB

_CHUNK_BYTES = 64 * 1024
_VALUE_OVERHEAD = 100  # roughly what a value costs in memory, so that empty ones count too
_WANTED = frozenset({"version", "appVersion", "description", "urls", "digest", "deprecated", "removed", "<<"})
_STARTS = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
# What JSON allows and libyaml refuses. Neither should cost every chart of a repository for one's description.
_CONTROL = re.compile("[\x7f-\x9f\ufffe\uffff]")
_SURROGATES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?)")
_LONGEST_ESCAPE = 12


class ChartVersion(NamedTuple):
    name: str
    version: str
    app_version: str = ""
    description: str = ""
    urls: tuple[str, ...] = ()  # as written, so perhaps relative to the repository
    digest: str = ""  # the archive's SHA-256, in hexadecimal
    deprecated: bool = False


def read_index(
    file: IO[bytes], source: str, chart: str = "", on_read: Callable[[], None] = lambda: None
) -> Iterator[ChartVersion]:
    """Each version of each chart, or of this one, in the file's order. The file is YAML or JSON.

    As under Helm, an entry that names no version is passed over. `on_read` can end the reading, by raising.
    """
    try:
        yield from _Index(_Feed(file, source, on_read), source).versions(chart)
    except yaml.MarkedYAMLError as error:
        place = f"{source}, line {error.problem_mark.line + 1}" if error.problem_mark else source
        raise InputError(f"{place}: not a chart repository's index: {error.problem}.") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{source}: not a chart repository's index: it is not text.") from None


class _Feed:
    """The text for libyaml, rationed, since that would gather a scalar of any size before it says a word."""

    def __init__(self, file: IO[bytes], source: str, on_read: Callable[[], None]) -> None:
        self._file, self._source, self._on_read = file, source, on_read
        self._head = file.read(_CHUNK_BYTES)
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(self._head))(errors="replace")
        self._is_json = self._head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
        self._taken = 0

    def renew(self) -> None:
        self._taken = 0

    def read(self, _size: int) -> str:
        text = self._next()
        if self._is_json:
            while "\\" in text[-_LONGEST_ESCAPE:] and (more := self._next()):
                text += more
            text = _SURROGATES.sub(_unescaped, text)
        return _CONTROL.sub("\ufffd", text)

    def _next(self) -> str:
        data, self._head = self._head or self._file.read(_CHUNK_BYTES), b""
        self._on_read()
        self._taken += len(data)
        if self._taken > MAX_ENTRY_BYTES:
            raise InputError(f"{self._source}: an entry is larger than {MAX_ENTRY_BYTES // MIB} MiB.")
        return self._decoder.decode(data, final=not data)


def _unescaped(found: re.Match[str]) -> str:
    return json.loads(f'"{found[1]}"').encode(errors="replace").decode() if found[1] else found[0]


class _Index:
    """Scalars stay text, so that the version 1.10 does not become 1.1."""

    def __init__(self, feed: _Feed, source: str) -> None:
        self._feed, self._source = feed, source
        self._next: Callable[[], Any] = yaml.CSafeLoader(self._feed).get_event  # type: ignore[arg-type]
        self._anchors: dict[str, Any] = {}
        self._anchored_bytes = 0

    def versions(self, chart: str) -> Iterator[ChartVersion]:
        self._next()
        is_index = False
        if isinstance(self._next(), yaml.DocumentStartEvent):
            for key, event in self._pairs(self._next()):
                is_index |= key in ("apiVersion", "entries")
                if key == "entries":
                    yield from self._charts(event, chart)
                else:
                    self._skip(event)
        if not is_index:
            raise InputError(f"{self._source}: not a chart repository's index: it has no entries.")

    def _charts(self, start: Any, chart: str) -> Iterator[ChartVersion]:
        for name, versions in self._pairs(start):
            self._feed.renew()
            for event in self._items(versions):
                self._feed.renew()
                if chart and name != chart:
                    self._skip(event)
                elif found := _chart_version(name, self._entry(event)):
                    yield found

    def _entry(self, start: Any) -> dict[str, Any]:
        if start.anchor:
            entry = self._value(start)
        else:
            entry = {}
            for key, event in self._pairs(start):
                if key in _WANTED:
                    entry[key] = self._value(event)
                else:
                    self._skip(event)
        if not isinstance(entry, dict):
            return {}
        return merged | entry if isinstance(merged := entry.get("<<"), dict) else entry

    def _pairs(self, start: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
        """Each key with the first event of its value, whose other events the caller must take."""
        if not isinstance(start, yaml.MappingStartEvent):
            self._skip(start)
            return
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            yield _text(self._value(event, depth)), self._next()

    def _items(self, start: Any) -> Iterator[Any]:
        if not isinstance(start, yaml.SequenceStartEvent):
            self._skip(start)
            return
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            yield event

    def _value(self, event: Any, depth: int = 0) -> Any:
        self._check_depth(depth)
        if isinstance(event, yaml.AliasEvent):
            return self._anchors.get(str(event.anchor))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.value not in ("~", "null") else ""
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._items(event)]
        else:
            value = {key: self._value(item, depth + 1) for key, item in self._pairs(event, depth + 1)}
        if event.anchor:
            self._anchors[event.anchor] = value
            self._charge(value)
        return value

    def _charge(self, value: Any, depth: int = 0) -> None:
        """What has an anchor stays in memory, since any later entry may refer to it."""
        self._anchored_bytes += _VALUE_OVERHEAD + (len(value) if isinstance(value, str) else 0)
        if self._anchored_bytes > MAX_ANCHORED_BYTES:
            raise InputError(f"{self._source}: its anchors hold more than {MAX_ANCHORED_BYTES // MIB} MiB.")
        self._check_depth(depth)
        parts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
        for part in parts:
            self._charge(part, depth + 1)

    def _skip(self, event: Any) -> None:
        depth = 0
        while True:
            if isinstance(event, _ENDS):
                depth -= 1
            elif event.anchor:
                self._value(event, depth)
            elif isinstance(event, _STARTS):
                self._check_depth(depth := depth + 1)
            if not depth:
                return
            event = self._next()

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"{self._source}: values are nested more than {MAX_DEPTH} levels deep.")


def _chart_version(name: str, entry: dict[str, Any]) -> ChartVersion | None:
    if not name or not (version := _text(entry.get("version"))) or _is_true(entry.get("removed")):
        return None
    urls = entry.get("urls")
    return ChartVersion(
        name,
        version,
        app_version=_text(entry.get("appVersion")),
        description=_text(entry.get("description")),
        urls=tuple(filter(None, map(_text, urls))) if isinstance(urls, list) else (),
        digest=_text(entry.get("digest")).lower().removeprefix("sha256:"),
        deprecated=_is_true(entry.get("deprecated")),
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _is_true(value: Any) -> bool:
    return resolve(_text(value)) is True
