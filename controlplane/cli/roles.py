"""The commands that a deployment runs. Each takes its settings from the environment."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO
from urllib.parse import urlsplit

import click

from controlplane.cli.terminal import Failure, Unreachable

QUEUES = ("passes", "deliveries", "pulls")

Address = tuple[str, int]


class HostAndPort(click.ParamType):  # type: ignore[type-arg,unused-ignore]  # generic only in newer Click
    name = "HOST:PORT"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Address:
        with suppress(ValueError):
            parts = urlsplit(f"//{value}")
            if parts.hostname and parts.port and parts.netloc == value:
                return parts.hostname, parts.port
        raise click.BadParameter(f"{value!r} is not like 0.0.0.0:8000 or [::]:8000.", ctx, param)


probe_option = click.option("--probe-bind", type=HostAndPort(), help="Serve /healthz and /readyz there.")


@click.command()
@click.option("--bind", type=HostAndPort(), default="127.0.0.1:8000", show_default=True, help="Where to listen.")
def web(bind: Address) -> None:
    """Serve the dashboard and the API."""
    _start_django()
    from controlplane.roles.web import serve

    with _listening_on(bind):  # Gunicorn would try for five seconds
        socket.create_server(bind, family=socket.AF_INET6 if ":" in bind[0] else socket.AF_INET).close()
    serve(bind)


@click.command()
@click.option("--queue", "queues", type=click.Choice(QUEUES), multiple=True, help="Repeatable. All by default.")
@click.option("--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Tasks at a time.")
@probe_option
def worker(queues: tuple[str, ...], concurrency: int, probe_bind: Address | None) -> None:
    """Install and repair extensions, deliver events, pull images."""
    _start_django()
    from controlplane.roles.worker import PROBES, work

    if probe_bind:
        with _listening_on(probe_bind):
            PROBES.listen(probe_bind)
    sys.exit(work(queues or QUEUES, concurrency))


@click.command()
@probe_option
def watcher(probe_bind: Address | None) -> None:
    """Watch the clusters, and wake workers for whatever is due."""
    _start_django()
    from controlplane.roles.watcher import PROBES, watch

    if probe_bind:
        with _listening_on(probe_bind):
            PROBES.listen(probe_bind)
    watch()


@click.command()
@click.option("--admin-password-file", type=click.File(), help="Create an administrator, unless there is one.")
@click.option("--admin-username", default="admin", show_default=True, help="That administrator's name.")
def migrate(admin_password_file: TextIO | None, admin_username: str) -> None:
    """Bring the database up to this release."""
    _start_django()
    from django.core.exceptions import ValidationError
    from django.db import Error, OperationalError

    from controlplane.roles import schema
    from controlplane.roles.administrator import create_first_administrator

    try:
        schema.migrate()
        if admin_password_file and create_first_administrator(
            admin_username, admin_password_file.read().rstrip("\r\n")
        ):
            click.echo(f"Created the administrator {admin_username}.")
    except Error as error:
        kind = Unreachable if isinstance(error, OperationalError) else Failure
        raise kind(f"Cannot use the database that DATABASE_URL names: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        raise Failure(f"Cannot create the administrator: {' '.join(error.messages)}") from error


def _start_django() -> None:
    # Until the role has a handler of its own. A container's first process ignores a signal that has none.
    signal.signal(signal.SIGTERM, _leave)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "controlplane.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured

    gc.disable()  # imports make little garbage, and collecting it takes a good part of the start
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        raise Failure(f"The settings are not usable: {error}") from error
    finally:
        gc.freeze()
        gc.enable()


def _leave(number: int, _frame: object) -> None:
    """A role that has not begun has nothing to drain, but a migration that is cut short has failed."""
    sys.exit(128 + number if click.get_current_context().command is migrate else 0)


@contextmanager
def _listening_on(address: Address) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(f"Cannot listen on port {address[1]} of {address[0]}: {error.strerror}") from error
