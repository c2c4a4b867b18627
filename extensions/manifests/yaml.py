"""Reads YAML and JSON as Kubernetes does, and writes YAML that every reader agrees on."""

import codecs
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from extensions.errors import InputError
from extensions.manifests.events import MAX_DEPTH, Budget, Builder
from extensions.manifests.hints import hint
from extensions.manifests.scalars import resolve, simplest

_SURROGATE = re.compile("[\ud800-\udfff]")
# Joining files leaves a byte-order mark at the start of each, where it would become part of a key.
_LEADING_MARK = re.compile(r"\ufeff(?:(?<=\A.)|(?<=^---\n.)|(?<=^---\r\n.)|(?<=^.)(?=---))", re.MULTILINE)
_JSON_START = re.compile(r"\s*\{")
_JSON_SPACE = re.compile(r"[ \t\r\n]*")
_UNUSUAL_BREAK = re.compile("[\x85\u2028\u2029]")


def read_documents(data: bytes | str, source: str, budget: Budget | None = None) -> list[Any]:
    """Every document that is not empty. `source` names the input in messages, which never quote a value."""
    text = _decode(data, source)
    budget = budget or Budget()
    # JSON's parser cannot be stopped midway, so it gets only a text whose punctuation shows that it fits.
    if _JSON_START.match(text) and budget.has_room_for(values := sum(map(text.count, "{[,:"))):
        try:
            documents = list(_json_documents(text))
        except (ValueError, RecursionError):
            pass  # It may be YAML in flow style. If not, the YAML reader says what is wrong and where.
        else:
            budget.values += values
            return documents
    return [document for document in _yaml_documents(text, source, budget) if document is not None]


def write_documents(documents: Iterable[Any]) -> str:
    """One YAML stream, with keys in their given order."""
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=-1)


def _decode(data: bytes | str, source: str) -> str:
    if isinstance(data, str):
        data = data.encode(errors="surrogatepass")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        return _LEADING_MARK.sub("", data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise InputError(f"{source}, line {line}: not valid {encoding.upper()}. Save the file as UTF-8.") from None


def _yaml_documents(text: str, source: str, budget: Budget) -> list[Any]:
    try:
        # Kubernetes ends every line, which shows in a block scalar on the last one.
        return list(Builder(text if text.endswith("\n") else f"{text}\n", source, budget).documents())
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


def _json_documents(text: str) -> Iterator[Any]:
    """JSON needs its own parser: libyaml refuses escaped surrogate pairs and several values in a row."""
    decoder = json.JSONDecoder()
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
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("not a finite number")
        return simplest(value)
    return value


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML itself quotes what YAML 1.1 would retype. This adds what only Kubernetes would, such as `y` and `1e3`.
    style = None
    if not isinstance(resolve(text), str) or _UNUSUAL_BREAK.search(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)
