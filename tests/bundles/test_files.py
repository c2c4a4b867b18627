import gzip
import io
import os
import stat
import tarfile
import zipfile
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.archives import MIB
from extensions.bundles.files import digest_of, pack, read_archive, read_path
from extensions.errors import InputError
from tests.support.bundles import as_tar, as_zip, bundle_files, write_folder

FILES = bundle_files()
as_plain_tar = partial(as_tar, mode="w")
each_format = pytest.mark.parametrize("archive", [as_tar, as_plain_tar, as_zip], ids=["tar.gz", "tar", "zip"])


def refusal(data):
    with pytest.raises(InputError, match=r"^upload: ") as caught:
        read_archive(data, "upload")
    return str(caught.value)


@each_format
@pytest.mark.parametrize("prefix", ["", "./", "widgets/", "./widgets/", "widgets\\"])
def test_an_archive_reads_the_same_with_or_without_a_wrapping_folder(archive, prefix):
    wrapped = {prefix + path: content for path, content in FILES.items()}
    assert read_archive(archive(wrapped | {"__MACOSX/": b"", "__MACOSX/x": b"", ".DS_Store": b""}), "upload") == FILES


def test_a_folder_and_its_archive_have_one_digest(tmp_path):
    folder = write_folder(FILES | {".git/HEAD": b""}, tmp_path / "widgets")
    (tmp_path / "widgets.zip").write_bytes(as_zip(FILES))
    assert digest_of(read_path(folder)) == digest_of(read_path(tmp_path / "widgets.zip")) == digest_of(FILES)


def test_the_digest_covers_paths_and_contents():
    assert len({digest_of(files) for files in ({"a": b"b"}, {"a": b"c"}, {"b": b"b"}, {"ab": b""})}) == 4


@pytest.mark.parametrize("files", [FILES, {"only/one/folder": b"x", "only/ü" + "n" * 200: b""}])
def test_packing_is_repeatable_and_reads_back_the_same(files):
    assert pack(files) == pack(dict(reversed(files.items())))
    assert read_archive(pack(files), "stored") == files


@each_format
@pytest.mark.parametrize("path", ["../x", "a/../../x", "/x", "..\\x", "C:\\x"])
def test_a_path_cannot_escape(archive, path):
    assert "points outside the bundle" in refusal(archive({path: b""}))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_link_in_a_tar_is_refused(kind):
    member = tarfile.TarInfo("link")
    member.type, member.linkname = kind, "target"
    assert "'link' is a link or a special file" in refusal(member.tobuf() + bytes(1024))


def test_a_link_in_a_zip_is_refused():
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    assert "'link' is a link" in refusal(as_zip({link: b"target"}))


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("csv.yaml")], ids=["pipe", "link"])
def test_a_link_or_a_pipe_in_a_folder_is_refused(tmp_path, make):
    make(write_folder(FILES, tmp_path) / "manifests/odd")
    with pytest.raises(InputError, match="'manifests/odd' is a link or a special file"):
        read_path(tmp_path)


@each_format
def test_two_entries_for_one_path_are_refused(archive):
    assert "'a' appears twice" in refusal(archive({"a": b"1", "./a": b"2"}))


@each_format
def test_too_many_files_are_refused(archive, monkeypatch):
    monkeypatch.setattr("extensions.bundles.files.MAX_FILES", 2)
    assert "more than 2 files" in refusal(archive(FILES))


@each_format
def test_too_much_content_is_refused(archive, monkeypatch):
    monkeypatch.setattr("extensions.bundles.files.MAX_UNPACKED_BYTES", MIB)
    assert "unpacks to more than 1 MiB" in refusal(archive({"a": bytes(MIB), "b": b"x"}))


def test_an_archive_is_bounded_before_and_after_decompression(monkeypatch):
    monkeypatch.setattr("extensions.bundles.files.MAX_ARCHIVE_BYTES", MIB)
    assert "larger than 1 MiB" in refusal(bytes(2 * MIB))
    assert "unpacks to more than" in refusal(gzip.compress(bytes(2 * MIB)))


