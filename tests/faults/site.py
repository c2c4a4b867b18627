"""Leastwise as in production: a web server, two workers and two watchers, which share only Postgres and Redis."""

import contextlib
import os
import threading
from pathlib import Path

import psycopg
import urllib3
from psycopg.rows import namedtuple_row

from controlplane.local.datadir import DataDir
from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.stores import Postgres, Redis
from controlplane.local.supervisor import Service, Supervisor, python
from tests.events.receiver import Receiver
from tests.support import until
from tests.support.cluster import OwnCluster
from tests.support.product import user_environment
from tests.support.rest import RestClient

ROOT = Path(__file__).parents[2]
WORKERS, WATCHERS = ("worker-1", "worker-2"), ("watcher-1", "watcher-2")


class Site:
    def __init__(self, folder, supervisor, receiver, lease_seconds):
        self.supervisor, self.receiver = supervisor, receiver
        self.traps = folder / "traps"
        self.traps.mkdir()
        self.url = f"http://{LOOPBACK}:{free_port()}"
        self.operating = threading.Lock()  # held while a process is down on purpose
        data, sandbox = DataDir(folder), Sandbox(folder / "sandbox", audited=True, durable=False)
        secrets = data.secrets()
        self.postgres = Postgres(folder / "postgres", secrets.postgres_password, durable=False)
        self.redis = Redis(folder / "redis", secrets.redis_password)
        for server in (sandbox, self.postgres, self.redis):
            server.start(supervisor)
        env = user_environment() | {
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "LEASTWISE_URL": self.url,
            "LEASTWISE_ALLOW_LOOPBACK": "true",
            "LEASTWISE_SECRET_KEY": secrets.secret_key,
            "LEASTWISE_ENCRYPTION_KEYS": secrets.encryption_key,
            "LEASTWISE_LEASE_SECONDS": str(lease_seconds),
            "DJANGO_SETTINGS_MODULE": "tests.faults.settings",
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
            "FAULT_TRAPS": str(self.traps),
        }
        supervisor.run(Service("migrate", python("controlplane.local.database", folder), folder, env))
        roles = {
            "web": ["web", "--bind", self.url.removeprefix("http://")],
            **{name: ["worker", "--concurrency", "3"] for name in WORKERS},
            **{name: ["watcher"] for name in WATCHERS},
        }
        for name, role in roles.items():
            supervisor.start(Service(name, python("controlplane.cli", *role), folder, env))
        sandbox.finish_starting(supervisor)
        self.kube = OwnCluster(sandbox, supervisor)
        self.token = data.secrets().admin_token
        self.api = RestClient(self.url, self.token)
        until(self._is_serving, "the web server", 120)

    def rows(self, query, *parameters):
        with psycopg.connect(self.postgres.url, row_factory=namedtuple_row) as database:
            return database.execute(query, parameters).fetchall()

    @contextlib.contextmanager
    def without(self, name):
        service = self.supervisor.children[name].service
        with self.operating:
            self.supervisor.stop(name)
            try:
                yield
            finally:
                self.supervisor.start(service)
                until(service.is_ready, f"{name} to be back", 120)

    def await_revival(self):
        """Until whatever was killed runs again."""
        children = self.supervisor.children
        until(lambda: all(child.process.poll() is None for child in list(children.values())), "restarts", 60)

    def revive_until(self, done):
        """As a Deployment would."""
        while not done.wait(0.2):
            with self.operating:
                list(self.supervisor.revive())

    def _is_serving(self):
        self.supervisor.require_running()
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return self.api.request("GET", "me/")[0] == 200


@contextlib.contextmanager
def running_site(folder, lease_seconds):
    receiver, done = Receiver(), threading.Event()
    with Supervisor(folder / "logs") as supervisor:
        site = Site(folder, supervisor, receiver, lease_seconds)
        reviver = threading.Thread(target=site.revive_until, args=[done])
        reviver.start()
        try:
            yield site
        finally:
            done.set()
            reviver.join()
            receiver.stop()
