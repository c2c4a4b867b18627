"""Backups of the installation in a data folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from controlplane.backups import archive
from controlplane.backups.archive import BackupError
from controlplane.backups.dumps import Database
from controlplane.local.datadir import DataDir, Secrets
from controlplane.local.stores import Postgres
from controlplane.local.supervisor import Supervisor

CARRIED = ("secret_key", "encryption_key", "metrics_token", "admin_password", "admin_token")
SET_BY = {"secret_key": "LEASTWISE_SECRET_KEY", "encryption_key": "LEASTWISE_ENCRYPTION_KEYS"}


def back_up(data: DataDir, file: Path, *, with_keys: bool) -> archive.BackupContents:
    if not data.secrets_file.exists():
        raise BackupError(f"{data.path} holds no Leastwise. Name its folder with --data-dir, or set DATABASE_URL.")
    # The environment of `up` may have overridden the folder's own secrets.
    settings, own = data.settings(), data.secrets()
    secrets = {name: settings.get(SET_BY.get(name, "")) or getattr(own, name) for name in CARRIED}
    with _database_of(data) as database:
        return archive.write(file, database.dump, secrets["encryption_key"], secrets if with_keys else {})


def restore(file: Path, data: DataDir, *, replace: bool, frozen: bool) -> tuple[archive.BackupContents, Path | None]:
    """Also return where the folder's former data went. It is moved only once the new database is complete."""
    with archive.opened(file) as (contents, dump), data.claimed():
        former = [path for path in (data.postgres, data.secrets_file, data.env_file) if path.exists()]
        if former and not replace:
            raise BackupError(f"{data.path} holds an installation. Name an empty folder, or add --replace.")
        draft = DataDir(data.path / ".restoring")
        shutil.rmtree(draft.path, ignore_errors=True)
        draft.path.mkdir(mode=0o700)
        try:
            draft.write_secrets(_secrets_after(contents, data))
            with _started(draft, data.path / "logs") as database:
                database.load(dump, frozen=frozen)
            aside = _set_aside(former, data) if former else None
            for path in (draft.secrets_file, draft.postgres):
                path.rename(data.path / path.name)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
    return contents, aside


def _secrets_after(contents: archive.BackupContents, data: DataDir) -> Secrets:
    """Where the backup has no keys, the folder's own are the likeliest to open it."""
    if not contents.secrets and data.secrets_file.exists():
        return data.secrets()
    carried: dict[str, Any] = {name: contents.secrets[name] for name in CARRIED if name in contents.secrets}
    return Secrets(**carried)


def _set_aside(paths: list[Path], data: DataDir) -> Path:
    aside = data.path / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    aside.mkdir(mode=0o700)
    for path in paths:
        path.rename(aside / path.name)
    return aside


@contextmanager
def _database_of(data: DataDir) -> Iterator[Database]:
    url = data.settings().get("DATABASE_URL", "")
    if url and (data.secrets().postgres_password not in url or data.is_in_use()):  # a server that runs already
        yield Database.at(url)
    elif data.postgres.exists():
        with data.claimed(), _started(data, data.path / "logs") as database:
            yield database
    else:
        raise BackupError(f"{data.path} holds no database yet.")


@contextmanager
def _started(data: DataDir, logs: Path) -> Iterator[Database]:
    server = Postgres(data.postgres, data.secrets().postgres_password)
    with Supervisor(logs) as supervisor:
        server.start(supervisor)
        yield Database.at(server.url)
