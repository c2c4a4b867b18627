"""Signing a delivery, as Standard Webhooks specifies."""

import hmac
import secrets
import time
from base64 import b64decode, b64encode

from extensions.errors import InputError

SECRET_PREFIX = "whsec_"  # noqa: S105
KEY_BYTES = range(24, 65)


def new_secret() -> str:
    return SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    try:
        key = b64decode(secret.removeprefix(SECRET_PREFIX), validate=True)
    except ValueError:
        key = b""
    if len(key) not in KEY_BYTES:
        raise InputError(f"A signing secret is {SECRET_PREFIX} followed by 24 to 64 bytes in base64.")
    return key


def signature_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    digest = hmac.digest(signing_key(secret), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    signature = f"v1,{b64encode(digest).decode()}"
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": signature}
