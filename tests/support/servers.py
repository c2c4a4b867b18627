"""Django's settings for tests, and the real Postgres and Redis behind them, which start when a test needs them."""

import os
import secrets
import tempfile
from importlib.util import find_spec
from pathlib import Path

import django
import pytest
from cryptography.fernet import Fernet
from django.conf import settings

from controlplane.local.stores import Postgres, Redis
from controlplane.local.supervisor import Supervisor

STORES = pytest.StashKey[tuple[Postgres, Redis]]()


def pytest_configure(config):
    if config.getoption("numprocesses") and not hasattr(config, "workerinput"):
        return  # this process only hands out tests, and those that run them would inherit its settings
    scratch = tempfile.TemporaryDirectory(prefix="leastwise-tests-")
    config.add_cleanup(scratch.cleanup)
    postgres = Postgres(Path(scratch.name, "postgres"), secrets.token_hex(), durable=False)
    redis = Redis(Path(scratch.name, "redis"), secrets.token_hex())
    config.stash[STORES] = postgres, redis

    for name in [name for name in os.environ if name.startswith("LEASTWISE_")]:
        del os.environ[name]  # a developer's own settings
    os.environ.update(
        DJANGO_SETTINGS_MODULE="controlplane.settings",
        DJANGO_ALLOW_ASYNC_UNSAFE="true",  # Playwright leaves an event loop running in the tests' thread
        DATABASE_URL=postgres.url,
        REDIS_URL=redis.url,
        LEASTWISE_ALLOW_LOOPBACK="true",
        LEASTWISE_API_CALLS_PER_SECOND="100000",  # a client in the same process can outrun the default
        LEASTWISE_CLUSTER_PATIENCE_SECONDS="30",  # a pass that a busy machine made step aside would say nothing
        LEASTWISE_SECRET_KEY=secrets.token_hex(),
        LEASTWISE_ENCRYPTION_KEYS=Fernet.generate_key().decode(),
    )
    django.setup()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow on purpose
    settings.WHITENOISE_AUTOREFRESH = True  # or each new client would first index every static file
    if find_spec("tests.support.cast"):
        config.pluginmanager.import_plugin("tests.support.cast")  # only now, because it imports models


@pytest.fixture(scope="session")
def stores(servers, pytestconfig, tmp_path_factory):
    """Postgres and Redis, running where the settings expect them. Database tests get this without asking."""
    with Supervisor(tmp_path_factory.mktemp("store-logs")) as supervisor:
        for store in pytestconfig.stash[STORES]:
            store.start(supervisor)
        yield supervisor


@pytest.fixture(scope="session")
def django_db_modify_db_settings(stores):
    """pytest-django asks for this just before it creates the test database."""
