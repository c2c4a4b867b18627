"""Nothing that is read from Redis is unpickled."""

import json
import pickle
from datetime import date

import pytest
from django.core.cache import cache
from kombu.exceptions import ContentDisallowed
from redis import Redis

from controlplane.celery import app
from extensions.actions.rates import seconds_to_wait


class Trace:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.fixture
def redis(stores, settings):
    cache.clear()
    with Redis.from_url(settings.REDIS_URL) as client:
        yield client
    cache.clear()


@pytest.fixture
def trace(tmp_path):
    trace = Trace(tmp_path / "unpickled")
    yield trace
    assert not trace.path.exists()


@pytest.mark.parametrize("value", [None, True, 7, 1.5, "7", "", "é\0", [1.25], {"a": [{"b": None}]}])
def test_a_value_is_stored_as_json_and_comes_back_the_same(redis, value):
    cache.set("key", value)
    assert json.loads(redis.get(cache.make_key("key"))) == value
    assert repr(cache.get("key", "missed")) == repr(value)


def test_a_number_can_be_added_to(redis):
    cache.set("key", 1)
    assert (cache.incr("key"), cache.count("key", 60), cache.get("key")) == (2, 3, 3)


def test_what_is_not_plain_data_is_refused(redis):
    with pytest.raises(TypeError):
        cache.set("key", date.min)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("version", [1, None])
def test_a_pickle_is_a_miss(redis, trace, protocol, version):
    redis.set(cache.make_key("key", version), pickle.dumps(trace, protocol))
    cache.set("other", "kept")
    assert cache.get("key", "missed") == "missed"
    assert cache.get_many(["key", "other"]) == {"other": "kept"}
    assert cache.get_or_set("key", lambda: "made") == "made"


def test_pages_sign_in_and_limits_work_with_a_pickle_in_every_entry(redis, trace, client, administrator):
    administrator.set_password("correct horse battery")
    administrator.save()
    for _ in range(2):
        client.logout()
        assert client.post("/accounts/login/", {"login": "administrator", "password": "wrong"}).status_code == 200
        signed_in = client.post("/accounts/login/", {"login": "administrator", "password": "correct horse battery"})
        assert signed_in.status_code == 302
        assert client.get("/").status_code == 200
        assert seconds_to_wait("use", 5, window=3600) == 0
        # Not a counter, since Redis would refuse to add to it and so be left alone for a while.
        keys = [key for key in redis.keys(cache.make_key("*")) if b":rate:" not in key]
        assert keys
        redis.mset(dict.fromkeys(keys, pickle.dumps(trace)))


def test_a_worker_refuses_a_pickled_message(redis, trace):
    with app.connection_for_write() as connection, connection.SimpleQueue("pickles") as queue:
        queue.put(pickle.dumps(trace), content_type="application/x-python-serialize", content_encoding="binary")
        message = queue.get_nowait()
        message.accept = app.amqp.TaskConsumer(connection).accept
        with pytest.raises(ContentDisallowed):
            message.decode()
        message.ack()
