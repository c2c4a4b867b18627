"""The ways in which an attempt at a delivery ends badly."""


class UndeliveredError(Exception):
    """This delivery waits, and others to the same destination go ahead. The message is safe to show."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class DestinationDownError(UndeliveredError):
    """Everything for this destination waits, for at least `rest` seconds."""

    def __init__(self, message: str, status: int | None = None, rest: float = 0) -> None:
        super().__init__(message, status)
        self.rest = rest
