"""`leastwise backup` and `leastwise restore`"""

import shlex
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from controlplane.backups.archive import BackupContents
from controlplane.cli.installation import chosen_folder, data_dir_option, start_django
from controlplane.cli.output import note
from controlplane.cli.terminal import Failure

SEALED = "its credentials, secret values, bundles and revisions"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
@click.option(
    "--with-keys/--without-keys",
    default=None,
    help="Whether it holds the keys that open all that is sealed in it. By default, only a data folder's backup does.",
)
def backup(file: Path, data_dir: Path | None, with_keys: bool | None) -> None:
    """Write everything that Leastwise knows to a new file.

    Leastwise may be running or stopped.
    """
    from controlplane.backups import external, folders  # `--help` must not load Django

    if file.exists():
        raise Failure(f"{file} exists already. Choose another name.")
    with _tidily():
        if data := chosen_folder(data_dir):
            contents = folders.back_up(data, file, with_keys=with_keys is not False)
        else:
            start_django()
            contents = external.back_up(file, with_keys=bool(with_keys))
    if contents.secrets:
        note(
            f"Wrote {file}. It holds the keys to every stored credential and Secret value, so guard it as you would "
            "them. With --without-keys they stay sealed."
        )
    else:
        note(f"Wrote {file}. It holds no keys: keep LEASTWISE_ENCRYPTION_KEYS too, or {SEALED} stay sealed.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
@click.option("--replace", is_flag=True, help="Replace what is there. A data folder keeps the old database aside.")
@click.option("--freeze", is_flag=True, help="Change no cluster until `leastwise unfreeze --all`.")
def restore(file: Path, data_dir: Path | None, replace: bool, freeze: bool) -> None:
    """Put a backup into a data folder or an empty database.

    Leastwise must be stopped. Once started, it takes the clusters back to what was declared at the time.
    """
    from controlplane.backups import external, folders

    with _tidily():
        if data := chosen_folder(data_dir):
            contents, aside = folders.restore(file, data, replace=replace, frozen=freeze)
            if aside:
                note(f"What the folder held is now in {aside}.")
            keys, start = data.secrets().encryption_key, f"leastwise up --data-dir {shlex.quote(str(data.path))}"
        else:
            start_django()
            contents = external.restore(file, replace=replace, frozen=freeze)
            keys, start = external.keys(), "leastwise migrate"
    note(f"Restored the backup of {contents.created_at}, made by Leastwise {contents.version}. Next: {start}")
    _warn_of_keys(contents, keys)


def _warn_of_keys(contents: BackupContents, keys: str) -> None:
    if not contents.is_opened_by(keys):
        where = "They are in its manifest.json" if contents.secrets else "The backup does not hold them"
        note(
            f"Warning: it was made under other encryption keys. {where}. "
            f"Set LEASTWISE_ENCRYPTION_KEYS to them, or {SEALED} stay sealed."
        )


@contextmanager
def _tidily() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no copy of the database is left lying about
    try:
        yield
    except OSError as error:  # a folder that cannot be written, a full disk
        raise Failure(str(error)) from error
