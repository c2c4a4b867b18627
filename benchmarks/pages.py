"""Pages and REST lists with 2,000 extensions and a million events, against 20 extensions and 10,000 events.

Each fleet has its own Postgres, Redis and web role, and the two are asked in turn over HTTP. A list is asked for as
many rows as both fleets can show, so that a ratio says what the size of the fleet costs, not that of the page.
"""

import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import redis
import urllib3
from cryptography.fernet import Fernet

from benchmarks.report import Options, Row, progress
from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.stores import Postgres, Redis
from controlplane.local.supervisor import Service, Supervisor, python

SMALL, LARGE = 20, 2000
MUST, AIM = 2, 1.2
CHECKOUT = Path(__file__).parent.parent
PEOPLE = ("administrator", "member")
METRICS_TOKEN = secrets.token_hex()
LAST_MONTH = (datetime.now(UTC) - timedelta(days=30)).date()

# The member's team has app-0005, on cluster-1.
PAGES = {
    "Overview": "/",
    "An extension": "/clusters/cluster-1/extensions/app-0005/",
}
LISTS = {
    "Extensions": "/extensions/?",
    "Extensions, searched": "/extensions/?q=app-0005",
    "Extensions, filtered": "/extensions/?cluster=cluster-1&state=Ready",
    "Events": "/events/?",
    "Events, searched for a common word": "/events/?q=drifted",
    "Events, searched for one name": "/events/?q=app-0005",
    "Events, searched in vain": "/events/?q=nowhere",
    "Events, filtered": "/events/?cluster=cluster-1&type=Warning",
    "Events of one extension": "/events/?extension=app-0005",
    "Events until last month": f"/events/?until={LAST_MONTH}",
    "Events, sorted": "/events/?sort=-reason",
    "Audits": "/audits/?",
    "Audits, searched": "/audits/?q=app-0005",
    "Accounts": "/service-accounts/?",
    "Accounts, searched and filtered": "/service-accounts/?q=app&team=team-0",
    "Namespaces": "/namespaces/?",
    "Namespaces, searched and filtered": "/namespaces/?q=app&cluster=cluster-1",
    "REST extensions": "/api/v1/extensions/?",
    "REST extensions, filtered": "/api/v1/extensions/?state=Ready&cluster=cluster-1",
    "REST events": "/api/v1/events/?",
    "REST events, filtered": "/api/v1/events/?cluster=cluster-1&extension=app-0005&type=Warning",
    "REST audits": "/api/v1/audits/?",
    "REST accounts": "/api/v1/clusters/cluster-1/service-accounts/?",
    "REST namespaces": "/api/v1/clusters/cluster-1/namespaces/?",
    "REST reviews": "/api/v1/reviews/?",
}


@dataclass(frozen=True)
class Site:
    pool: urllib3.HTTPConnectionPool
    cache: redis.Redis
    headers: dict[str, dict[str, str]]

    def get(self, person: str, path: str) -> bytes:
        reply = self.pool.request("GET", path, headers=self.headers[person], redirect=False)
        if reply.status != 200:
            raise RuntimeError(f"{path} answered {reply.status} to the {person}.")
        return reply.data

    def rows(self, person: str, path: str) -> int:
        body = self.get(person, path)
        return len(json.loads(body)["results"]) if path.startswith("/api/") else max(body.count(b"<tr>") - 1, 0)

    def milliseconds(self, person: str, path: str, *, cold: bool) -> float:
        if cold:
            self.cache.flushdb()
        began = time.perf_counter()
        self.get(person, path)
        return (time.perf_counter() - began) * 1000


def measure(options: Options) -> Iterator[Row]:
    with Supervisor(options.scratch) as one, Supervisor(_folder(options, "logs")) as other:
        sites = _site(one, _folder(options, "small"), SMALL), _site(other, _folder(options, "large"), LARGE)
        rows = []
        for row in _compare_all(sites, options.repeats):
            rows.append(row)
            yield row
    worst = max(rows, key=lambda row: row.value)
    yield Row("Pages: the median ratio", median(row.value for row in rows), "times", MUST, AIM, f"{len(rows)} rows")
    yield Row("Pages: the worst ratio", worst.value, "times", MUST, AIM, worst.title)


def _compare_all(sites: tuple[Site, Site], repeats: int) -> Iterator[Row]:
    yield _compare(sites, repeats, "/metrics", "scraper", "/metrics")
    for person in PEOPLE:
        for title, path in PAGES.items():
            yield _compare(sites, repeats, title, person, path)
        yield _compare(sites, repeats, "Overview with an empty cache", person, "/", cold=True)
        for title, path in LISTS.items():
            shown = min(site.rows(person, path) for site in sites)
            same_size = f"{path}&limit={max(shown, 1)}"
            yield _compare(sites, repeats, f"{title} ({shown} shown)", person, same_size)


def _compare(sites: tuple[Site, Site], repeats: int, title: str, person: str, path: str, *, cold: bool = False) -> Row:
    _, *turns = ([site.milliseconds(person, path, cold=cold) for site in sites] for _ in range(repeats + 1))
    small, large = (median(times) for times in zip(*turns, strict=True))
    return Row(f"{title}, as the {person}", large / small, "times", MUST, AIM, f"{large:.1f} ms against {small:.1f} ms")


def _folder(options: Options, name: str) -> Path:
    (options.scratch / name).mkdir()
    return options.scratch / name


def _site(supervisor: Supervisor, folder: Path, extensions: int) -> Site:
    progress(f"Filling a database with {extensions:,} extensions")
    postgres = Postgres(folder / "postgres", secrets.token_hex(), durable=False)
    cache = Redis(folder / "redis", secrets.token_hex())
    postgres.start(supervisor)
    cache.start(supervisor)
    env = {name: value for name, value in os.environ.items() if not name.startswith("LEASTWISE_")} | {
        "DJANGO_SETTINGS_MODULE": "controlplane.settings",
        "DATABASE_URL": postgres.url,
        "REDIS_URL": cache.url,
        "LEASTWISE_SECRET_KEY": secrets.token_hex(),
        "LEASTWISE_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "LEASTWISE_METRICS_TOKEN": METRICS_TOKEN,
        "LEASTWISE_API_CALLS_PER_SECOND": "100000",
    }
    logins, port = folder / "logins.json", free_port()
    supervisor.run(Service("fill", python("benchmarks.pages_fleet", str(extensions), logins), CHECKOUT, env))
    web = python("controlplane.cli", "web", "--bind", f"{LOOPBACK}:{port}")
    supervisor.start(Service("web", web, CHECKOUT, env, is_ready=lambda: _listens(port)))
    supervisor.wait_until_ready("web")
    headers = json.loads(logins.read_text()) | {"scraper": {"Authorization": f"Bearer {METRICS_TOKEN}"}}
    return Site(urllib3.HTTPConnectionPool(LOOPBACK, port, timeout=120), redis.Redis.from_url(cache.url), headers)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
