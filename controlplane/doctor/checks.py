"""The checks, in the order in which one thing needs another."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.core.checks import ERROR, WARNING, run_checks
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from redis import RedisError

from controlplane.doctor.clusters import check_clusters
from controlplane.doctor.findings import Finding, Level
from controlplane.doctor.keys import check_keys
from controlplane.environment import is_confidential
from controlplane.metrics.presence import live_workers
from controlplane.metrics.store import store
from extensions.actions.people import clashing_names
from extensions.jobs.dispatch import backlogs
from extensions.watcher.leases import live_watchers

LONGEST_WAIT_SECONDS = 120


def examine() -> Iterator[Finding]:
    yield from _settings()
    yield from _redis_and_workers()
    try:
        yield _postgres()
        yield (migrations := _migrations())
        if migrations.level != Level.PROBLEM:
            yield _watchers()
            yield _backlog()
            yield check_keys()
            yield from _names()
            yield from check_clusters()
    except Error as error:
        mend = "Start it, or correct DATABASE_URL. The checks that need it were left out."
        yield Finding(Level.PROBLEM, "postgres", str(error), mend)


def _settings() -> Iterator[Finding]:
    url = settings.LEASTWISE_URL
    yield Finding(Level.OK, "settings", f"They load, for {url}.")
    if not is_confidential(url):
        mend = "Put a proxy with TLS in front, and give its address as LEASTWISE_URL."
        yield Finding(Level.WARNING, "settings", "Passwords and tokens cross the network unencrypted.", mend)
    if settings.DEBUG:
        yield Finding(Level.PROBLEM, "settings", "Error pages show the internals.", "Unset LEASTWISE_DEBUG.")
    for message in run_checks():
        if message.is_serious(WARNING) and not message.is_silenced():
            level = Level.PROBLEM if message.is_serious(ERROR) else Level.WARNING
            yield Finding(level, "settings", f"{message.id}: {message.msg}", message.hint or "")


def _redis_and_workers() -> Iterator[Finding]:
    try:
        store().set("leastwise:doctor", 1, ex=1)  # a replica, or a Redis that is full, would answer a ping
        workers = live_workers()
    except RedisError as error:
        yield Finding(Level.PROBLEM, "redis", str(error), "Start it, or correct REDIS_URL. No work begins without it.")
        return
    yield Finding(Level.OK, "redis", "It takes writes.")
    for queue, count in workers.items():
        if count:
            yield Finding(Level.OK, f"queue {queue}", f"Live workers: {count}.")
        else:
            yield Finding(
                Level.PROBLEM, f"queue {queue}", "It has no worker.", f"Run `leastwise worker --queue {queue}`."
            )


def _postgres() -> Finding:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_version'), current_setting('transaction_read_only')")
        version, read_only = cursor.fetchone()
    if read_only == "on":
        return Finding(Level.PROBLEM, "postgres", "It is read-only.", "Name the primary server in DATABASE_URL.")
    return Finding(Level.OK, "postgres", f"Version {version}.")


def _migrations() -> Finding:
    loader = MigrationLoader(connection)
    known, applied = set(loader.graph.nodes), set(loader.applied_migrations)
    if missing := known - applied:
        return Finding(Level.PROBLEM, "migrations", f"Not applied: {len(missing)}.", "Run `leastwise migrate`.")
    if any(app in loader.migrated_apps for app, _ in applied - set(loader.disk_migrations)):
        mend = "Upgrade to that release, or restore the backup from before it."
        return Finding(Level.WARNING, "migrations", "A newer Leastwise has migrated the database.", mend)
    return Finding(Level.OK, "migrations", "All are applied.")


def _names() -> Iterator[Finding]:
    for subject, model, mend in (
        ("users", User, "Each signs in by the exact name. Keep one, and give the others new users."),
        ("teams", Group, "Rename all but one."),
    ):
        for names in clashing_names(model):
            yield Finding(Level.WARNING, subject, f"These names clash: {', '.join(map(repr, names))}.", mend)


def _watchers() -> Finding:
    if count := live_watchers():
        return Finding(Level.OK, "watchers", f"Live watchers: {count}.")
    text = "None is alive, so nothing is retried, repaired or delivered."
    return Finding(Level.PROBLEM, "watchers", text, "Run `leastwise watcher`.")


def _backlog() -> Finding:
    queue, longest = max(backlogs().items(), key=lambda entry: entry[1].seconds)
    if longest.seconds <= LONGEST_WAIT_SECONDS:
        return Finding(Level.OK, "backlog", f"The longest wait is {longest.seconds:.0f} s.")
    text = f"Due in the queue {queue}: {longest.size}, the oldest for {longest.seconds:.0f} s."
    return Finding(Level.WARNING, "backlog", text, "Look at the logs of its workers, or add some.")
