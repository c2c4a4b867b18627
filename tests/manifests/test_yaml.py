import json
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from extensions.errors import InputError
from extensions.manifests.yaml import builder, read_documents, write_documents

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


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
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
    monkeypatch.setattr(builder, "MAX_VALUES", 3)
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


@pytest.mark.parametrize(
    ("limit", "size", "text"),
    [("MAX_VALUES", 7, "a: [1, 2]"), ("MAX_VALUES", 7, '{"a": [1, 2]}'), ("MAX_ALIAS_BYTES", 100, "[&a x, *a]")],
)
def test_files_that_share_a_budget_are_limited_together(monkeypatch, limit, size, text):
    monkeypatch.setattr(builder, limit, size)
    budget = builder.Budget()
    read_documents(text, "first.yaml", budget)
    assert not budget.is_spent
    with pytest.raises(InputError, match=r"second\.yaml, line 1: .* in all"):
        read_documents(text, "second.yaml", budget)
    assert budget.is_spent


def go_number(digits):
    """Go prints a float that is too large for an integer without a point."""
    return int(digits) if abs(int(digits)) < 2**63 else float(digits)


def read_by_kubectl(kube, text):
    command = [kube.kubectl, "--kubeconfig", kube.admin_kubeconfig, "annotate", "--local", "-ojson", "-f-", "absent-"]
    header = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n"
    return subprocess.run(command, input=header + text, text=True, capture_output=True, check=False, timeout=60)


def test_kubectl_reads_the_same_values(kube):
    rows = [*READINGS, "'quoted text that goes on\nwithout an indent'"]
    text = "spec:\n" + "".join(f"  row{number}: {row}\n" for number, row in enumerate(rows))
    [ours] = read_documents(text, "in.yaml")
    theirs = json.loads(read_by_kubectl(kube, text).stdout, parse_int=go_number)
    assert json.dumps(ours["spec"], sort_keys=True) == json.dumps(theirs["spec"], sort_keys=True)


@pytest.mark.parametrize("value", [".inf", "-.inf", ".nan", "{[a]: b}", "*missing"])
def test_kubectl_refuses_the_same_values(kube, value):
    assert "error parsing" in read_by_kubectl(kube, f"spec: {value}\n").stderr
    assert refusal(f"spec: {value}\n").startswith("in.yaml, line 1: ")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("```yaml\na: 1\n```", "Line 1: Remove the Markdown"),
        ("a:\n\tb: 1", "Line 2: Indent with spaces"),
        ("a:\xa01\nb: 2", "Line 1: Replace the no-break"),
        ('{"a": "b"\n// note\n}', "Line 2: JSON has no comments"),
        ("a: 1\n<<<<<<< HEAD\nb: 2", "Line 2: Resolve the merge conflict"),
        ("a: 1\n{{- if .Values.b }}\nb: 2", "Line 2: Fill in the template"),
    ],
)
def test_a_syntax_error_names_its_usual_cause(text, advice):
    assert advice in refusal(text)


@pytest.mark.parametrize("joint", ["---\n\ufeff", "---\r\n\ufeff", "\ufeff---\n"])
def test_files_with_byte_order_marks_can_be_joined(joint):
    assert read_documents(f"\ufeffa: 1\n{joint}b: '\ufeff'\n", "in.yaml") == [{"a": 1}, {"b": "\ufeff"}]
