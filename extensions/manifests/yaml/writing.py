"""Hands plain values to libyaml's emitter. PyYAML's own way, through a tree of nodes, takes four times as long."""

import io
import re
from collections.abc import Iterable
from typing import Any

import yaml

from extensions.manifests.yaml.builder import resolve

_UNUSUAL_BREAK = re.compile("[\x85\u2028\u2029]")
_MAPPING_START = yaml.MappingStartEvent(None, None, implicit=True, flow_style=False)
_MAPPING_END = yaml.MappingEndEvent()
_SEQUENCE_START = yaml.SequenceStartEvent(None, None, implicit=True, flow_style=False)
_SEQUENCE_END = yaml.SequenceEndEvent()


class Writer:
    """Writes one stream."""

    def __init__(self) -> None:
        self._output = io.StringIO()
        self._dumper: Any = yaml.CSafeDumper(self._output, allow_unicode=True, width=-1)
        self._emit = self._dumper.emit
        self._texts: dict[str, yaml.ScalarEvent] = {}  # a schema repeats a few words thousands of times

    def written(self, documents: Iterable[Any]) -> str:
        self._dumper.open()
        for document in documents:
            self._emit(yaml.DocumentStartEvent())
            self._value(document)
            self._emit(yaml.DocumentEndEvent())
        self._dumper.close()
        return self._output.getvalue()

    def _value(self, value: Any) -> None:
        if type(value) is str:
            self._emit(self._texts.get(value) or self._texts.setdefault(value, self._scalar(value, _style(value))))
        elif isinstance(value, str):  # a subclass, which PyYAML does not know
            self._value(str(value))
        elif isinstance(value, dict):
            self._emit(_MAPPING_START)
            for key, item in value.items():
                self._value(key)
                self._value(item)
            self._emit(_MAPPING_END)
        elif isinstance(value, list | tuple):
            self._emit(_SEQUENCE_START)
            for item in value:
                self._value(item)
            self._emit(_SEQUENCE_END)
        else:
            self._emit(self._scalar(value))

    def _scalar(self, value: Any, style: str | None = None) -> yaml.ScalarEvent:
        node = self._dumper.represent_data(value)
        may_be_bare = node.tag == self._dumper.resolve(yaml.ScalarNode, node.value, (True, False))
        return yaml.ScalarEvent(None, node.tag, (may_be_bare, type(value) is str), node.value, style=style)


def _style(text: str) -> str | None:
    # PyYAML itself quotes what YAML 1.1 would retype. This adds what only Kubernetes would, such as `y` and `1e3`.
    if not isinstance(resolve(text), str) or _UNUSUAL_BREAK.search(text):
        return '"'
    return "|" if "\n" in text else None
