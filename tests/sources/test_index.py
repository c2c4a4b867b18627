import io
import json
import tracemalloc

import pytest
import yaml

from extensions.charts.index import ChartVersion, read_index
from extensions.errors import InputError

INDEX = """\
apiVersion: v1
entries:
  cache:
  - annotations: {links: "[a, b]"}
    appVersion: 1.10
    dependencies:
    - {name: common, version: 9.9.9}
    deprecated: true
    description: A cache
    digest: AB12
    name: cache
    urls:
    - cache-1.10.tgz
    version: 1.10
  - null
  - {name: cache, description: has no version}
  - {name: cache, version: 0.1.0, removed: true}
  empty:
  queue:
  - {version: 2.0.0, description: ~}
generated: "2024-01-01T00:00:00Z"
"""
LISTED = [
    ChartVersion("cache", "1.10", "1.10", "A cache", ("cache-1.10.tgz",), "ab12", deprecated=True),
    ChartVersion("queue", "2.0.0"),
]


def read(content, chart=""):
    return list(read_index(io.BytesIO(content.encode() if isinstance(content, str) else content), "index.yaml", chart))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_index_is_read_however_it_was_saved(encoding, ending):
    assert read(INDEX.replace("\n", ending).encode(encoding)) == LISTED


def test_one_chart_can_be_asked_for():
    assert read(INDEX, "queue") == LISTED[1:]


@pytest.mark.parametrize("options", [{}, {"indent": "\t"}, {"separators": (",", ":"), "ensure_ascii": False}])
def test_an_index_may_be_json(options):
    description = "Fast 🚀, in C:\\ud83d / " * 20
    entries = [{"version": f"1.0.{patch}", "description": description} for patch in range(500)]
    found = read(json.dumps({"apiVersion": "v1", "entries": {"cache": entries}}, **options))
    assert [(each.version, each.description) for each in found] == [tuple(entry.values()) for entry in entries]


def test_an_alias_may_refer_to_another_charts_entry():
    urls = ["shared.tgz"]
    text = yaml.dump({"entries": {"a": [{"version": "1.0.0", "urls": urls}], "b": [{"version": "2", "urls": urls}]}})
    assert "*id001" in text
    assert read(text, "b") == [ChartVersion("b", "2", urls=("shared.tgz",))]


def test_memory_does_not_grow_with_the_index():
    entry = f"  - version: 1.0.0\n    description: {'x' * 4000}\n"
    file = io.BytesIO(f"entries:\n  big:\n{entry * 5000}".encode())
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_index(file, "index.yaml")) == 5000
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it has no entries"),
        ("<html><body>Sign in</body></html>", "it has no entries"),
        (b"\x89PNG\r\n\x1a\n\0\0", "it is not text"),
        ("entries:\n  a:\n  - {version: 1", "line 4: not a chart repository's index"),
        ("entries:\n  a:\n  - description: " + "x" * 3_000_000, "an entry is larger than 2 MiB"),
        ("other: " + "[" * 200 + "]" * 200, "nested more than 128 levels"),
        (BOMB, "its anchors hold more than 32 MiB"),
    ],
    ids=["empty", "page", "picture", "cut short", "huge entry", "deep", "aliases"],
)
def test_what_is_no_index_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
