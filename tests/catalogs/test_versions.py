from itertools import pairwise

import pytest

from extensions.catalogs.versions import Version
from extensions.errors import InputError


def test_releases_order_after_their_version_and_before_the_next():
    texts = "1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha+2 1.0.0-alpha.1 1.0.0 1.0.0+2 1.0.0+10 1.0.0+a 1.0.1 1.10.0"
    assert all(earlier < later for earlier, later in pairwise(map(Version.parse, texts.split())))


@pytest.mark.parametrize("text", ["1.0.0+007", "1.0.0+" + "a" * 21, "v1.0.0"])
def test_what_is_no_release_does_not_count_but_is_kept(text):
    assert Version.parse(text) == Version.parse("1.0.0")
    assert str(Version.parse(text)) == text


@pytest.mark.parametrize("text", ["", "1.0", "01.0.0", "1.0.0-01", "1.0.0\n", "latest", "1.0." + "9" * 5000])
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="not a semantic version"):
        Version.parse(text)
