"""What the online commands print and ask. Text from the server is made safe here, on its way out."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import click

from extensions.errors import one_line, plain

Row = dict[str, Any]
Column = str | Callable[[Row], Any]  # a dotted path into the row, or a function of it
Columns = Mapping[str, Column]

SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def say(text: str) -> None:
    click.echo(plain(text))


def note(text: str) -> None:
    """For a person to read. It goes to standard error, so that a pipe gets only data."""
    click.echo(plain(text), err=True)


def print_data(data: Any, output: str) -> None:
    if output == "json":
        click.echo(json.dumps(data, indent=2))
    else:
        print_documents([data])


def print_rows(rows: Sequence[Row], columns: Columns, output: str, if_none: str) -> None:
    if output in ("json", "yaml"):
        print_data(rows, output)
    elif rows:
        say("\n".join(table(rows, columns)))
    else:
        note(if_none)


def print_documents(documents: Iterable[Any]) -> None:
    """A YAML stream, as UTF-8 whatever the locale, since kubectl reads it."""
    from extensions.manifests.yaml import write_documents  # slow to import, and completion must be quick

    click.echo(write_documents(documents).encode(), nl=False)


def table(rows: Iterable[Row], columns: Columns) -> list[str]:
    """Aligned lines that are never cut or wrapped, so that grep and awk work on them. None for no rows."""
    body = [[cell(pick(row, column)) for column in columns.values()] for row in rows]
    return aligned([[heading.upper() for heading in columns], *body]) if body else []


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def facts(values: Mapping[str, Any]) -> list[str]:
    """A label and a value on each line, without those that are empty."""
    return aligned([[f"{label}:", cell(value)] for label, value in values.items() if value not in (None, "", [], {})])


def section(heading: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {one_line(line)}" for line in lines]
    return ["", f"{heading}:", *indented] if indented else []


def pick(row: Row, column: Column) -> Any:
    if not isinstance(column, str):
        return column(row)
    value: Any = row
    for key in column.split("."):
        value = value.get(key) if value else None
    return value


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", [], {}):
        return "-"
    if isinstance(value, list):
        return ",".join(map(cell, value))
    if isinstance(value, dict):
        return " ".join(f"{one_line(key)}={cell(item)}" for key, item in value.items() if item not in (None, [], {}))
    return one_line(str(value))


def age(key: str) -> Callable[[Row], str]:
    """A column that tells how long ago the row's timestamp was, in the largest unit that fits."""

    def column(row: Row) -> str:
        if not (moment := pick(row, key)):
            return ""
        seconds = int((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())
        return next((f"{seconds // size}{unit}" for unit, size in SECONDS.items() if seconds >= size), "0s")

    return column


def count(key: str) -> Callable[[Row], int]:
    return lambda row: len(row[key])


def object_name(row: Row) -> str:
    return f"{row['kind']} {row['namespace']}/{row['name']}" if row["namespace"] else f"{row['kind']} {row['name']}"


def read_secret(prompt: str, twice: bool = False) -> str:
    """From a prompt or standard input, so that it stays out of the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.buffer.read(4096).decode("utf-8-sig", "replace").rstrip("\r\n")


def confirm(question: str, preview: Iterable[str], yes: bool) -> None:
    """Shows what will happen, and ends the command unless the user agrees."""
    if not agrees(question, preview, yes):
        raise click.Abort


def agrees(question: str, preview: Iterable[str], yes: bool) -> bool:
    for line in preview:
        note(line)
    if yes:
        return True
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to confirm this on. Add --yes to go ahead.")
    return click.confirm(plain(question), err=True)
