"""Backups of the database that Django's settings name."""

from pathlib import Path

from django.conf import settings
from psycopg.pq import Conninfo

from controlplane.backups import archive
from controlplane.backups.archive import BackupError
from controlplane.backups.dumps import Database

LIBPQ_NAMES = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}


def back_up(file: Path, *, with_keys: bool) -> archive.BackupContents:
    secrets = {"encryption_key": keys(), "secret_key": settings.SECRET_KEY} if with_keys else {}
    return archive.write(file, _database().dump, keys(), secrets)


def restore(file: Path, *, replace: bool, frozen: bool) -> archive.BackupContents:
    database = _database()
    with archive.opened(file) as (contents, dump):
        if database.is_in_use():
            raise BackupError("Leastwise is connected to the database. Stop its web servers, workers and watchers.")
        if database.tables() and not replace:
            raise BackupError("The database is not empty. Name an empty one, or drop all its tables with --replace.")
        database.load(dump, frozen=frozen)
    return contents


def keys() -> str:
    return ",".join(settings.LEASTWISE_ENCRYPTION_KEYS)


def _database() -> Database:
    configured = settings.DATABASES["default"]
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    options = {name: value for name, value in configured.get("OPTIONS", {}).items() if name in known}
    return Database({name: configured[key] for key, name in LIBPQ_NAMES.items() if configured.get(key)} | options)
