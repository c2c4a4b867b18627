import pytest

from extensions.catalogs.versions import Version, parse_catalog_range, parse_user_range
from extensions.errors import InputError

# A range, versions inside it, and versions outside it.
IN_BOTH = [
    (">=1.2.3 <2.3.4", "1.2.3 2.3.3", "1.2.2 2.3.4"),
    (">= 1.2.3", "1.2.3 9.0.0", "1.2.2"),
    ("!=1.2.3", "1.2.2 1.2.4", "1.2.3"),
    ("1.2.3", "1.2.3", "1.2.2 1.2.4"),
    (">=v1.2.3", "1.2.3", "1.2.2"),
    ("<v1.4.0", "1.3.9", "1.4.0"),
    (">2.7.3-final", "2.7.3 2.7.3-g", "2.7.3-final"),
    (">=3.6.x <3.18.0", "3.6.0 3.17.9", "3.5.9 3.18.0"),
    ("<1.0.0 || >2.0.0 <3.0.0", "0.9.0 2.5.0", "1.5.0 3.0.0"),
    ("1.2.x", "1.2.0 1.2.99", "1.1.9 1.3.0"),
    (">=1.2.x", "1.2.0 5.0.0", "1.1.9"),
    ("<=2.x", "0.0.1 2.99.0", "3.0.0"),
    ("1.x.x", "1.0.0 1.9.9", "0.9.9 2.0.0"),
    ("!=1.2.x", "1.1.9 1.3.0", "1.2.0 1.2.9"),
    ("1.0.0+1", "1.0.0 1.0.0+2", "1.0.1"),
    (">=1.0.0-0 <2.0.0", "1.5.0-rc.1 2.0.0-rc.1 1.0.0-rc.1", "2.0.0"),
]
ONLY_FOR_USERS = [
    (">=1.2.3, <2.3.4", "1.2.3 2.3.3", "1.2.2 2.3.4"),
    ("=>1.2.3", "1.2.3 2.0.0", "1.2.2"),
    ("=<1.2.3", "1.2.3 1.0.0", "1.2.4"),
    ("~>1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
    ("<1.2.3||>2.3.4", "1.2.2 2.3.5", "1.2.3 2.3.4"),
    (">=3.0, <3.6", "3.0.0 3.5.9", "2.9.9 3.6.0"),
    (">=3.0 <3.6", "3.0.0 3.5.9", "2.9.9 3.6.0"),
    ("1.2.X", "1.2.0 1.2.9", "1.1.9 1.3.0"),
    ("1.2.*", "1.2.0 1.2.9", "1.1.9 1.3.0"),
    ("*", "0.0.0 99.0.0", "1.0.0-rc.1"),
    ("1.2", "1.2.0 1.2.9", "1.1.9 1.3.0"),
    (">1.2", "1.3.0", "1.2.9"),
    ("<=1.2", "1.2.9", "1.3.0"),
    ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
    ("~2.3", "2.3.0 2.3.9", "2.2.9 2.4.0"),
    ("~1", "1.0.0 1.9.0", "0.9.0 2.0.0"),
    ("^1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0"),
    ("^0.2.3", "0.2.3 0.2.9", "0.2.2 0.3.0"),
    ("^0.0.3", "0.0.3", "0.0.2 0.0.4"),
    ("^0.0", "0.0.0 0.0.9", "0.1.0"),
    ("^0", "0.0.0 0.9.0", "1.0.0"),
    ("^1.0.0-0", "1.0.0-rc.1 1.5.0-rc.1", "2.0.0-rc.1"),
]
ONLY_IN_CATALOGS = [
    ("==1.2.3", "1.2.3", "1.2.4"),
    ("!1.2.3", "1.2.4", "1.2.3"),
    ("1.2.3 - 2.3.4", "", "1.2.3 2.0.0 2.3.4"),
]
IN_NEITHER = ["1.2.3.4", "01.2.3", "1.Y", ">1.2.3 && <2.3.4", "", ">=", "1.0.0 ||", "1.0.0,", "1.0.0 " * 200]


def matched(allowed, versions):
    return [text for text in versions.split() if Version.parse(text) in allowed]


@pytest.mark.parametrize(("text", "inside", "outside"), IN_BOTH + ONLY_FOR_USERS)
def test_a_users_range_holds_what_it_says(text, inside, outside):
    assert matched(parse_user_range(text), f"{inside} {outside}") == inside.split()


@pytest.mark.parametrize(("text", "inside", "outside"), IN_BOTH + ONLY_IN_CATALOGS)
def test_a_catalogs_range_holds_what_it_says(text, inside, outside):
    assert matched(parse_catalog_range(text), f"{inside} {outside}") == inside.split()


@pytest.mark.parametrize("text", IN_NEITHER + [row[0] for row in ONLY_IN_CATALOGS], ids=lambda text: text[:20])
def test_a_user_may_not_write(text):
    with pytest.raises(InputError, match="version range"):
        parse_user_range(text)


@pytest.mark.parametrize("text", IN_NEITHER + [row[0] for row in ONLY_FOR_USERS], ids=lambda text: text[:20])
def test_a_catalog_may_not_write(text):
    with pytest.raises(InputError, match="version range"):
        parse_catalog_range(text)


def test_only_a_catalogs_range_holds_prereleases_without_naming_one():
    prereleases = "1.5.0-rc.1 2.0.0-rc.1 1.0.0-rc.1"
    assert matched(parse_user_range(">=1.0.0 <2.0.0"), prereleases) == []
    assert matched(parse_catalog_range(">=1.0.0 <2.0.0"), prereleases) == ["1.5.0-rc.1", "2.0.0-rc.1"]


def test_a_prerelease_opens_only_its_own_alternative():
    assert matched(parse_user_range("^1.0.0-0 || 2.x"), "1.1.0-rc.1 2.1.0-rc.1") == ["1.1.0-rc.1"]
