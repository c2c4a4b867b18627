import gzip
import hashlib
import json
import tarfile

import pytest
import urllib3

from extensions.ingest import images
from extensions.ingest.images import CONFIGS_LABEL, DATABASE_LABEL, pull_bundle, pull_catalog
from extensions.registry.access import RegistryAccess
from extensions.registry.images import RegistryError, resolve_digest
from extensions.registry.layers import zstd
from extensions.registry.references import parse_reference
from tests.support.registry import crane, layer

OCI_INDEX = "application/vnd.oci.image.index.v1+json"
DOCKER_INDEX = "application/vnd.docker.distribution.manifest.list.v2+json"


def put_manifest(registry, name, document):
    url = f"http://{registry.host}/v2/{name}/manifests/latest"
    assert urllib3.request("PUT", url, json=document, headers={"Content-Type": document["mediaType"]}).status == 201
    return f"{registry.host}/{name}"


def push_as_is(registry, name, blob):
    """crane would compress and inspect the layer."""
    manifest = json.loads(crane("manifest", registry.push(name, {"a": b""})))
    digest = f"sha256:{hashlib.sha256(blob).hexdigest()}"
    url = f"http://{registry.host}/v2/{name}/blobs/uploads/?digest={digest}"
    assert urllib3.request("POST", url, body=blob).status == 201
    manifest["layers"][0] |= {"digest": digest, "size": len(blob)}
    return put_manifest(registry, name, manifest)


def special(kind):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, "elsewhere"
    return member


@pytest.mark.parametrize("oci", [False, True])
def test_a_bundle_is_pulled_by_tag_and_stays_the_same_by_digest(registry, files, oci):
    tagged = registry.push_layers("moving", [layer(files | {"etc/x": b"", "bin": special(tarfile.SYMTYPE)})], oci=oci)
    digest = crane("digest", tagged)
    pinned = f"{registry.host}/moving@{digest}"
    assert resolve_digest(parse_reference(tagged), RegistryAccess()) == digest
    assert pull_bundle(parse_reference(tagged), RegistryAccess()) == (files, pinned)
    registry.push("moving", {"manifests/other.yaml": b""})
    assert pull_bundle(pinned, RegistryAccess()) == (files, pinned)


@pytest.mark.parametrize("media_type", [OCI_INDEX, DOCKER_INDEX])
@pytest.mark.parametrize("platforms", [["linux/arm64", "linux/amd64"], ["unknown/unknown", "windows/arm64"]])
def test_an_index_yields_linux_amd64_or_else_any_image_but_an_attestation(registry, media_type, platforms):
    entries = []
    for platform in platforms:
        content = crane("manifest", registry.push("multi:part", {"manifests/for": platform.encode()})).encode()
        system, architecture = platform.split("/")
        entries.append(
            {
                "mediaType": json.loads(content)["mediaType"],
                "digest": f"sha256:{hashlib.sha256(content).hexdigest()}",
                "size": len(content),
                "platform": {"os": system, "architecture": architecture},
            }
        )
    index = put_manifest(registry, "multi", {"schemaVersion": 2, "mediaType": media_type, "manifests": entries})
    expected = {"manifests/for": platforms[1].encode()}
    assert pull_bundle(index, RegistryAccess()) == (expected, f"{index}@{crane('digest', index)}")


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress, bytes])
def test_a_layer_may_be_gzip_zstd_or_plain(registry, files, compress):
    assert pull_bundle(push_as_is(registry, "packed", compress(layer(files))), RegistryAccess())[0] == files


@pytest.mark.parametrize(
    "blob",
    [
        b"no archive",
        layer({"manifests/a": bytes(5000)})[:2000],
        zstd.compress(layer({"manifests/a": b"a"}))[:20],
        gzip.compress(layer({"x" * 2_000_000: b""})),
    ],
    ids=["text", "cut tar", "cut zstd", "huge header"],
)
def test_a_damaged_layer_is_refused(registry, blob):
    with pytest.raises(RegistryError, match="a layer is damaged"):
        pull_bundle(push_as_is(registry, "damaged", blob), RegistryAccess())


def test_upper_layers_replace_and_white_out_what_is_below(registry):
    names = ["kept", "changed", "gone", "folder/a", "was-folder/a", "was-file"]
    lower = {f"manifests/{name}": b"old" for name in names}
    lower |= {"metadata/old": b"", "manifests/link": special(tarfile.SYMTYPE)}
    upper = {f"./manifests/{name}": b"new" for name in ["changed", "was-folder", "was-file/a"]}
    upper |= dict.fromkeys(["manifests/.wh.gone", "manifests/.wh.folder", "manifests/.wh.link"], b"")
    upper |= {"metadata/.wh..wh..opq": b"", "metadata/new": b"new"}
    assert pull_bundle(registry.push_layers("layered", [layer(lower), layer(upper)]), RegistryAccess())[0] == {
        "manifests/kept": b"old",
        "manifests/changed": b"new",
        "manifests/was-folder": b"new",
        "manifests/was-file/a": b"new",
        "metadata/new": b"new",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"manifests/../../a": b""}, "points outside"),
        ({"manifests/a": special(tarfile.SYMTYPE)}, "is a link"),
        ({"manifests/a": special(tarfile.LNKTYPE)}, "is a link"),
        ({"manifests": special(tarfile.SYMTYPE)}, "is a link"),
        ({"manifests/\x1b": b""}, "not printable"),
        ({"manifests/a": bytes(2000)}, "unpacks to more than"),
        ({"app/main": b""}, "not a bundle image"),
    ],
)
def test_an_image_that_is_no_proper_bundle_is_refused(registry, monkeypatch, content, cause):
    monkeypatch.setattr("extensions.bundles.files.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(RegistryError, match=cause):
        pull_bundle(registry.push("improper", content), RegistryAccess())


def test_a_missing_image_is_named(registry):
    with pytest.raises(RegistryError, match="absent:v9: the registry has no manifest v9"):
        resolve_digest(f"{registry.host}/absent:v9", RegistryAccess())


def test_only_the_labelled_folder_of_a_catalog_is_unpacked(registry, tmp_path):
    large = bytes(range(256)) * 5000
    content = {"srv/configs/a/c.json": large, "srv/configs/.indexignore": b"*.md", "srv/configs2/b": b"", "opm": b""}
    catalog = registry.push("catalog", content, {CONFIGS_LABEL: "/srv/configs/"})
    assert pull_catalog(catalog, RegistryAccess(), tmp_path) == f"{registry.host}/catalog@{crane('digest', catalog)}"
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")) == [".indexignore", "a", "a/c.json"]
    assert (tmp_path / "a/c.json").read_bytes() == large


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({}, "lacks the label"),
        ({DATABASE_LABEL: "/index.db"}, "SQLite"),
        ({CONFIGS_LABEL: "/other"}, "no files under '/other'"),
        ({CONFIGS_LABEL: "../configs"}, "points outside"),
        ({CONFIGS_LABEL: "/configs"}, "unpacks to more than"),
    ],
)
def test_a_refused_catalog_leaves_nothing_behind(registry, tmp_path, monkeypatch, labels, cause):
    monkeypatch.setattr(images, "MAX_CATALOG_BYTES", 5000)
    catalog = registry.push("refused", {"configs/a": b"{}", "configs/b": bytes(5000)}, labels)
    with pytest.raises(RegistryError, match=cause):
        pull_catalog(catalog, RegistryAccess(), tmp_path)
    assert not list(tmp_path.iterdir())
