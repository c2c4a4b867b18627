"""`wait` and `get grant` end with 0 only for what is whole. The server is scripted, to hold each moment still."""

import pytest

from tests.cli.running import leastwise
from tests.cli.test_client import page, script, server, widgets  # noqa: F401

GRANTS, EXTENSIONS = "clusters/east/grants/", "clusters/east/extensions/"
UNPLANNED = (409, {"code": "conflict", "message": "These have not been planned:\nwidgets", "fields": {}})
GRANT = {"items": [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ops"}}]}


@pytest.mark.parametrize("options", [(), ("--version", "1.0.0")])
@pytest.mark.parametrize("reason", ["Pinned", "RevisionRejected", "RolledBack"])
def test_a_change_that_is_held_back_needs_a_person(server, reason, options):  # noqa: F811
    script(server, *(widgets("Ready", reason=reason, at=at) for at in "abc"))
    assert "needs a person" in leastwise("wait", "widgets", *options, code=5).stderr


def test_a_failed_hook_needs_a_person_in_an_uninstall_too(server):  # noqa: F811
    script(server, *(widgets("Blocked", reason="HookFailed", at=at) for at in "abc"))
    assert "needs a person" in leastwise("wait", "widgets", "--for", "Deleted", code=5).stderr


def test_a_stop_between_two_hops_is_not_the_end(server):  # noqa: F811
    between = widgets("Ready")
    between["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
    script(server, between)
    leastwise("wait", "widgets", "--timeout", "1s", code=4)


def test_a_clusters_grant_waits_until_all_are_planned(server):  # noqa: F811
    readings = [page(widgets("Pending", observed=0)), page(widgets("NeedsPermissions"))]
    server.routes |= {EXTENSIONS: readings, GRANTS: [UNPLANNED, GRANT]}
    assert "kind: Namespace" in leastwise("get", "grant", "--cluster", "east").stdout


@pytest.mark.parametrize(("state", "code"), [("Pending", 4), ("Blocked", 5)])
def test_a_clusters_grant_names_those_that_are_never_planned(server, state, code):  # noqa: F811
    server.routes |= {EXTENSIONS: [page(widgets(state))], GRANTS: [UNPLANNED]}
    result = leastwise("get", "grant", "--cluster", "east", "--timeout", "1s", code=code)
    assert (result.stdout, "widgets" in result.stderr) == ("", True)
    server.routes[GRANTS] = [GRANT]
    assert "leaves out widgets" in leastwise("get", "grant", "--cluster", "east", "--partial").stderr
    assert f"GET /api/v1/{GRANTS}?partial=true" in server.requests
