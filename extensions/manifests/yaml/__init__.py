"""Reads YAML and JSON as Kubernetes does, and writes YAML that every reader agrees on."""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from extensions.errors import InputError
from extensions.manifests.yaml.builder import MAX_DEPTH, MAX_VALUES, Budget, Builder, Unquoted, simplest
from extensions.manifests.yaml.writing import Writer

MAX_STREAMED_DOCUMENT = 64 * 2**20  # characters

_CHUNK = 2**18
_GAP = re.compile(r"(?:[\ufeff\r\n]|[ \t]+(?=[{\r\n]))*+")
_NEXT_YAML = re.compile(r"\n(?=\ufeff?---\s)")
_NEXT_JSON_OR_YAML = re.compile(r"\n(?=\{|\ufeff?---\s)")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Joining files leaves a byte-order mark at the start of each, where it would become part of a key.
_LEADING_MARK = re.compile(r"\ufeff(?:(?<=\A.)|(?<=^---\n.)|(?<=^---\r\n.)|(?<=^.)(?=---))", re.MULTILINE)
_JSON_START = re.compile(r"\s*\{")
_JSON_SPACE = re.compile(r"[ \t\r\n]*")

# The usual causes of a syntax error, which the parser's own words leave to guesswork.
_CAUSES = [
    (re.compile(r"^\s*```"), "Remove the Markdown code fence."),
    (re.compile(r"^ *\t"), "Indent with spaces, not tabs."),
    (re.compile(r"^(<{7}|={7}|>{7})"), "Resolve the merge conflict."),
    (re.compile(r"^\s*(//|/\*)"), "JSON has no comments, and YAML's start with '#'."),
    (re.compile(r"(^|:|^ *-) *[\xa0\u2000-\u200b\u202f\u3000]"), "Replace the no-break or other special space."),
    (re.compile(r"^\s*\{\{"), "Fill in the template first."),
]


def read_documents(
    data: bytes | str, source: str, budget: Budget | None = None, *, verbatim: bool = False
) -> list[Any]:
    """Every document that is not empty. `source` names the input in messages, which never quote a value.

    With `verbatim`, a scalar without quotes comes as `Unquoted` text, and a repeated key is refused.
    """
    text = decode(data, source)
    budget = budget or Budget()
    # JSON's parser cannot be stopped midway, so it gets only a text whose punctuation shows that it fits.
    if _JSON_START.match(text) and budget.has_room_for(values := sum(map(text.count, "{[,:"))):
        try:
            documents = list(_json_documents(text, verbatim))
        except (ValueError, RecursionError):
            pass  # It may be YAML in flow style. If not, the YAML reader says what is wrong and where.
        else:
            budget.values += values
            return documents
    return [document for document in _yaml_documents(text, source, budget, verbatim) if document is not None]


def stream_documents(file: io.BufferedReader, source: str) -> Iterator[tuple[int, Any]]:
    """Each document after the line that it starts on, with one in memory at a time and the limits applied to each.

    A document that cannot be read comes as an InputError in its place, so that the later ones are not lost.
    """
    encoding = json.detect_encoding(file.peek(4))
    with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
        try:
            yield from _Stream(text, source).documents()
        except UnicodeError:
            raise InputError(f"{source}: not valid {encoding.upper()}. Save the file as UTF-8.") from None


def write_documents(documents: Iterable[Any]) -> str:
    """One YAML stream, with keys in their given order."""
    return Writer().written(documents)


def decode(data: bytes | str, source: str) -> str:
    if isinstance(data, str):  # it may hold bytes that were not UTF-8, as lone surrogates
        data = data.encode("utf-8-sig", "surrogatepass")
    encoding = json.detect_encoding(data)  # YAML's rule is the same
    try:
        return _LEADING_MARK.sub("", data.decode(encoding))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        name = encoding.upper().removesuffix("-SIG")
        raise InputError(f"{source}, line {line}: not valid {name}. Save the file as UTF-8.") from None


