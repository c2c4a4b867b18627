"""Keeps the parts of packages on disk until a catalog has been read, since they may come in any order."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any


class Spool:
    def __init__(self) -> None:
        # With no name, SQLite makes a private file that no other process can open, and removes it on closing.
        self._database = sqlite3.connect("")
        self._database.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE parts (package TEXT, kind TEXT, name TEXT, place TEXT, value BLOB);
            CREATE INDEX parts_by_name ON parts (package, kind, name);
            """
        )

    def close(self) -> None:
        self._database.close()

    def add(self, package: str, kind: str, name: str, place: str, value: Any) -> None:
        row = (package, kind, name, place, pickle.dumps(value))
        self._database.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?)", row)

    def place_of(self, package: str, kind: str, name: str) -> str:
        """Where such a part was met, or nothing."""
        query = "SELECT place FROM parts WHERE package = ? AND kind = ? AND name = ?"
        return str(next(self._database.execute(query, (package, kind, name)), ("",))[0])

    def packages(self) -> Iterator[tuple[str, str]]:
        """Each one's name, and where it was first met."""
        for package, place, _ in self._database.execute("SELECT package, place, min(rowid) FROM parts GROUP BY 1"):
            yield package, place

    def values(self, package: str, kind: str) -> Iterator[Any]:
        query = "SELECT value FROM parts WHERE package = ? AND kind = ? ORDER BY name"
        for (value,) in self._database.execute(query, (package, kind)):
            yield pickle.loads(value)  # noqa: S301 (only `add` writes these)
