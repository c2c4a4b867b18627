import gzip
import io
import tarfile

import pytest

from extensions.errors import InputError
from extensions.ingest.unpacking import MAX_BYTES, MAX_TAR_HEADER_BYTES, unpack_upload


def test_an_entry_is_refused_by_its_stated_size_even_where_it_would_be_skipped(tmp_path):
    member = tarfile.TarInfo(".git/pack")
    member.size = MAX_BYTES + 1
    with pytest.raises(InputError, match="unpacks to more than"):
        unpack_upload(io.BytesIO(gzip.compress(member.tobuf())), "catalog.tgz", tmp_path)


def test_an_oversized_header_is_not_read(tmp_path):
    member = tarfile.TarInfo("catalog.json")
    member.pax_headers = {"comment": "x" * MAX_TAR_HEADER_BYTES}
    with pytest.raises(InputError, match="damaged"):
        unpack_upload(io.BytesIO(gzip.compress(member.tobuf() + bytes(1024))), "catalog.tgz", tmp_path)
