"""What every source has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.contrib.auth.models import User

from extensions.catalogs.versions import Version, is_one_version
from extensions.errors import InputError
from extensions.models import Bundle, Extension, Pull
from extensions.models.declaration import Property

TEXT = {"type": "string", "minLength": 1, "maxLength": 253}
URL = TEXT | {"maxLength": 500}
# One key of a declaration has one schema, whichever source reads it.
VERSION = TEXT | {"maxLength": 64, "description": "A version, or a range such as `1.2.x`."}
VERSION_HELP = "One version, or a range such as 1.2.x. With none, it follows the newest."


@dataclass(frozen=True)
class Choice:
    """A bundle, and where it came from."""

    bundle: Bundle
    image: str = ""  # where it was pulled from, by digest or commit
    catalog: str = ""
    resolution: dict[str, Any] = field(default_factory=dict)
    requirements: tuple[dict[str, Any], ...] = ()  # a catalog can name some that the bundle does not
    follows: Pull | None = None  # what is to be polled for something newer


class Source(ABC):
    title: ClassVar[str]  # as a form offers it
    properties: ClassVar[tuple[Property, ...]]  # the first is its key
    required: ClassVar[tuple[str, ...]] = ()  # the properties that must come with its key
    rereads_on_edit: ClassVar[bool] = False  # then any edit may bring other code, and is judged as a change of source

    @property
    def key(self) -> str:
        """The property whose presence says that a declaration has this source."""
        return self.properties[0].name

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.properties)

    def check(self, declared: Mapping[str, Any]) -> None:
        for each in self.properties:
            if each.name in self.required and each.name not in declared:
                raise InputError(f"A {self.key} needs its {each.name}.")
            if each.check and each.name in declared:
                each.check(declared[each.name])

    def bundle_at_hand(self, user: User, extension: Extension, declared: Mapping[str, Any]) -> Bundle | None:
        """The bundle that the extension has once this person declares this, or None where a pass must find it.

        `extension.source` is still the former one. It raises an `InputError`, and uses no network.
        """
        return None

    @abstractmethod
    def choose(self, extension: Extension) -> Choice:
        """It raises a `Halt` where there is no bundle yet. A pass calls it, so slow work is left to a job."""

    # For an extension set, which reads a source once so that every wave gets the same.

    def is_exact(self, declared: Mapping[str, Any]) -> bool:
        """Whether it names one content."""
        return True

    def exact(self, declared: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
        """The declaration that names what was chosen, and nothing else."""
        return dict(declared)

    def keeps_moving(self, choice: Choice) -> bool:
        return bool(choice.follows)

    def may_follow(self, version: str, found: str) -> bool:
        """Whether it moves by itself from the one to the other."""
        return True


class VersionedSource(Source):
    """One whose `version` may be a range."""

    def is_exact(self, declared: Mapping[str, Any]) -> bool:
        return is_one_version(declared.get("version", ""))

    def exact(self, declared: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
        return {**declared, "version": choice.resolution["version"]}

    def may_follow(self, version: str, found: str) -> bool:
        floor, offered = map(Version.of_chart, (version, found))
        return bool(floor and offered and offered > floor)
