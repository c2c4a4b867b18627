"""The result of a check before a revision is applied."""

from typing import Any, NamedTuple

from extensions.manifests.values import digest


class Finding(NamedTuple):
    """What a check found wrong with a revision. Each finding that blocks can be waived, on the record."""

    check: str  # the reason that the extension shows while this blocks it
    subject: str
    message: str
    blocks: bool = True
    details: tuple[str, ...] = ()  # the full list, where the message is a summary

    @property
    def id(self) -> str:
        """A waiver holds while the finding stays the same, and no longer."""
        return digest([self.check, self.subject, self.message]).removeprefix("sha256:")[:12]

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, **self._asdict(), "details": list(self.details)}
