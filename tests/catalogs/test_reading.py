import json
import shutil

import pytest

from extensions.bundles.render import load_bundle
from extensions.catalogs.model import Icon, Package
from extensions.catalogs.reading import Inline, Problem, read_catalog
from extensions.errors import InputError
from extensions.manifests import yaml
from tests.support.bundles import bundle_files, csv, owned, write_folder
from tests.support.catalogs import (
    fbc,
    fbc_bundle,
    fbc_channel,
    fbc_deprecations,
    fbc_package,
    json_lines,
    write_catalog,
)

GOOD = fbc("good", "1.0.0", "1.1.0")
NEEDS = {"type": "olm.package.required", "value": {"packageName": "other", "versionRange": ">=1.0.0"}}
FORMATS = {
    "lines": json_lines(GOOD),
    "indented": "".join(json.dumps(document, indent=2) for document in GOOD),
    "one line": " ".join(map(json.dumps, GOOD)),
    "yaml": f"# made by hand\n---\n{yaml.write_documents(GOOD)}---\n",
    "json as yaml": "\n---\n".join(map(json.dumps, GOOD)),
    "windows": "\ufeff" + yaml.write_documents(GOOD).replace("\n", "\r\n"),
}


def read(path):
    found = list(read_catalog(path))
    packages = {item.name: item for item in found if isinstance(item, Package)}
    return packages, [str(item) for item in found if isinstance(item, Problem)]


@pytest.mark.parametrize("chunk", [1, 7, 2**18])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_reads_the_same_wherever_a_chunk_ends(tmp_path, monkeypatch, form, encoding, chunk):
    expected = read(write_catalog(tmp_path / "plain", GOOD))
    monkeypatch.setattr(yaml, "_CHUNK", chunk)
    (tmp_path / "index").write_bytes(FORMATS[form].encode(encoding))
    assert read(tmp_path / "index") == expected
    assert list(expected[0]["good"].entries) == ["good.v1.0.0", "good.v1.1.0"]


def test_a_package_may_be_spread_over_files_in_any_order_and_case(tmp_path):
    shouted = [{key.upper(): value for key, value in document.items()} for document in GOOD]
    write_catalog(tmp_path, [*shouted[2:], *fbc("other", "1.0.0"), {"schema": "example.com/note"}], "a.json")
    packages, problems = read(write_catalog(tmp_path, shouted[:2], "z/z.yaml"))
    assert (list(packages), problems) == (["good", "other"], [])
    assert packages["good"].channels["stable"].edges[1].replaces == "good.v1.0.0"


def test_a_package_keeps_one_long_description_and_survives_json(tmp_path):
    def bundle(version):
        shown = {"description": f"All about {version}", "annotations": {"categories": "A, B"}, "keywords": ["k", 1]}
        api = {"type": "olm.gvk", "value": {"group": "example.com", "version": "v1", "kind": "Widget"}}
        return fbc_bundle("demo", version, NEEDS, api, {"type": "olm.csv.metadata", "value": shown})

    header = fbc_package("demo", icon={"mediatype": "image/png", "base64data": "AAAA"})
    notices = fbc_deprecations("demo", versions={"1.0.0": "Old."})
    documents = [header, fbc_channel("demo", "1.0.0", "2.0.0"), bundle("1.0.0"), bundle("2.0.0"), notices]
    (package,) = read_catalog(write_catalog(tmp_path, documents))
    entry, stored = package.entries["demo.v1.0.0"], json.dumps(package.as_json())
    assert (package.description, package.icon) == ("All about 2.0.0", Icon("image/png", "AAAA"))
    assert (entry.requirements, entry.provided_apis) == ((NEEDS,), (("example.com", "v1", "Widget"),))
    assert (entry.categories, entry.keywords, entry.deprecation) == (("A", "B"), ("k",), "Old.")
    assert stored.count("All about") == 1
    assert Package.from_json(json.loads(stored)) == package


def test_inline_manifests_come_as_a_bundle_before_the_rest_is_read(tmp_path):
    write_catalog(tmp_path, [fbc_bundle("demo", "1.0.0", NEEDS, image="", files=bundle_files())], "a.json")
    write_catalog(tmp_path, [], "b.json")
    stream = read_catalog(tmp_path)
    bundle = load_bundle(next(stream).files)
    assert (bundle.package, bundle.version, bundle.requirements) == ("demo", "1.0.0", (NEEDS,))
    write_catalog(tmp_path, fbc("demo", "1.0.0")[:2], "b.json")
    assert next(stream).entries["demo.v1.0.0"].display_name == "Widgets"


BAD = fbc("bad", "1.0.0")


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        (BAD[1:], "no olm.package document"),
        (BAD[:2], "lists 'bad.v1.0.0', which has no olm.bundle"),
        (BAD[::2], "no channel"),
        ([*BAD, BAD[2]], "is also in catalog.json, line 3"),
        (fbc("bad", "one"), "'one' is not a semantic version"),
        ([*BAD[:2], BAD[2] | {"properties": []}], "exactly one olm.package"),
        ([*BAD[:2], BAD[2] | {"image": ""}], "neither an image"),
        ([*BAD[:2], BAD[2] | {"Image": "x"}], "differ only in case"),
        ([*BAD[:2], BAD[2] | {"image": "\0"}], "NUL"),
        ([*BAD[:2], fbc_bundle("bad", "1.0.0", {"type": "olm.bundle.object", "value": {"data": "é"}})], "base64"),
        ([*BAD[:2], fbc_bundle("bad", "1.0.0", {"type": "olm.gvk.required"})], "must be a mapping"),
        ([*BAD[::2], BAD[1] | {"entries": "all"}], "entries must be a list"),
    ],
)
def test_a_bad_package_does_not_sink_the_rest(tmp_path, documents, cause):
    packages, (problem,) = read(write_catalog(tmp_path, [*documents, *GOOD]))
    assert list(packages) == ["good"]
    assert problem.startswith("catalog.json, line ")
    assert cause in problem
    assert "The package bad is left out." in problem


