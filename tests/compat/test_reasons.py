from extensions.compat.reasons import NEEDS_CHANGE, NEEDS_GRANT, NEXT_STEPS, OUTCOMES, QUIET_REASONS, REASONS
from extensions.models import Reason


def test_every_reason_has_an_outcome_and_a_next_step():
    assert set(NEXT_STEPS) == set(Reason)
    assert set(OUTCOMES) == set(Reason) - {Reason.QUEUED}


def test_the_tables_say_what_they_did():
    assert (NEEDS_GRANT, NEEDS_CHANGE) == (("NeedsPermissions", 2, 60), ("Blocked", 5, 60))
    assert set(QUIET_REASONS) >= {"Healthy", "Removing", "Paused", "Frozen", "RevisionRejected", "HookRunning"}
    assert REASONS[1] == ("AwaitingApproval", "RevisionRejected")
