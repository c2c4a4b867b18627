"""Telling a database that is away from a query that is wrong."""

from django.db import Error, InterfaceError, OperationalError

RETRY_SECONDS = 5
# SQLSTATEs: a broken connection, a lack of resources, a shutdown, and a session ended for idling in a transaction.
PASSING = ("08", "53", "57", "25P03")


def is_outage(error: BaseException | None) -> bool:
    if not isinstance(error, Error):
        return False
    if state := getattr(error.__cause__, "sqlstate", None):
        return bool(state.startswith(PASSING))
    return isinstance(error, InterfaceError | OperationalError)  # the server said nothing
