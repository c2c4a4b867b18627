"""Values in a declaration's file, and in the files beside it."""

import io

import pytest

from extensions.errors import InputError
from extensions.gitops.files import gather

TYPED = "{a: 1, b: 1.10, c: '1', d: yes, e: ~, f: 010, g: 1e3, h: 2024-01-01, i: [off, 1.2.3], j: !!str 2}"
AS_HELM = {
    "a": 1,
    "b": 1.1,
    "c": "1",
    "d": True,
    "e": None,
    "f": 8,
    "g": 1000,
    "h": "2024-01-01",
    "i": [False, "1.2.3"],
    "j": "2",
}
CONFIG = "{deploymentConfig: {env: [{name: PIN, value: 0123}]}, aggregatedRoles: no}"
AS_CONFIG = {"deploymentConfig": {"env": [{"name": "PIN", "value": "0123"}]}, "aggregatedRoles": False}


def spec_in(folder, spec, kind="Extension", beside=None):
    (folder / "declaration.yaml").write_text(f"kind: {kind}\nspec: {spec}")
    if beside is not None:
        (folder / "beside.yaml").write_bytes(beside)
    [(_, document)] = gather([folder], io.BytesIO())
    return document["spec"]


@pytest.mark.parametrize(
    ("kind", "field", "written", "expected"),
    [
        ("Extension", "values", TYPED, AS_HELM),
        ("Extension", "secret_values", TYPED, AS_HELM),
        ("Extension", "secret_config", CONFIG, AS_CONFIG),
        ("HelmRelease", "values", TYPED, AS_HELM),
    ],
)
def test_unquoted_scalars_get_their_types(tmp_path, kind, field, written, expected):
    assert repr(spec_in(tmp_path, f"{{{field}: {written}}}", kind)) == repr({field: expected})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("field", "written", "expected"),
    [("values", TYPED, AS_HELM), ("secret_values", TYPED, AS_HELM), ("secret_config", CONFIG, AS_CONFIG)],
)
def test_a_file_beside_it_gives_the_same(tmp_path, field, written, expected, encoding):
    beside = f"# Saved on Windows\r\n---\r\n{written}\r\n".encode(encoding)
    assert repr(spec_in(tmp_path, f"{{{field}_file: beside.yaml}}", beside=beside)) == repr({field: expected})


@pytest.mark.parametrize(
    ("spec", "beside", "problem"),
    [
        ("{values_file: beside.yaml, values: {a: 1}}", b"b: 2", "spec.values_file: Give either this or values."),
        ("{values: {a: [.inf]}}", None, "spec.values.a.0: does not fit 64 bits"),
        ("{secret_values_file: beside.yaml}", b"pin: 12345678901234567890", "spec.secret_values.pin: does not fit"),
        ("{values_file: absent.yaml}", None, "absent.yaml: No such file"),
        ("{secret_values_file: beside.yaml}", b"# none\n", "is empty. To clear what is stored"),
        ("{secret_values_file: beside.yaml}", b"a: ENC[planted]\nsops: {mac: x}", "encrypted with SOPS"),
        ("{secret_values_file: beside.yaml}", b"a:\n\tb: planted", "beside.yaml, line 2"),
        ("{secret_config_file: beside.yaml}", b"planted", "with keys and values at the top"),
    ],
)
def test_a_file_that_will_not_do_is_named_and_not_quoted(tmp_path, spec, beside, problem):
    with pytest.raises(InputError, match=problem) as refusal:
        spec_in(tmp_path, spec, beside=beside)
    assert "planted" not in str(refusal.value)
