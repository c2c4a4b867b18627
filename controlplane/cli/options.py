"""Options and arguments that the online commands share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from controlplane.cli.completion import names_of
from controlplane.cli.output import SECONDS


def seconds_of(text: str) -> int | None:
    """The length of a duration such as 90, 5m or 1h30m. None if it is not one."""
    if not re.fullmatch(r"[0-9]{1,6}|([0-9]{1,5}[dhms]){1,4}", text):
        return None
    return sum(int(number) * SECONDS[unit or "s"] for number, unit in re.findall(r"([0-9]+)([dhms]?)", text))


def _duration(ctx: click.Context, param: click.Parameter, text: str) -> int:
    if (seconds := seconds_of(text)) is None:
        raise click.BadParameter(f"{text!r} is not a duration such as 90s, 5m or 1h30m.")
    return seconds


def _moment(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    try:
        seconds = None if text.isdigit() else seconds_of(text)  # 2026 is not a number of seconds
        moment = datetime.fromisoformat(text) if seconds is None else datetime.now(UTC) - timedelta(seconds=seconds)
        return moment.astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{text!r} is neither a duration such as 7d nor a date such as 2026-01-31.") from None


def timeout_option(default: str) -> Callable[[Any], Any]:
    return click.option(
        "--timeout", default=default, show_default=True, callback=_duration, metavar="TIME", help="How long to wait."
    )


def cluster_choice(purpose: str) -> Callable[[Any], Any]:
    return click.option(
        "-c",
        "--cluster",
        envvar="LEASTWISE_CLUSTER",
        show_envvar=True,
        metavar="NAME",
        shell_complete=names_of("clusters"),
        help=purpose,
    )


extension_argument = click.argument("name", shell_complete=names_of("extensions"))
account_argument = click.argument("account", shell_complete=names_of("service-accounts"))
cluster_option = cluster_choice("Needed only where several clusters fit.")
selector_option = click.option("-l", "--selector", help="Clusters whose labels match, as for kubectl.")
kubeconfig_option = click.option("--kubeconfig", metavar="FILE", help="As for kubectl.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")
note_option = click.option("--note", default="", help="Why. It is kept in the record.")
since_option = click.option(
    "--since", callback=_moment, metavar="TIME", help="From a date, or as long ago as 2h or 7d."
)
