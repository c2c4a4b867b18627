"""The `--output` option. It is apart from the other options, whose imports would slow the offline commands."""

from collections.abc import Callable
from typing import Any

import click


def output_option(default: str, *others: str) -> Callable[[Any], Any]:
    """`text` is for people, and may change. The other formats are for programs."""
    formats = click.Choice([default, *others])
    return click.option("-o", "--output", type=formats, default=default, show_default=True, help="The format.")
