"""What a command asks its user."""

import sys
from collections.abc import Iterable

import click

from controlplane.cli.output import note
from extensions.errors import plain


def read_secret(prompt: str, twice: bool = False) -> str:
    """From a prompt or standard input, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.buffer.read(4096).decode("utf-8-sig", "replace").rstrip("\r\n")


def confirm(question: str, preview: Iterable[str], yes: bool) -> None:
    """Shows what will happen, and ends the command unless the user agrees."""
    for line in preview:
        note(line)
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to confirm this on. Add --yes to go ahead.")
    click.confirm(plain(question), abort=True, err=True)
