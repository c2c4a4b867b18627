"""Which installation a command is for: one in a data folder, or the one that the environment describes."""

import os
from pathlib import Path

import click

from controlplane.local.datadir import DataDir, superseding
from controlplane.local.host import default_data_dir

NAMING_A_DATABASE = ("DATABASE_URL", "DATABASE_URL_FILE", "LEASTWISE_ENV_FILE")

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of a `leastwise up`. By default the settings in the environment, or else the usual folder.",
)


def chosen_folder(data_dir: Path | None) -> DataDir | None:
    """None where the environment's settings are meant."""
    if not data_dir and any(map(os.environ.get, NAMING_A_DATABASE)):
        return None
    return DataDir(data_dir or default_data_dir())


def start_django(data: DataDir | None = None) -> None:
    if data:
        os.environ.update(superseding(data.settings()))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "controlplane.settings")
    import django

    django.setup()
