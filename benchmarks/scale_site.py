# ruff: noqa: S608 (the queries are put together from constants)
"""`leastwise up` beside an audited API server, and gauges on both. The gauges read /proc, so they need Linux."""

import contextlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg

from controlplane.local.datadir import DataDir
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import Supervisor
from tests.support import until
from tests.support.product import Product, running

CLUSTER = "clusters/lab/"
PATIENCE_SECONDS = 1200
# By a word of the command. Whatever a process starts belongs to its role.
ROLES = {
    "watcher": "watcher",
    "worker": "workers",
    "web": "web",
    "postgres": "Postgres",
    "redis-server": "Redis",
}


class Site:
    def __init__(self, product: Product, sandbox: Sandbox, database: psycopg.Connection) -> None:
        self.api, self.kube = product.client, sandbox.admin
        self.login = {"LEASTWISE_SERVER": product.url, "LEASTWISE_TOKEN": product.token}
        self._root, self._audit_log, self._database = product.process.pid, sandbox.audit_log, database
        self.kubeconfig = sandbox.create_identity()
        cluster = self.api.call("POST", "clusters/", {"name": "lab", "kubeconfig": self.kubeconfig})
        self.identity, self.default_budget = cluster["identity"], cluster["watch_budget"]

    def ask(self, query: str, *parameters: Any) -> Any:
        """The one value of a query. Waiting through REST would be a load of its own."""
        cursor = self._database.execute(query, parameters or None)
        return cursor.fetchone()[0] if cursor.description else None

    def await_none(self, rows: str) -> None:
        until(lambda: not self.ask(f"SELECT EXISTS (SELECT FROM {rows})"), f"no {rows}", PATIENCE_SECONDS, pause=0.25)

    def await_rest(self) -> None:
        """Until the passes that are due have run, and their events are delivered."""
        self.await_none("extensions_extension WHERE due_at <= now() OR lease IS NOT NULL")
        self.await_none("extensions_delivery WHERE state = 'Pending'")

    @contextlib.contextmanager
    def surveys_put_off(self) -> Iterator[None]:
        """They yield to passes for only some minutes, which would count against the larger install alone.

        The scheduler sends no other survey to a cluster on which one is under way.
        """
        account = {"namespace": "default", "name": "placeholder"}
        self.api.call("POST", f"{CLUSTER}service-accounts/", account)
        row = "account_id = (SELECT id FROM extensions_serviceaccount WHERE name = 'placeholder')"
        hold = f"UPDATE extensions_accountreview SET leased_until = now() + interval '1 day' WHERE {row}"
        until(lambda: self.ask(f"SELECT count(surveyed_at) FROM extensions_accountreview WHERE {row}"), "a survey", 600)
        self.ask(hold)
        yield
        self.unregister("default/placeholder")

    def unregister(self, account: str) -> None:
        """Again, where it has crossed a survey or an event of that account."""
        until(lambda: self.api.request("DELETE", f"{CLUSTER}service-accounts/{account}/")[0] < 300, f"{account} to go")

    def cpu_seconds(self) -> Counter[str]:
        """By role, with the processes that have ended."""
        used: Counter[str] = Counter()
        for pid, role in self._processes():
            with contextlib.suppress(OSError):
                used[role] += sum(map(int, _stat(pid)[11:15])) / os.sysconf("SC_CLK_TCK")
        return used

    def megabytes(self) -> Counter[str]:
        """Proportional set size by role, so that what forks share counts once."""
        used: Counter[str] = Counter()
        for pid, role in self._processes():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                sizes = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
                used[role] += sum(map(int, sizes)) * 1024 / 1e6
        return used

    def watcher_sockets(self) -> int:
        """Its connections to the API server."""
        pid, port = self._watcher(), f":{int(self.kube.server.rpartition(':')[2]):04X}"
        table = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
        to_server = {f"socket:[{row[9]}]" for row in table if row[2].endswith(port)}
        return sum(os.path.realpath(fd).rpartition("/")[2] in to_server for fd in Path(f"/proc/{pid}/fd").iterdir())

    def api_server_megabytes(self) -> float:
        """Its live heap and its stacks, after a collection. What it has resident follows its past peaks."""
        profile = self.kube.call("GET", "/debug/pprof/heap?gc=1&debug=1")["message"]
        return sum(map(int, re.findall(r"^# (?:HeapAlloc|Stack) = (\d+)", profile, re.MULTILINE))) / 1e6

    @contextlib.contextmanager
    def requests(self) -> Iterator[Counter[str]]:
        """Filled at the end with what Leastwise asked meanwhile: each is a `watch`, a `write` or a `read`."""
        counted: Counter[str] = Counter()
        start = self._audit_log.stat().st_size
        yield counted
        with self._audit_log.open("rb") as log:
            log.seek(max(start - 1, 0))
            log.readline()  # to the start of a line
            for event in (json.loads(line) for line in log if line.endswith(b"\n")):
                is_watch_end = event["verb"] == "watch" and event["stage"] == "ResponseComplete"
                if event["user"].get("username") == self.identity and not is_watch_end:
                    counted[_nature(event)] += 1

    def _watcher(self) -> int:
        return next(pid for pid, role in self._processes() if role == "watcher")

    def _processes(self) -> Iterator[tuple[int, str]]:
        parents = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                parents[int(entry.name)] = int(_stat(int(entry.name))[1])
        waiting = [(self._root, "up")]
        while waiting:
            pid, role = waiting.pop()
            yield pid, role
            children = (child for child, parent in parents.items() if parent == pid)
            waiting += [(child, _role(child) if pid == self._root else role) for child in children]


def _stat(pid: int) -> list[str]:
    """The fields after the command's name, which may hold spaces."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def _role(pid: int) -> str:
    words = re.split(r"[\0/ ]", Path(f"/proc/{pid}/cmdline").read_text())
    return next((ROLES[word] for word in reversed(words) if word in ROLES), "up")


def _nature(event: dict[str, Any]) -> str:
    if event["verb"] == "watch":
        return "watch"
    asks_about_rights = event.get("objectRef", {}).get("resource", "").startswith("selfsubject")
    return "read" if event["verb"] in ("get", "list") or asks_about_rights else "write"


@contextlib.contextmanager
def running_site(folder: Path) -> Iterator[Site]:
    sandbox = Sandbox(folder / "sandbox", audited=True, durable=False)
    with Supervisor(folder / "logs") as supervisor:
        sandbox.start(supervisor)
        with running(folder / "data") as product:
            sandbox.finish_starting(supervisor)
            with psycopg.connect(DataDir(product.data_dir).settings()["DATABASE_URL"], autocommit=True) as database:
                yield Site(product, sandbox, database)
