"""What every source has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.contrib.auth.models import User

from extensions.models import Bundle, Extension
from extensions.models.declaration import Property

TEXT = {"type": "string", "minLength": 1, "maxLength": 253}


@dataclass(frozen=True)
class Choice:
    """A bundle, and where it came from."""

    bundle: Bundle
    image: str = ""  # by digest, where it came from a registry
    catalog: str = ""
    resolution: dict[str, Any] = field(default_factory=dict)
    requirements: tuple[dict[str, Any], ...] = ()  # a catalog can name some that the bundle does not


class Source(ABC):
    title: ClassVar[str]  # as a form offers it
    properties: ClassVar[tuple[Property, ...]]  # the first is its key
    rereads_on_edit: ClassVar[bool] = False  # then any edit may bring other code, and is judged as a change of source

    @property
    def key(self) -> str:
        """The property whose presence says that a declaration has this source."""
        return self.properties[0].name

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.properties)

    def bundle_at_hand(self, user: User, extension: Extension, declared: Mapping[str, Any]) -> Bundle | None:
        """The bundle that the extension has once this person declares this, or None where a pass must find it.

        `extension.source` is still the former one. It raises an `InputError`, and uses no network.
        """
        return None

    @abstractmethod
    def choose(self, extension: Extension) -> Choice:
        """It raises a `Halt` where there is no bundle yet. A pass calls it, so slow work is left to a job."""
