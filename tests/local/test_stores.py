import psycopg
import pytest
import redis

from controlplane.local.stores import Postgres, Redis
from controlplane.local.supervisor import Supervisor


def test_postgres_wants_its_password_and_keeps_data_in_a_deep_private_folder(tmp_path):
    private = tmp_path / ("deep " * 30)
    private.mkdir(mode=0o700)
    postgres = Postgres(private / "postgres", "right", durable=False)
    with Supervisor(tmp_path / "logs") as supervisor:
        postgres.start(supervisor)
        with psycopg.connect(postgres.url) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 'é' AS letter")
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(postgres.url.replace("right", "wrong"))

    with Supervisor(tmp_path / "logs") as supervisor:
        postgres.start(supervisor)
        with psycopg.connect(postgres.url) as connection:
            assert connection.execute("SELECT letter FROM kept").fetchall() == [("é",)]


def test_redis_wants_its_password(tmp_path):
    server = Redis(tmp_path / "redis", "right")
    with Supervisor(tmp_path / "logs") as supervisor:
        server.start(supervisor)

        assert redis.from_url(server.url).ping()
        with pytest.raises(redis.AuthenticationError):
            redis.from_url(server.url.replace(":right@", "")).ping()
