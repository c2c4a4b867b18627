from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from extensions.fleets.waves import MemberState, SetReason, SetState, Standing, Strategy, Wave, next_turn

NOW = datetime(2027, 1, 1, tzinfo=UTC)
READY, FAILED, BLOCKED, SKIPPED, WAITING = map(MemberState, ("Ready", "Failed", "Blocked", "Skipped", "Waiting"))
LIKELY = [READY] * 8 + [WAITING] * 6 + [state for state in MemberState if state != MemberState.UNMATCHED]

waves = st.lists(st.builds(Wave, st.just(""), st.sampled_from([0, 60]), st.booleans()), min_size=2, max_size=2)
strategies = st.builds(Strategy, waves, st.integers(0, 2), st.integers(0, 1), st.sets(st.integers(1, 2)))


@st.composite
def fleets(draw):
    members = []
    for number in range(draw(st.integers(0, 6))):
        state, since = draw(st.sampled_from(LIKELY)), timedelta(seconds=draw(st.sampled_from([0, 59, 60])))
        is_released = state != WAITING and draw(st.booleans())
        members.append(
            Standing(str(number), draw(st.integers(1, 3)), state, is_released, NOW - since if state == READY else None)
        )
    return members


@given(strategies, fleets())
def test_no_cluster_is_released_out_of_turn(strategy, members):
    turn = next_turn(strategy, members, NOW)
    for member in (each for each in members if each.cluster in turn.release):
        earlier = [each for each in members if each.wave < member.wave]
        failed = [each for each in members if each.wave == member.wave and each.state == FAILED]
        assert member.state == WAITING
        assert {each.state for each in earlier} <= {READY, FAILED, BLOCKED, SKIPPED}
        assert len(failed) + sum(each.state in (FAILED, BLOCKED) for each in earlier) <= strategy.tolerated_failures
        assert all(
            (NOW - each.ready_at).seconds >= strategy.wave(each.wave).soak_seconds for each in earlier if each.ready_at
        )
        assert not strategy.wave(member.wave).manual or member.wave in strategy.promoted
    if turn.release and strategy.max_concurrent:
        changing = [
            each
            for each in members
            if each.is_released and not each.ready_at and each.state not in (READY, FAILED, BLOCKED, SKIPPED)
        ]
        assert len(changing) + len(turn.release) <= strategy.max_concurrent
    assert (turn.reason == SetReason.COMPLETE) == all(each.state == READY for each in members)


@given(strategies, st.lists(st.integers(1, 3), max_size=6))
def test_a_healthy_fleet_gets_to_the_end(strategy, numbers):
    strategy, now = Strategy(strategy.waves, strategy.max_concurrent, promoted=(1, 2)), NOW
    members = [Standing(str(place), wave, WAITING) for place, wave in enumerate(numbers)]
    for _ in range(len(members) + 3):
        turn = next_turn(strategy, members, now)
        now = turn.again_at or now
        members = [
            each._replace(state=READY, ready_at=now) if each.cluster in turn.release else each for each in members
        ]
    assert turn.reason.state == SetState.READY


def test_a_cluster_is_in_the_first_wave_that_selects_it():
    strategy = Strategy([Wave("tier=canary"), Wave("region")])
    labelled = ({"tier": "canary", "region": "east"}, {"region": "east"}, {})
    assert list(map(strategy.wave_of, labelled)) == [1, 2, 3]


def test_a_cluster_that_fell_silent_long_after_its_change_takes_no_place():
    members = [Standing("new", 1, WAITING), Standing("old", 2, MemberState.UNREACHABLE, True, NOW)]
    assert next_turn(Strategy([Wave()], max_concurrent=1), members, NOW).release == ["new"]
