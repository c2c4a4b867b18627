"""Puts a package together from its parts, and checks that they fit."""

import json
import re
from dataclasses import replace
from typing import Any

from extensions.catalogs.entries import Described, icon_of
from extensions.catalogs.folders import channels_of, default_channel_of
from extensions.catalogs.model import Channel, Edge, Package
from extensions.catalogs.schemas import BUNDLE, CHANNEL, DEPRECATIONS, PACKAGE
from extensions.catalogs.spool import Spool
from extensions.catalogs.versions import Version
from extensions.errors import InputError

RELEASE = "release"  # the kind of part that a bundle's folder gives

_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")  # as JSON writes it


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
