"""What a credential says about its own life and origin. Nothing is verified here: the API server has accepted it."""

import base64
import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from cryptography import x509

from extensions.kube.endpoint import Endpoint
from extensions.rbac.objects import Account

SHORTEST_LIFETIME = timedelta(minutes=10)  # that TokenRequest grants
HEADER, PAYLOAD = 0, 1
BOUND_KINDS = {"pod": "Pod", "secret": "Secret", "node": "Node"}  # a pod's token names its node too


class AccountToken(NamedTuple):
    """A token that TokenRequest issued."""

    account: Account
    issued_at: datetime
    expires_at: datetime
    bound_to: dict[str, Any] | None

    @property
    def lifetime(self) -> timedelta:
        return max(self.expires_at - self.issued_at, SHORTEST_LIFETIME)

    @property
    def renews_at(self) -> datetime:
        """Early, so that it outlasts an outage of two thirds of its life."""
        return self.issued_at + self.lifetime / 3


def expiry_of(endpoint: Endpoint) -> datetime | None:
    ends = _moment(_claims(endpoint.token).get("exp")), _not_after(endpoint.client_certificate)
    return min(filter(None, ends), default=None)


def account_token(endpoint: Endpoint) -> AccountToken | None:
    claims = _claims(endpoint.token)
    account, details = Account.from_username(str(claims.get("sub"))), claims.get("kubernetes.io")
    issued_at, expires_at = _moment(claims.get("iat")), _moment(claims.get("exp"))
    if endpoint.client_certificate or not (account and issued_at and expires_at and isinstance(details, dict)):
        return None
    references = (
        {"apiVersion": "v1", "kind": kind, "name": bound.get("name"), "uid": bound.get("uid")}
        for claim, kind in BOUND_KINDS.items()
        if isinstance(bound := details.get(claim), dict)
    )
    return AccountToken(account, issued_at, expires_at, next(references, None))


def account_uid(endpoint: Endpoint) -> str:
    """Of the ServiceAccount whose token this is, whether short-lived or from a Secret. Empty for anyone else's."""
    match _claims(endpoint.token):
        case {"kubernetes.io": {"serviceaccount": {"uid": str(uid)}}}:
            return uid
        case {"kubernetes.io/serviceaccount/service-account.uid": str(uid)}:
            return uid
    return ""


def signing_key_id(endpoint: Endpoint) -> str:
    """Of the cluster's key that signed a ServiceAccount's token."""
    return str(_part(endpoint.token, HEADER).get("kid", "")) if account_uid(endpoint) else ""


def _claims(token: str) -> dict[str, Any]:
    return _part(token, PAYLOAD)


def _part(token: str, place: int) -> dict[str, Any]:
    if len(parts := token.split(".")) != 3:
        return {}
    try:
        fields = json.loads(base64.urlsafe_b64decode(parts[place] + "=="))
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _moment(seconds: Any) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _not_after(chain: str) -> datetime | None:
    try:
        return min(each.not_valid_after_utc for each in x509.load_pem_x509_certificates(chain.encode()))
    except (ValueError, x509.InvalidVersion):
        return None
