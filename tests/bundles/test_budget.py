import pytest

from extensions.bundles.render import load_bundle
from extensions.errors import InputError
from extensions.manifests.yaml import builder
from tests.support.bundles import bundle_files

ALIASED = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: &a map-%d}\ndata: {a: *a}\n"


@pytest.mark.parametrize(
    ("base", "folder"),
    [({}, "manifests"), (bundle_files(), "manifests"), (bundle_files(), "metadata")],
    ids=["plain", "manifests", "metadata"],
)
def test_the_limits_hold_for_all_of_a_bundles_files_together(monkeypatch, base, folder):
    monkeypatch.setattr(builder, "MAX_ALIAS_BYTES", 200)
    files = {f"{folder}/{number}.yaml": (ALIASED % number).encode() for number in range(9)}
    with pytest.raises(InputError, match="aliases expand") as caught:
        load_bundle(base | files)
    assert len(caught.value.problems) == 1
