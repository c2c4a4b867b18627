from controlplane.cli import waiting
from extensions.models import Reason
from extensions.models.status import Trait


def test_every_reason_has_a_retry_time_and_all_but_one_a_next_step():
    assert all(0 < reason.facts.retry.first <= reason.facts.retry.longest for reason in Reason)
    assert [reason for reason in Reason if not reason.facts.next_step] == [Reason.HEALTHY]


def test_the_command_line_agrees_with_the_table_though_it_cannot_load_django():
    assert {*waiting.PERSON_REASONS, *waiting.UNPLANNED_REASONS, *waiting.GRANTED_REASONS} <= set(Reason)
    assert set(waiting.PERSON_REASONS) - set(waiting.HELD_REASONS) == set(Reason.having(Trait.DRIFT))
