"""Telling a database that is away from a query that is wrong, advisory locks, and a limit on background sessions."""

from typing import Any

from django.conf import settings
from django.db import Error, InterfaceError, InternalError, OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

RETRY_SECONDS = 5
# SQLSTATEs: a broken connection, a lack of resources, a shutdown, and a session ended for idling in a transaction.
PASSING = ("08", "53", "57", "25P03")

# Postgres reports the end of a stalled transaction, and a write to a demoted primary, as internal errors.
SESSION_LOST = (InterfaceError, InternalError, OperationalError)


def is_outage(error: BaseException | None) -> bool:
    if not isinstance(error, Error):
        return False
    if state := getattr(error.__cause__, "sqlstate", None):
        return bool(state.startswith(PASSING))
    return isinstance(error, InterfaceError | OperationalError)  # the server said nothing


def try_lock(key: int) -> bool:
    """Take an advisory lock until the transaction ends, unless another has it. No two kinds of work share a key."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [key])
        return bool(cursor.fetchone()[0])


def end_stalled_transactions() -> None:
    """From now on, Postgres takes back the locks of a process that is frozen or cut off in mid-transaction."""
    connection_created.connect(_set_timeout)


def _set_timeout(connection: BaseDatabaseWrapper, **_: Any) -> None:
    with connection.cursor() as cursor:
        timeout = f"{settings.LEASTWISE_LEASE_SECONDS}s"
        cursor.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, false)", [timeout])
