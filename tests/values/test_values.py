"""A chart's values keep their types and their nulls, and its release keeps its name."""

import json

import pytest

from extensions.models import Extension
from tests.api.support import EXTENSION

VALUES = {
    "numbers": [1, 1.0, -0.5, 1e-7, 12345678, 2**63 - 1],
    "flags": [True, False],
    "texts": ["1", "1.0", "1.10", "010", "1e3", "yes", "y", "null", "~", "", "2024-01-01", "a\nb\n", " é "],
    "removed": None,
    "nested": {"on": None, "list": [None, {"1": None}], "empty": {}},
}


def as_json(value):
    return json.dumps(value, sort_keys=True)


def test_values_come_back_as_they_were_sent(declaration, teammate_api, leastwise, teammate):
    teammate_api.call(201, "PUT", EXTENSION, declaration | {"values": VALUES})
    teammate_api.call(200, "PATCH", EXTENSION, {"approval": "always"})
    assert as_json(teammate_api.get(EXTENSION)["values"]) == as_json(VALUES)

    for form in ("yaml", "json"):
        exported = leastwise(teammate, "export", "-o", form).stdout
        assert " 0 updated" in leastwise(teammate, "apply", "-f", "-", stdin=exported).stdout
        teammate_api.call(200, "PATCH", EXTENSION, {"values": None})
        assert "values: changed" in leastwise(teammate, "apply", "-f", "-", stdin=exported).stdout
        assert as_json(Extension.objects.get().values) == as_json(VALUES)


def test_a_change_of_type_alone_is_a_change(declaration, teammate_api):
    teammate_api.call(201, "PUT", EXTENSION, declaration)
    for generation, value in enumerate((1, True, 1.0, 0, False, None, 1e17), start=2):
        for _ in range(2):
            answer = teammate_api.call(200, "PUT", EXTENSION, declaration | {"values": {"list": [value]}})
            assert answer["generation"] == generation


def test_a_null_in_a_patch_removes_its_key_and_leaves_other_nulls(declaration, teammate_api):
    teammate_api.call(201, "PUT", EXTENSION, declaration | {"values": {"a": {"b": 1, "c": None}}})
    assert teammate_api.call(200, "PATCH", EXTENSION, {"values": {"a": {"b": None}}})["values"] == {"a": {"c": None}}


@pytest.mark.parametrize("name", ["Upper", "under_score", "-dash", "two..dots", "line\n", "x" * 54])
def test_a_release_name_that_helm_refuses_is_refused(declaration, teammate_api, name):
    assert teammate_api.call(400, "PUT", EXTENSION, declaration | {"release_name": name})["fields"].keys() == {
        "release_name"
    }
