"""Reads from an image's repository within a deadline, and from a mirror first where there is one."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from extensions.errors import InputError
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from extensions.registry.references import Reference, parse_reference
from extensions.registry.repository import Repository
from extensions.registry.transport import Deadline, RegistryTransport

__all__ = ["RegistryError", "as_reference", "pull", "resolve_digest"]

Result = TypeVar("Result")

RESOLVE_SECONDS = 90  # for a mirror and its source together


def resolve_digest(reference: Reference | str, access: RegistryAccess) -> str:
    """The digest that a reference names now, such as `sha256:…`. One that has a digest needs no request."""
    wanted = as_reference(reference)
    return wanted.digest or pull(wanted, access, RESOLVE_SECONDS, lambda source: source.digest_of(wanted.tag))


def as_reference(reference: Reference | str) -> Reference:
    return parse_reference(reference) if isinstance(reference, str) else reference


def pull(reference: Reference, access: RegistryAccess, seconds: float, read: Callable[[Repository], Result]) -> Result:
    problems: list[str] = []
    with closing(RegistryTransport(access, Deadline(seconds))) as transport:
        for source in access.sources_of(reference):
            place = str(source) if source == reference else f"{source} (a mirror)"
            try:
                return read(Repository(source, access, transport))
            except InputError as error:
                problems += [f"{place}: {problem}" for problem in error.problems]
            except OSError as error:
                problems.append(f"{place}: could not be unpacked: {error.strerror}.")
    raise RegistryError(*problems)
