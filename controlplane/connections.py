"""Makes the settings for Postgres and Redis from their URLs."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ

# Given no option, Celery would accept any certificate.
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def database(url: str) -> dict[str, Any]:
    parsed: dict[str, Any] = environ.Env.db_url_config(url, engine="controlplane.postgres")
    return parsed | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def verified_redis(url: str) -> str:
    if not url.startswith("rediss://"):
        return url
    server, _, query = url.partition("?")
    return f"{server}?{urlencode(VERIFIED | dict(parse_qsl(query)))}"


def broker_url(redis_url: str) -> str:
    """Celery spells a Redis on a Unix socket in its own way."""
    if not redis_url.startswith("unix://"):
        return redis_url
    return re.sub(r"(?<=[?&])db=", "virtual_host=", "redis+socket" + redis_url.removeprefix("unix"))
