"""What a catalog says about a package. The bundles' manifests are no part of it."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from extensions.bundles.files import Files
from extensions.bundles.model import Api


@dataclass(frozen=True)
class Entry:
    """One bundle of a package."""

    name: str
    version: str
    image: str = ""
    requirements: tuple[dict[str, Any], ...] = ()  # as OLM properties, each with a type and a value
    provided_apis: tuple[Api, ...] = ()
    deprecation: str = ""
    display_name: str = ""
    description: str = ""  # a summary; the package has the long one
    provider: str = ""
    keywords: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    install_modes: tuple[str, ...] = ()
    min_kube_version: str = ""

    def as_json(self) -> dict[str, Any]:
        return {**_as_json(self), "provided_apis": [list(api) for api in self.provided_apis]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(**_with_tuples({**data, "provided_apis": [tuple(api) for api in data["provided_apis"]]}))


@dataclass(frozen=True)
class Edge:
    """An entry's place in a channel: what may be upgraded to it."""

    name: str
    replaces: str = ""
    skips: tuple[str, ...] = ()
    skip_range: str = ""

    @property
    def predecessors(self) -> tuple[str, ...]:
        """Those that it names. They need not be in the catalog any more."""
        return tuple(filter(None, (self.replaces, *self.skips)))


@dataclass(frozen=True)
class Channel:
    name: str
    edges: tuple[Edge, ...] = ()  # one for each entry
    deprecation: str = ""

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "edges": [_as_json(edge) for edge in self.edges], "deprecation": self.deprecation}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["name"], tuple(Edge(**_with_tuples(edge)) for edge in data["edges"]), data["deprecation"])


class Icon(NamedTuple):
    media_type: str
    base64: str


@dataclass(frozen=True)
class Package:
    name: str
    default_channel: str = ""
    description: str = field(default="", repr=False)
    icon: Icon | None = field(default=None, repr=False)
    channels: dict[str, Channel] = field(default_factory=dict, repr=False)  # by name
    entries: dict[str, Entry] = field(default_factory=dict, repr=False)  # by name
    deprecation: str = ""

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "default_channel": self.default_channel,
            "description": self.description,
            "icon": self.icon._asdict() if self.icon else None,
            "channels": [channel.as_json() for channel in self.channels.values()],
            "entries": [entry.as_json() for entry in self.entries.values()],
            "deprecation": self.deprecation,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            name=data["name"],
            default_channel=data["default_channel"],
            description=data["description"],
            icon=Icon(**data["icon"]) if data["icon"] else None,
            channels={channel["name"]: Channel.from_json(channel) for channel in data["channels"]},
            entries={entry["name"]: Entry.from_json(entry) for entry in data["entries"]},
            deprecation=data["deprecation"],
        )


@dataclass(frozen=True)
class Inline:
    """A bundle that the catalog itself holds, ready for `load_bundle`."""

    package: str
    entry: str
    files: Files = field(repr=False)


@dataclass(frozen=True)
class Problem:
    """A part of a catalog that is left out."""

    place: str
    message: str
    package: str = ""  # where a whole package is

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def _as_json(record: Entry | Edge) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(record).items()}


def _with_tuples(data: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}
