"""The ways in which a call to an API server fails."""


class KubeError(Exception):
    """The message holds no credential, but it may quote the object that was sent."""

    def __init__(self, message: str, fields: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.fields = fields


class UnreachableError(KubeError):
    """No answer, or one that says to come back later."""

    retry_after: float = 0


class BusyError(UnreachableError):
    """The API server answered, but could not do it now: it is overloaded, or a webhook is down."""


class ConflictError(BusyError):
    """The object is not the one that the request was made for: it exists already, or has changed since it was read."""


class ThrottledError(UnreachableError):
    """The API server asks to be left alone for a while."""

    def __init__(self, server: str, seconds: float) -> None:
        super().__init__(f"{server} is overloaded, and asks to be called again later.")
        self.retry_after = seconds


class UnauthorizedError(KubeError):
    """The control plane's credential was not accepted."""


class ImpersonationDeniedError(KubeError):
    """The control plane may not act as the installer."""


class ForbiddenError(KubeError):
    """The caller lacks a permission."""


class NotFoundError(KubeError):
    pass


class RejectedError(KubeError):
    """The request is invalid, or admission refused it, so sending it again will not help."""


class ImmutableError(RejectedError):
    """Nothing is wrong with the object, but that it changes a field that cannot change."""