def _yaml_documents(text: str, source: str, budget: Budget, verbatim: bool) -> list[Any]:
    try:
        # Kubernetes ends every line, which shows in a block scalar on the last one.
        return list(
            Builder(text if text.endswith("\n") else f"{text}\n", source, budget, verbatim=verbatim).documents()
        )
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(error, text, source)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{source}, line {line}: {error.reason}. Is this a text file, saved as UTF-8?") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: not valid YAML: a tag is not valid UTF-8.") from None


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    # libyaml's wording is fixed text, so none of the input can appear in it.
    place = f"{source}, line {error.problem_mark.line + 1}" if error.problem_mark else source
    context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
    advice = hint(text, *(mark.line for mark in (error.problem_mark, error.context_mark) if mark))
    return f"{place}: not valid YAML: {error.problem}{context}.{advice}"


def hint(text: str, *line_indexes: int) -> str:
    """Advice about one of these lines or the one before it, where the parser often has yet to notice. Or nothing."""
    lines = text.split("\n", max(line_indexes, default=0) + 1)
    for index in line_indexes:
        for number in (index, index - 1):
            for pattern, advice in _CAUSES if 0 <= number < len(lines) else ():
                if pattern.search(lines[number][:200]):
                    return f" Line {number + 1}: {advice}"
    return ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return mapping


def _json_documents(text: str, verbatim: bool) -> Iterator[Any]:
    """JSON needs its own parser: libyaml refuses escaped surrogate pairs and several values in a row."""
    decoder = json.JSONDecoder()
    if verbatim:
        decoder = json.JSONDecoder(parse_float=Unquoted, parse_int=Unquoted, object_pairs_hook=_without_repeats)
    position = 0
    while (space := _JSON_SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        if document is not None:
            yield _from_json(document, 0)


def _from_json(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {_from_json(key, depth): _from_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_json(item, depth + 1) for item in value]
    if type(value) is str:
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("not a finite number")
        return simplest(value)
    return value


class _Stream:
    """A window on a text, which starts at the next document and widens until it holds all of that."""

    def __init__(self, file: io.TextIOWrapper, source: str) -> None:
        self._file = file
        self._source = source
        self._text = ""
        self._line = 1

    def documents(self) -> Iterator[tuple[int, Any]]:
        while self._skip_gap():
            line = self._line
            for document in self._json() or self._yaml():
                yield line, document

    def _skip_gap(self) -> bool:
        while True:
            self._take(gap.end() if (gap := _GAP.match(self._text)) else 0)
            if self._text.strip() or not self._widen():
                return bool(self._text.strip())

    def _json(self) -> list[Any]:
        while self._text.startswith("{"):
            try:
                document, end = json.JSONDecoder().raw_decode(self._text)
                if _SURROGATE.search(self._text, 0, end):
                    break  # a byte that is not UTF-8
                document = _from_json(document, 0)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so only an error on the last line can be the window's doing.
                if "\n" in self._text[error.pos :] or not self._widen():
                    break
            except (ValueError, RecursionError):
                break
            else:
                self._take(end)
                return [document]
        return []

    def _yaml(self) -> list[Any]:
        boundary = _NEXT_JSON_OR_YAML if self._text.startswith("{") else _NEXT_YAML
        while not (found := boundary.search(self._text)) and self._widen():
            pass
        line, text = self._line, self._take(found.end() if found else len(self._text))
        try:
            return read_documents(text, self._source)
        except InputError as error:
            return [InputError(*(self._renumbered(problem, line - 1) for problem in error.problems))]

    def _renumbered(self, problem: str, offset: int) -> str:
        cause = problem.removeprefix(self._source)
        return self._source + re.sub(r"(?<=[Ll]ine )[0-9]+", lambda number: str(int(number[0]) + offset), cause)

    def _take(self, length: int) -> str:
        taken, self._text = self._text[:length], self._text[length:]
        self._line += taken.count("\n")
        return taken

    def _widen(self) -> bool:
        # JSON's parser cannot be stopped midway, so the punctuation must show beforehand that a document fits.
        values = sum(map(self._text.count, "{[,:")) if self._text.startswith("{") else 0
        if len(self._text) >= MAX_STREAMED_DOCUMENT or values > MAX_VALUES:
            raise InputError(f"{self._source}, line {self._line}: the document is too large. The rest is not read.")
        more = self._file.read(max(_CHUNK, len(self._text) // 2))
        self._text += more
        return bool(more)
