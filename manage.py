#!/usr/bin/env python3
"""Django's command line. With no settings in the environment, it uses those that `./dev up` last ran with."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from controlplane.local.host import ENV_FILE, default_data_dir
from controlplane.local.programs import POSTGRES

VENV = Path(__file__).resolve().parent / ".venv"


def enter_venv() -> None:
    python = VENV / "bin" / "python"
    if not python.exists() or Path(sys.prefix).resolve() == VENV.resolve():
        sys.exit("Leastwise's dependencies are not installed. Run ./dev up once, or pip install -r requirements.txt")
    os.execl(python, python, *sys.argv)  # noqa: S606


def use_local_settings() -> None:
    env_file = default_data_dir() / ENV_FILE
    if not env_file.exists():
        sys.exit(f"There are no settings yet. Run ./dev up, or set LEASTWISE_ENV_FILE to a data folder's {ENV_FILE}.")
    os.environ["LEASTWISE_ENV_FILE"] = str(env_file)


def main() -> None:
    if not (find_spec("django") and find_spec("knox")):  # a system's own Django is not enough
        enter_venv()
    if not os.environ.keys() & {"LEASTWISE_ENV_FILE", "LEASTWISE_SECRET_KEY", "LEASTWISE_SECRET_KEY_FILE"}:
        use_local_settings()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "controlplane.settings")
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(POSTGRES.prefix / "bin")])  # psql, for dbshell

    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    try:
        execute_from_command_line()
    except OperationalError as error:
        sys.exit(f"{error}\nThe embedded database runs only while ./dev up does.")


if __name__ == "__main__":
    main()
