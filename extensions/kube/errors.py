"""The ways in which a call to an API server fails, proxies that stand in the way of impersonation among them."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

RANCHER = re.compile(r"/k8s/clusters/[^/]+$")
NO_IMPERSONATION = re.compile("(cannot|not allowed to) impersonate")


class KubeError(Exception):
    """The message holds no credential, but it may quote the object that was sent."""

    def __init__(self, message: str, fields: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.fields = fields


class UnreachableError(KubeError):
    """No answer, or one that says to come back later."""

    retry_after: float = 0


class UnresponsiveError(UnreachableError):
    """It gave no sign of life within the caller's patience. With more, it may yet."""


class BusyError(UnreachableError):
    """The API server answered, but could not do it now: it is overloaded, or a webhook is down."""


class ObstructedError(BusyError):
    """One kind cannot be served now, which says nothing of the rest of the cluster."""


class WebhookError(ObstructedError):
    """An admission webhook that fails closed does not answer."""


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


class LockedError(RejectedError):
    """An extension's lock refused it. The message names fields, and quotes no value."""


class InvalidError(RejectedError):
    """The object that would result breaks its kind's own rules. The cause may be a field that was not sent."""


class StaleVersionError(InvalidError):
    """The object's `managedFields` name a version that its CRD has dropped, so no apply can merge them."""


class ImmutableError(RejectedError):
    """Nothing is wrong with the object, but that it changes a field that cannot change."""


def proxy_advice(server: str) -> str:
    """Empty unless the address is that of such a proxy."""
    if not RANCHER.search(server):
        return ""
    return (
        "This address is Rancher's proxy. It takes a ServiceAccount's token only where JWT Authentication is enabled, "
        "and may refuse to impersonate an installer whatever is granted. Use a kubeconfig for the cluster's own API "
        "server, or for its authorized cluster endpoint."
    )


def proxy_refusal(code: int, status: Mapping[str, Any], server: str) -> KubeError | None:
    """The error for an answer that may be such a proxy's own. It does not word them as an API server does."""
    if not (advice := proxy_advice(server)):
        return None
    if code == HTTPStatus.UNAUTHORIZED:
        return UnauthorizedError(f"{server} does not accept the credential. {advice}")
    if code == HTTPStatus.FORBIDDEN and (not status or NO_IMPERSONATION.search(str(status.get("message")))):
        return ImpersonationDeniedError(f"{server} does not let Leastwise act as the installer. {advice}")
    return None
