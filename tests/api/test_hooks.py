import pytest

from tests.support.charts import chart_files
from tests.support.hook_runs import failed_hook


@pytest.fixture
def hook(operator):
    return failed_hook(operator.declare(files=chart_files()).run_pass())


@pytest.fixture
def hooks(operator):
    return f"clusters/lab/extensions/{operator.name}/hooks/"


def test_a_member_reads_why_a_hook_failed_and_retries_it(teammate_api, hook, hooks):
    [row] = teammate_api.rows(hooks)
    assert row.items() >= {"revision": 1, "event": "pre-install", "message": hook.message, "holds_up": True}.items()
    retried = teammate_api.call(202, "POST", f"{hooks}{hook.pk}/retry/")
    assert (retried["state"], retried["attempt"]) == ("Pending", 2)
    teammate_api.call(409, "POST", f"{hooks}{hook.pk}/retry/")


def test_only_an_approver_skips_a_hook_and_says_why(admin_api, teammate_api, hook, hooks):
    skip = f"{hooks}{hook.pk}/skip/"
    teammate_api.call(403, "POST", skip, {"note": "It ran by hand."})
    assert "note" in admin_api.call(400, "POST", skip, {})["fields"]
    skipped = admin_api.call(200, "POST", skip, {"note": "It ran by hand."})
    assert (skipped["state"], skipped["skipped_by"], skipped["holds_up"]) == ("Skipped", "administrator", False)


def test_a_hook_is_reached_only_through_its_own_extension(admin_api, hook, new_operator):
    other = new_operator().declare()
    admin_api.call(404, "POST", f"clusters/lab/extensions/{other.name}/hooks/{hook.pk}/retry/")
