"""How log lines look, and what is kept out of them."""

import re
from typing import Any

import structlog
from django.core.exceptions import ImproperlyConfigured
from structlog.typing import EventDict

RENDERERS = {
    "logfmt": structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"], bool_as_flag=False),
    "json": structlog.processors.JSONRenderer(),
}
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
URL_LOGIN = re.compile(r"(?<=://)[^\s/?#]*@")
URL_QUERY = re.compile(r"(://[^\s?]{0,2000})\?[^\s'\"]+")


def logging_config(line_format: str, level: str) -> dict[str, Any]:
    if line_format not in RENDERERS:
        raise ImproperlyConfigured(f"LEASTWISE_LOG_FORMAT must be one of {', '.join(RENDERERS)}.")
    if level.upper() not in LEVELS:
        raise ImproperlyConfigured(f"LEASTWISE_LOG_LEVEL must be one of {', '.join(LEVELS)}.")
    formatter = {
        "()": structlog.stdlib.ProcessorFormatter,
        "foreign_pre_chain": [
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.stdlib.ExtraAdder(),
            structlog.contextvars.merge_contextvars,
            structlog.processors.format_exc_info,
            _drop_attachments,
            _scrub,
        ],
        "processor": RENDERERS[line_format],
    }
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "controlplane": {"level": level.upper()},
            "extensions": {"level": level.upper()},
            "urllib3": {"level": "ERROR"},  # its warnings quote URLs, and a sink's is a credential
        },
    }


def _drop_attachments(logger: object, method: str, line: EventDict) -> EventDict:
    """Django attaches the request, which prints with its query, and Celery a second copy of the traceback."""
    line.pop("data", None)
    # Django logs a failed request once the middleware has returned, when the id is no longer bound.
    if request_id := getattr(line.pop("request", None), "request_id", None):
        line["request_id"] = request_id
    return line


def _scrub(logger: object, method: str, line: EventDict) -> EventDict:
    """Libraries quote URLs in their errors, so each loses its login and its query."""
    return {
        key: URL_QUERY.sub(r"\1", URL_LOGIN.sub("", value)) if isinstance(value, str) else value
        for key, value in line.items()
        if value != ""
    }