@pytest.mark.parametrize("broken", [b'{"schema": oops"]\n', b'{"schema": "\xff"}\n'])
def test_a_broken_document_is_placed_and_those_after_it_are_read(tmp_path, broken):
    (tmp_path / "index").write_bytes(json_lines(GOOD[:2]).encode() + broken + json_lines(GOOD[2:]).encode())
    packages, (problem,) = read(tmp_path)
    assert list(packages) == ["good"]
    assert problem.startswith("index, line 3: not valid")


def test_a_broken_yaml_document_is_placed_in_its_file(tmp_path):
    (tmp_path / "index").write_text(f"schema: note\n---\na: b: c\n---\n{yaml.write_documents(GOOD)}")
    packages, (problem,) = read(tmp_path)
    assert list(packages) == ["good"]
    assert problem.startswith("index, line 3: not valid YAML")


def test_a_document_that_is_too_large_ends_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(yaml, "_CHUNK", 100)
    monkeypatch.setattr(yaml, "MAX_STREAMED_DOCUMENT", 1000)
    packages, (problem,) = read(write_catalog(tmp_path, [*GOOD, fbc_package("big", description="x" * 5000)]))
    assert list(packages) == ["good"]
    assert "line 5: the document is too large" in problem


def test_stray_files_and_links_are_reported(tmp_path):
    root = write_catalog(tmp_path / "root", GOOD)
    (root / "README.md").write_text("Our operators\n")
    (root / "link").symlink_to(write_catalog(tmp_path / "elsewhere", fbc("other", "1.0.0")))
    packages, (readme, link) = read(root)
    assert list(packages) == ["good"]
    assert readme.startswith("README.md, line 1: has no schema")
    assert link.startswith("link: is a link")


def test_indexignore_is_tested_on_each_file_and_the_innermost_wins(tmp_path):
    for name in ("a/kept.yaml", "a/dropped.json", "b/wanted.json", "b/unwanted.yaml"):
        write_catalog(tmp_path, fbc(name[2:-5], "1.0.0"), name)
    (tmp_path / ".indexignore").write_text("*\n!*.yaml\n")
    (tmp_path / "b/.indexignore").write_text("!wanted.json\n/unwanted.yaml\n")
    packages, problems = read(tmp_path)
    assert (list(packages), problems) == (["kept", "wanted"], [])


@pytest.mark.parametrize("form", ["gztar", "zip"])
def test_an_archive_reads_as_its_folder_does(tmp_path, form):
    folder = write_catalog(tmp_path / "root", GOOD)
    archive = shutil.make_archive(tmp_path / "packed", form, tmp_path, "root")
    assert read(tmp_path / archive) == read(folder)


def test_a_missing_catalog_is_refused(tmp_path):
    with pytest.raises(InputError, match="nothing: No such file"):
        read(tmp_path / "nothing")


def release(root, version, channels="stable", skip_range=None, **spec):
    manifest = csv(version, customresourcedefinitions=owned(), **spec)
    manifest["metadata"] = {"name": f"widgets.v{version}", "annotations": {"olm.skipRange": skip_range or ""}}
    files = bundle_files(manifest)
    files["metadata/annotations.yaml"] += f"  operators.operatorframework.io.bundle.channels.v1: {channels}\n".encode()
    write_folder(files, root / "widgets" / version)
    return files


def test_a_folder_of_bundles_takes_its_graph_from_the_csvs(tmp_path):
    files = release(tmp_path, "1.0.0", "stable, fast")
    release(tmp_path, "2.0.0", "fast", "<2.0.0", replaces="widgets.v1.0.0", skips=["widgets.v1.5.0"])
    (tmp_path / "widgets/ci.yaml").write_text("reviewers: []\n")
    first, _, package = read_catalog(tmp_path)
    assert first == Inline("widgets", "widgets.v1.0.0", files)
    assert (package.default_channel, len(package.channels["stable"].edges)) == ("fast", 1)
    head = package.channels["fast"].edges[1]
    assert (head.predecessors, head.skip_range) == (("widgets.v1.0.0", "widgets.v1.5.0"), "<2.0.0")
    assert package.entries[head.name].provided_apis == (("example.com", "v1", "Widget"),)


def test_bundles_that_name_no_predecessor_follow_in_version_order_and_a_bad_one_is_left_out(tmp_path):
    for version in ("1.9.0", "1.10.0", "next"):
        release(tmp_path, version, skip_range="<1.0.0")
    packages, (problem,) = read(tmp_path)
    assert [edge.replaces for edge in packages["widgets"].channels["stable"].edges] == ["", "widgets.v1.9.0"]
    assert problem.startswith("widgets/next: 'next' is not a semantic version")
