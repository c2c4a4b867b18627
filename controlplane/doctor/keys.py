"""Whether the encryption keys open what is stored."""

from collections.abc import Iterator

from cryptography.fernet import Fernet
from django.conf import settings

from controlplane.doctor.findings import Finding, Level
from extensions.actions.keys import opens, sealed_columns
from extensions.models.fields import SEALED_PREFIX, cipher

SUBJECT = "encryption keys"
MOST_NAMED = 5


def check_keys() -> Finding:
    stored = dict(_sealed())
    if closed := [name for name, sealed in stored.items() if not opens(cipher(), sealed)]:
        more = f" and {len(closed) - MOST_NAMED} more" if closed[MOST_NAMED:] else ""
        mend = "Put the former key back in LEASTWISE_ENCRYPTION_KEYS, or enter each credential again."
        return Finding(Level.PROBLEM, SUBJECT, f"No key opens {', '.join(closed[:MOST_NAMED])}{more}.", mend)
    first = Fernet(settings.LEASTWISE_ENCRYPTION_KEYS[0])
    if older := sum(not opens(first, sealed) for sealed in stored.values()):
        mend = "Run `leastwise rotate-key` before you remove that key."
        return Finding(Level.WARNING, SUBJECT, f"Credentials under an older key: {older}.", mend)
    return Finding(Level.OK, SUBJECT, f"Stored credentials, all under the first key: {len(stored)}.")


def _sealed() -> Iterator[tuple[str, str]]:
    """Each stored credential, after a name for it."""
    for model, column in sealed_columns():
        for row in model._base_manager.exclude(**{column: ""}):
            what = column.removeprefix(SEALED_PREFIX)
            yield f"the {what} of the {model._meta.verbose_name} {row}", getattr(row, column)
