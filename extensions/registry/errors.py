"""The error that a failed pull raises."""

from extensions.errors import InputError


class RegistryError(InputError):
    """An image could not be pulled. The message holds no credential."""


class AbsentError(RegistryError):
    """The registry answered, and has no such thing."""


def quoted(text: object) -> str:
    """A registry's or an image's own text, made safe to show."""
    return repr(str(text)[:200])
