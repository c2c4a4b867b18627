"""Migrating the database, and knowing whether that has been done."""

import logging
import time
from functools import cache

from django.core.management import call_command
from django.db import Error, ProgrammingError, connection
from django.db.migrations.loader import MigrationLoader

log = logging.getLogger(__name__)

MIGRATION_LOCK = int.from_bytes(b"leastwis")  # the key of an advisory lock
UNREACHABLE = "The database cannot be reached."
NOT_MIGRATED = "The database is not migrated. Run `leastwise migrate`."


def migrate() -> None:
    """Several may start at once. Each holds the lock until its connection closes."""
    with connection.cursor() as cursor:
        # Not waiting in Postgres: an index that is built concurrently waits for every statement, and would deadlock.
        while not cursor.execute("SELECT pg_try_advisory_lock(%s)", [MIGRATION_LOCK]).fetchone()[0]:
            time.sleep(0.2)
    call_command("migrate", interactive=False, skip_checks=True)


def database_problem() -> str | None:
    """Anyone may read the answer, so the cause goes only to the log."""
    connection.close()  # only a new connection has a time limit
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT app, name FROM django_migrations")
            applied = set(cursor.fetchall())
    except ProgrammingError:
        return NOT_MIGRATED
    except Error as error:
        log.warning("Postgres is unavailable: %s", error)
        return UNREACHABLE
    finally:
        connection.close()
    return None if _latest_migrations() <= applied else NOT_MIGRATED


def await_database() -> None:
    """A new release may start before its migration has ended, and must do no work until then."""
    said = None
    while problem := database_problem():
        if problem != said:
            log.warning("Waiting: %s", problem)
        said = problem
        time.sleep(1)


@cache
def _latest_migrations() -> frozenset[tuple[str, str]]:
    return frozenset(MigrationLoader(None).graph.leaf_nodes())
