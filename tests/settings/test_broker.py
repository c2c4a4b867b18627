import pytest
from kombu import Connection

from controlplane.connections import broker_url


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("unix://:secret@/run/redis.sock?db=2", {"path": "/run/redis.sock"}),
        ("redis://:secret@127.0.0.1:1/2", {"host": "127.0.0.1", "port": 1}),
    ],
)
def test_celery_takes_a_redis_url_to_mean_what_the_cache_does(url, place):
    transport = Connection(broker_url(url)).transport
    channel = transport.Channel.__new__(transport.Channel)
    channel.connection = transport
    assert (place | {"db": 2, "password": "secret"}).items() <= channel._connparams().items()
