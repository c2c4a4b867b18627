import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extensions.catalogs.reading import read_catalog
from extensions.catalogs.resolution import Installed, resolve
from extensions.errors import InputError
from tests.support.catalogs import demo_package, edge, fbc, fbc_deprecations, write_catalog

CHAIN = (edge("1.0.0"), edge("1.1.0", "1.0.0"), edge("2.0.0", "1.1.0"))


def hops(package, installed=None, **options):
    return [hop.version for hop in resolve(package, installed=installed and Installed(installed), **options).path]


def said(package, installed=None, **options):
    return " ".join(resolve(package, installed=installed and Installed(installed), **options).explanation)


def test_a_fresh_install_takes_the_newest_of_the_default_channel():
    package = demo_package(*CHAIN, fast=[edge("3.0.0", "2.0.0")])
    assert hops(package) == ["2.0.0"]
    assert "Not 3.0.0: not in the channel stable." in said(package)
    assert hops(package, "1.1.0", channels=["stable", "fast"]) == ["2.0.0", "3.0.0"]


def test_a_refusal_names_what_there_is():
    package = demo_package(*CHAIN, fast=[edge("3.0.0")])
    with pytest.raises(InputError, match=r"no channel 'beta'\. Choose from: fast, stable"):
        hops(package, channels=["beta"])
    with pytest.raises(InputError, match=r"It has 2\.0\.0, 1\.1\.0, 1\.0\.0\. These channels have one: fast"):
        hops(package, version="3.x")


def test_only_the_installed_packages_bundles_are_candidates(tmp_path):
    documents = [*fbc("demo", "1.0.0", "1.1.0"), *fbc("other", "1.0.0", "1.1.0", "2.0.0")]
    demo, _ = read_catalog(write_catalog(tmp_path, documents))
    assert [hop.name for hop in resolve(demo, installed=Installed("1.0.0")).path] == ["demo.v1.1.0"]


def test_a_skip_range_matches_a_prerelease_and_a_users_range_does_not():
    package = demo_package(edge("1.1.0-rc1"), edge("3.0.0", skip_range=">=1.0.0 !2.0.0 <3.0.0"))
    assert hops(package, "1.1.0-rc1") == ["3.0.0"]
    assert hops(package, "2.0.0") == []
    with pytest.raises(InputError, match=r"no version in the channel stable within 1\.x"):
        hops(package, "1.1.0-rc1", version="1.x")


def test_the_path_runs_through_a_skipped_version():
    edges = edge("1.0.0"), edge("2.0.0", "1.0.0"), edge("3.0.0", skips=["2.0.0"]), edge("4.0.0", "3.0.0")
    assert hops(demo_package(*edges), "1.0.0") == ["2.0.0", "3.0.0", "4.0.0"]


def test_a_dead_end_does_not_strand_it():
    package = demo_package(edge("1.0.0"), edge("1.1.0", "1.0.0"), edge("1.9.0", "1.0.0"), edge("2.0.0", "1.1.0"))
    assert hops(package, "1.0.0") == ["1.1.0", "2.0.0"]


def test_it_is_up_to_date_only_where_nothing_is_newer():
    package = demo_package(edge("1.0.0"), edge("2.0.0", skip_range="~1"))
    assert "up to date" in said(package, "2.0.0")
    assert "up to date" not in said(package, "1.0.0")
    assert "Not 2.0.0: no path" in said(package, "1.0.0")
    assert "The skipRange of 2.0.0 is not valid." in said(package, "1.0.0")


def test_it_takes_the_fewest_hops():
    assert hops(demo_package(*CHAIN, edge("3.0.0", "2.0.0", skip_range=">=1.1.0")), "1.0.0") == ["1.1.0", "3.0.0"]


def test_it_passes_through_versions_outside_the_range_and_stops_at_its_end():
    package = demo_package(*CHAIN, edge("3.0.0", "2.0.0"))
    assert hops(package, "1.0.0", version="2.x") == ["1.1.0", "2.0.0"]
    assert "passes through 1.1.0" in said(package, "1.0.0", version="2.x")
    assert "Not 3.0.0: outside the range 2.x." in said(package, "1.0.0", version="2.x")


@pytest.mark.parametrize(("installed", "named"), [("0.9.0", "0.9.0"), ("0.9.0+2", "0.9.0-2")])
def test_a_version_that_is_no_longer_listed_is_found_by_its_name(installed, named):
    package = demo_package(edge("1.0.0", named), edge("2.0.0", f"1{named}"))
    assert hops(package, installed) == ["1.0.0"]


def test_a_version_that_the_catalog_does_not_know_stays():
    resolution = resolve(demo_package(*CHAIN), installed=Installed("0.1.0"))
    assert (resolution.bundle.version, resolution.path) == ("0.1.0", [])
    assert "The catalog no longer lists 0.1.0." in resolution.explanation


def test_a_higher_release_needs_an_edge():
    package = demo_package(edge("1.0.0+2"), edge("1.0.0+10", "1.0.0+2"), edge("1.0.0+11"))
    assert hops(package) == ["1.0.0+11"]
    assert hops(package, "1.0.0+2") == ["1.0.0+10"]


def test_only_self_certification_downgrades_or_jumps():
    package = demo_package(*CHAIN)
    with pytest.raises(InputError, match=r"Going back to 1\.0\.0 needs the upgrade policy SelfCertified"):
        hops(package, "2.0.0", version="1.0.0")
    assert hops(package, "2.0.0", version="1.0.0", self_certified=True) == ["1.0.0"]
    assert hops(package, "1.0.0", self_certified=True) == ["2.0.0"]
    assert hops(package, "2.0.0", self_certified=True) == []


def test_a_deprecated_version_is_the_last_resort():
    package = demo_package(*CHAIN, deprecated=["2.0.0"])
    assert hops(package) == hops(package, "1.0.0") == ["1.1.0"]
    assert "Not 2.0.0: deprecated." in said(package)
    assert "2.0.0 is deprecated: It loses data." in said(package, version="2.x")
    assert hops(package, "2.0.0") == []


def test_deprecations_of_the_package_and_the_channel_are_told(tmp_path):
    notices = fbc_deprecations("demo", message="Use other.", channels={"stable": "Use fast."})
    (package,) = read_catalog(write_catalog(tmp_path, [*fbc("demo", "1.0.0"), notices]))
    assert "demo is deprecated: Use other. The channel stable is deprecated: Use fast." in said(package)


VERSIONS = ["1.0.0", "1.0.0+01", "1.1.0", "2.0.0-rc.1", "2.0.0", "3.0.0"]
SOME = st.lists(st.sampled_from(VERSIONS), max_size=2)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.tuples(*[SOME] * len(VERSIONS)), SOME, st.sampled_from(VERSIONS))
def test_hop_by_hop_it_comes_to_rest_in_any_graph(skips, deprecated, installed):
    edges = [edge(version, skips=skipped) for version, skipped in zip(VERSIONS, skips, strict=True)]
    package, visited = demo_package(*edges, deprecated=deprecated), [installed]
    while path := hops(package, visited[-1]):
        assert path[0] not in visited
        visited.append(path[0])
