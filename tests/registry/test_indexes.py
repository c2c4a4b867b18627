"""Indexes that a registry would not store, so they are served from memory."""

import json
from types import SimpleNamespace

import pytest

from extensions.registry.errors import RegistryError
from extensions.registry.manifests import read_image
from extensions.registry.references import parse_reference

IMAGE = {"schemaVersion": 2, "config": {"digest": f"sha256:{'c' * 64}", "size": 2}, "layers": []}
ENTRY = {
    "mediaType": "application/vnd.oci.image.manifest.v1+json",
    "digest": f"sha256:{'a' * 64}",
    "size": len(json.dumps(IMAGE)),
}


def read(index):
    documents = {"latest": index, ENTRY["digest"]: IMAGE}
    repository = SimpleNamespace(
        reference=parse_reference("bundle"), manifest=lambda name: (json.dumps(documents[name]).encode(), name)
    )
    return read_image(repository)


@pytest.mark.parametrize("other", [{"mediaType": "application/xml"}, {"artifactType": "application/spdx+json"}])
def test_an_entry_that_is_no_image_is_passed_over(other):
    entries = [ENTRY | other | {"digest": f"sha256:{'b' * 64}"}, ENTRY]
    assert read({"manifests": entries}).config.digest == IMAGE["config"]["digest"]


def test_a_document_that_is_both_an_index_and_an_image_is_refused():
    with pytest.raises(RegistryError, match="both an index and an image"):
        read(IMAGE | {"manifests": [ENTRY]})
