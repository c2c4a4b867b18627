from types import SimpleNamespace

from redis import TimeoutError as RedisTimeout

from extensions import wake


def test_a_silent_redis_is_left_alone_for_a_while(db, django_capture_on_commit_callbacks, monkeypatch):
    clock, tried = SimpleNamespace(now=0), []

    def time_out(task, args):  # the real timeout would cost five seconds a time
        tried.extend(args)
        clock.now += 5
        raise RedisTimeout

    monkeypatch.setattr(wake, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(wake, "current_app", SimpleNamespace(send_task=time_out))
    monkeypatch.setitem(wake._resting, "until", 0)
    for row_id, pause in ((1, 0), (2, 9), (3, 1)):
        clock.now += pause
        with django_capture_on_commit_callbacks(execute=True):
            wake.send(wake.RECONCILE, [row_id])
    assert tried == [1, 3]
