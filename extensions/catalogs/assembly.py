"""Puts a package together from its parts, which wait on disk since they come in any order, and checks that they fit."""

import json
import pickle
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from extensions.catalogs.entries import Described, icon_of
from extensions.catalogs.folders import channels_of, default_channel_of
from extensions.catalogs.model import Channel, Edge, Package
from extensions.catalogs.schemas import BUNDLE, CHANNEL, DEPRECATIONS, PACKAGE
from extensions.catalogs.versions import Version
from extensions.errors import InputError

RELEASE = "release"  # the kind of part that a bundle's folder gives

_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")  # as JSON writes it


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


def assemble(name: str, spool: Spool) -> Package:
    header, channels = _outline(name, spool)
    notices = {
        (notice["reference"]["schema"], notice["reference"].get("name", "")): notice["message"].strip()
        for document in spool.values(name, DEPRECATIONS)
        for notice in document.get("entries", [])
    }
    entries = {
        item.entry.name: replace(item.entry, deprecation=notices.get((BUNDLE, item.entry.name), ""))
        for item in spool.values(name, BUNDLE)
    }
    _check_channels(channels, set(entries))
    default = header.get("defaultchannel") or ("" if channels[1:] else channels[0].name)
    face = _face(name, spool, {edge.name for channel in channels if channel.name == default for edge in channel.edges})
    package = Package(
        name=name,
        default_channel=default,
        description=header.get("description") or face.description,
        icon=icon_of(header.get("icon", {})) or face.icon,
        channels={item.name: replace(item, deprecation=notices.get((CHANNEL, item.name), "")) for item in channels},
        entries=entries,
        deprecation=notices.get((PACKAGE, "")) or notices.get((PACKAGE, name), ""),
    )
    if _NUL.search(json.dumps(package.as_json())):
        raise InputError("It holds a NUL character.")
    return package


def _outline(name: str, spool: Spool) -> tuple[dict[str, Any], list[Channel]]:
    """Documents have the say, where a package has both them and folders of bundles."""
    header = next(spool.values(name, PACKAGE), None)
    channels = [_channel(document) for document in spool.values(name, CHANNEL)]
    if releases := list(spool.values(name, RELEASE)):
        return header or {"defaultchannel": default_channel_of(releases)}, channels or channels_of(releases)
    if not header:
        raise InputError(f"It has no {PACKAGE} document.")
    return header, channels


def _channel(document: dict[str, Any]) -> Channel:
    edges = (
        Edge(entry["name"], entry.get("replaces", ""), tuple(entry.get("skips", [])), entry.get("skipRange", ""))
        for entry in document.get("entries", [])
    )
    return Channel(document["name"], tuple(edges))


def _check_channels(channels: list[Channel], bundles: set[str]) -> None:
    if not any(channel.edges for channel in channels):
        raise InputError("It has no channel with an entry.")
    for channel in channels:
        if missing := next((edge.name for edge in channel.edges if edge.name not in bundles), None):
            raise InputError(f"Its channel {channel.name} lists {missing[:253]!r}, which has no {BUNDLE} document.")


def _face(name: str, spool: Spool, preferred: set[str]) -> Described:
    """The bundle whose description and icon stand for the package."""
    face: Described = max(
        spool.values(name, BUNDLE),
        key=lambda item: (bool(item.description), item.entry.name in preferred, Version.parse(item.entry.version)),
    )
    return face
