"""Whether the encryption keys open what is stored."""

from collections.abc import Iterator

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db.models import TextField

from controlplane.doctor.findings import Finding, Level
from extensions.models.fields import SEALED_PREFIX, cipher

SUBJECT = "encryption keys"
MOST_NAMED = 5


def check_keys() -> Finding:
    stored = dict(_sealed())
    if closed := [name for name, sealed in stored.items() if not _opens(cipher(), sealed)]:
        more = f" and {len(closed) - MOST_NAMED} more" if closed[MOST_NAMED:] else ""
        mend = "Put the former key back in LEASTWISE_ENCRYPTION_KEYS, or enter each credential again."
        return Finding(Level.PROBLEM, SUBJECT, f"No key opens {', '.join(closed[:MOST_NAMED])}{more}.", mend)
    first = Fernet(settings.LEASTWISE_ENCRYPTION_KEYS[0])
    if older := sum(not _opens(first, sealed) for sealed in stored.values()):
        mend = "Run `leastwise rotate-key` before you remove that key."
        return Finding(Level.WARNING, SUBJECT, f"Credentials under an older key: {older}.", mend)
    return Finding(Level.OK, SUBJECT, f"Stored credentials, all under the first key: {len(stored)}.")


def _sealed() -> Iterator[tuple[str, str]]:
    """Each stored credential, after a name for it."""
    for model in apps.get_app_config("extensions").get_models():
        for column in model._meta.local_fields:
            if isinstance(column, TextField) and column.name.startswith(SEALED_PREFIX):
                for row in model._default_manager.exclude(**{column.name: ""}):
                    what = column.name.removeprefix(SEALED_PREFIX)
                    yield f"the {what} of the {model._meta.verbose_name} {row}", getattr(row, column.name)


def _opens(keys: Fernet | MultiFernet, sealed: str) -> bool:
    try:
        keys.decrypt(sealed)
    except InvalidToken:
        return False
    return True