def test_a_compression_method_that_cannot_be_bounded_is_refused():
    assert "other than deflate" in refusal(as_zip(FILES, zipfile.ZIP_BZIP2))


def test_a_tar_that_ends_between_two_files_is_not_taken_for_a_whole_one():
    data = as_plain_tar(FILES)
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        assert "cut short" in refusal(data[: archive.getmembers()[-1].offset])


@pytest.mark.parametrize(("offset", "byte"), [(24, 0), (32, 255), (46, 0)], ids=["size", "comment length", "name"])
def test_a_zip_whose_directory_hides_content_is_not_taken_for_a_whole_one(offset, byte):
    data = bytearray(as_zip(FILES))
    data[data.index(b"PK\x01\x02") + offset] = byte
    with pytest.raises(InputError):
        read_archive(bytes(data), "upload")


@pytest.mark.parametrize("data", [b"", b"kind: Secret", as_tar(FILES)[:-9], as_zip(FILES)[:-9]], ids=range(4))
def test_what_is_not_a_whole_archive_is_refused(data):
    assert "not a tar, tar.gz or zip archive" in refusal(data)


@each_format
@given(position=st.integers(0, 2000), byte=st.integers(0, 255))
def test_damage_anywhere_gives_every_file_or_an_input_error(archive, position, byte):
    data = bytearray(archive(FILES))
    data[position % len(data)] = byte
    try:
        files = read_archive(bytes(data), "upload")
    except InputError:
        return
    assert files.keys() == FILES.keys()
    assert files == FILES or archive is as_plain_tar  # which has no checksum of its content


@pytest.mark.parametrize(
    ("source", "path"),
    [("dist/Release.YML", "Release.YML"), ("C:\\dist\\a.json", "a.json"), ("/dev/stdin", "manifest.yaml")],
)
def test_a_single_manifest_is_a_bundle_of_one_file(source, path):
    data = b"apiVersion: v1\nkind: Secret\n"
    assert read_archive(data, source) == read_archive(pack({path: data}), "stored") == {path: data}


def test_a_single_manifest_is_bounded_like_an_archive(monkeypatch):
    monkeypatch.setattr("extensions.bundles.files.MAX_UNPACKED_BYTES", MIB)
    assert "more than 1 MiB" in refusal(b"apiVersion" * MIB)


@each_format
def test_an_archive_is_known_by_its_content_whatever_its_name(archive):
    assert read_archive(archive(FILES), "bundle.yaml") == FILES


def test_a_folder_may_wrap_the_bundle_too(tmp_path):
    write_folder(FILES, tmp_path / "widgets")
    assert read_path(tmp_path) == FILES


@pytest.fixture(params=["Chart.yaml", "kustomization.yaml"])
def linking(request, tmp_path):
    """The folder of a chart or a kustomization."""
    (tmp_path / "private").write_bytes(b"")
    return write_folder({request.param: b"a: b", "shared/a": b"text", ".git/config": b""}, tmp_path / "widgets")


def test_a_link_inside_a_chart_or_a_kustomization_is_followed(linking):
    (linking / "file").symlink_to("shared/a")
    (linking / "folder").symlink_to("shared")
    files = read_path(linking)
    assert files["file"] == files["folder/a"] == b"text"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../../private", "is a link that leaves"),
        ("../.git/config", "is a link that leaves"),
        ("..", "is a link to a folder that holds it"),
        ("odd", "Too many levels"),
        ("gone", "No such file"),
    ],
)
def test_a_link_that_leaves_or_loops_is_refused_by_name(linking, target, cause):
    (linking / "shared/odd").symlink_to(target)
    with pytest.raises(InputError, match=f"shared/odd.* {cause}"):
        read_path(linking)
