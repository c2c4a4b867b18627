from types import SimpleNamespace

from redis import TimeoutError as RedisTimeout

from extensions.jobs import dispatch
from extensions.jobs.kinds import PASSES


def test_a_silent_redis_is_left_alone_for_a_while(db, django_capture_on_commit_callbacks, monkeypatch):
    clock, tried = SimpleNamespace(now=0), []

    def time_out(task, args):  # the real timeout would cost five seconds a time
        tried.extend(args)
        clock.now += 5
        raise RedisTimeout

    monkeypatch.setattr(dispatch, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(dispatch, "current_app", SimpleNamespace(send_task=time_out))
    monkeypatch.setitem(dispatch._resting, "until", 0)
    for row_id, pause in ((1, 0), (2, 9), (3, 1)):
        clock.now += pause
        with django_capture_on_commit_callbacks(execute=True):
            dispatch.send(PASSES.task, [row_id])
    assert tried == [1, 3]
