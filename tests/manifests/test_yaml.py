import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from extensions.errors import InputError
from extensions.manifests import events
from extensions.manifests.yaml import read_documents, write_documents

READINGS = {
    "2020-03-25": "2020-03-25",
    "2020-03-25T08:00:00Z": "2020-03-25T08:00:00Z",
    "=": "=",
    "1:30": "1:30",
    "1.2.3": "1.2.3",
    "1e999": "1e999",
    "yEs": "yEs",
    "'yes'": "yes",
    "!!str 1": "1",
    "!!binary aGk=": "hi",
    "[y, N, yes, on, Off]": [True, False, True, True, False],
    "[~, null]": [None, None],
    "[0644, 0o644, 08, 0x1F, 0b11, 1_000, -0x10]": [420, 420, 8, 31, 3, 1000, -16],
    "[0b-1, 18446744073709551615]": [-1, 2.0**64],
    "[1e3, 1.0, 4.10, .5]": [1000, 1, 4.1, 0.5],
    "{1: a, on: b}": {"1": "a", "true": "b"},
    "{a: 1, a: 2}": {"a": 2},
    "{a: 2, <<: {a: 1}}": {"a": 1},
    "{<<: [{a: 1}, {a: 2, b: 2}]}": {"a": 1, "b": 2},
    "{!!merge <<: {a: 1}}": {"a": 1},
    "{'<<': {a: 1}}": {"<<": {"a": 1}},
}

texts = st.text() | st.text("0123456789+-._:eExob") | st.sampled_from(["y", "N", "on", "~", "<<", "=", "a\n---\nb"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e15, 1e15) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


def refusal(data):
    with pytest.raises(InputError) as caught:
        read_documents(data, "in.yaml")
    return str(caught.value)


@pytest.mark.parametrize(("text", "expected"), READINGS.items())
def test_values_get_the_types_that_kubernetes_gives_them(text, expected):
    # Compared as JSON, because in Python 1 == 1.0 == True.
    assert json.dumps(read_documents(f"value: {text}", "in.yaml")) == json.dumps([{"value": expected}])


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), *(("\ufeff", e) for e in ("utf-8", "utf-16-le", "utf-16-be"))]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends_make_no_difference(mark, encoding, newline):
    data = f"{mark}name: Zürich 東京\ntext: |\n  a\n  b".replace("\n", newline).encode(encoding)
    assert read_documents(data, "in.yaml") == [{"name": "Zürich 東京", "text": "a\nb\n"}]


def test_empty_documents_are_skipped():
    assert read_documents("---\n# nothing\n---\na: 1\n---\n---\nb: 2\n", "in.yaml") == [{"a": 1}, {"b": 2}]


def test_json_may_hold_tabs_surrogates_and_several_objects():
    text = '{\n\t"a": "\\ud83d\\ude00 \\ud83d",\n\t"b": 1.0\n}\n{"c": "\\/"}'
    assert repr(read_documents(text, "in.json")) == repr([{"a": "😀 \ufffd", "b": 1}, {"c": "/"}])


def test_an_alias_is_an_independent_copy():
    [document] = read_documents("a: &shared {items: [1]}\nb: *shared", "in.yaml")
    document["a"]["items"].append(2)
    assert document["b"] == {"items": [1]}


@pytest.mark.parametrize(
    "line",
    [
        b"token: *hunter2",
        b"token: hunter2: x",
        b"token: @hunter2",
        b"token: !!int hunter2",
        b"token: !!binary hunter2",
        b"token: hunter2\xff",
        b"token: hunter2\x01",
        b"token: {{ hunter2 }}",
        b"<<: hunter2",
        b"hunter2: .inf",
    ],
)
def test_a_refusal_gives_the_line_and_never_the_value(line):
    message = refusal(b"kind: Secret\n" + line + b"\n")
    assert message.startswith("in.yaml, line 2: ")
    assert "hunter2" not in message


@pytest.mark.parametrize("text", ["- " * 100_000, '{"a":' * 200 + "1" + "}" * 200, '{"a":' * 100_000], ids=len)
def test_deep_nesting_is_refused(text):
    assert "nested more than 128 levels" in refusal(text)


def test_nesting_through_aliases_is_refused():
    assert "nested more than" in refusal(f"a: &a {'[' * 100}{']' * 100}\nb: {'[' * 100}*a{']' * 100}")


def test_aliases_that_multiply_are_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "aliases expand to more than 16 MiB" in refusal("\n".join(["a0: &a0 []", *levels]))


def test_a_file_with_too_many_values_is_refused(monkeypatch):
    monkeypatch.setattr(events, "MAX_VALUES", 3)
    assert "more than 3 values" in refusal("[a, b, c]")


@given(values)
def test_what_is_written_reads_the_same_here_and_in_yaml_1_1(value):
    text = write_documents([{"value": value}])
    assert read_documents(text, "out.yaml") == [{"value": value}]
    assert yaml.load(text, yaml.CSafeLoader) == {"value": value}


@given(st.binary() | st.text("{}[]:,-?&*!|>'\"%#<\\ \n\tab01."))
def test_any_input_gives_plain_data_or_an_input_error(data):
    try:
        documents = read_documents(data, "in.yaml")
    except InputError as error:
        problems = error.problems
    else:
        assert json.loads(json.dumps(documents, allow_nan=False)) == documents
        return
    assert problems[0].startswith("in.yaml")
