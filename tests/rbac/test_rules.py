import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.rbac.rules import Permission, PermissionSet, permissions_of_scoped, scoped_rules

permissions = st.one_of(
    st.builds(
        Permission,
        namespace=st.sampled_from(["", "a", "b"]),
        verb=st.sampled_from(["get", "list", "*"]),
        group=st.sampled_from(["", "apps", "*"]),
        resource=st.sampled_from(["pods", "pods/log", "*/log", "*"]),
        name=st.sampled_from([None, "", "x", "*"]),
        url=st.just(""),
    ),
    st.builds(
        lambda verb, url: Permission("", verb, url=url),
        st.sampled_from(["get", "*"]),
        st.sampled_from(["/metrics", "/m*", "/m**", "*"]),
    ),
)


@given(st.sets(permissions))
def test_permissions_survive_being_written_as_rules(held):
    assert permissions_of_scoped(scoped_rules(held)) == held


@given(st.sets(permissions))
def test_the_narrowest_form_allows_all_that_the_whole_did(held):
    narrowest = PermissionSet(PermissionSet(held).narrowest())
    assert all(map(narrowest.covers, held))


@pytest.mark.parametrize(
    ("held", "wanted", "covers"),
    [
        (Permission("", "get", "", "pods"), Permission("a", "get", "", "pods", "x"), True),
        (Permission("a", "get", "", "pods"), Permission("", "get", "", "pods"), False),
        (Permission("", "get", "", "pods", "*"), Permission("", "get", "", "pods", "x"), False),
        (Permission("", "get", "", "*/log"), Permission("", "get", "", "pods/log"), True),
        (Permission("", "get", "", "pods/*"), Permission("", "get", "", "pods/log"), False),
        (Permission("", "*", "*", "*"), Permission("", "get", url="/metrics"), False),
    ],
)
def test_coverage_follows_rbac(held, wanted, covers):
    assert PermissionSet([held]).covers(wanted) == covers
