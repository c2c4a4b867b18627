"""Makes the settings for Postgres and Redis from their URLs."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ
from django.core.exceptions import ImproperlyConfigured

# Given no option, Celery would accept any certificate.
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def database(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://.")
    try:
        parsed: dict[str, Any] = environ.Env.db_url_config(url, engine="controlplane.postgres")
    except ValueError:  # whose message may quote a part of the password
        raise ImproperlyConfigured("DATABASE_URL is malformed. Percent-encode its password.") from None
    return parsed | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def verified_redis(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL must start with redis:// or rediss://.")
    if not url.startswith("rediss://"):
        return url
    server, _, query = url.partition("?")
    return f"{server}?{urlencode(VERIFIED | dict(parse_qsl(query)))}"
