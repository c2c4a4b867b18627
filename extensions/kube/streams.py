"""The answer to a watch request: changes, one a line, until either side ends it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

import urllib3
from urllib3.exceptions import HTTPError, ReadTimeoutError

from extensions.kube.errors import UnreachableError
from extensions.kube.transport import failure
from extensions.net import pools


class SilentError(UnreachableError):
    """Nothing came for as long as the caller would wait."""


class WatchEvent(NamedTuple):
    """No more is kept of an object, since a Secret's annotations can hold its data."""

    type: str
    name: str
    version: str


class WatchStream:
    def __init__(self, response: urllib3.BaseHTTPResponse, server: str) -> None:
        self._response = response
        self._server = server

    def __iter__(self) -> Iterator[WatchEvent]:
        try:
            yield from map(self._parse, self._response)
        except HTTPError as error:
            kind = SilentError if isinstance(error, ReadTimeoutError) else UnreachableError
            raise kind(f"Lost the watch on {self._server}: {pools.explain(error)}.") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise UnreachableError(f"{self._server} does not answer a watch as an API server does.") from None

    def interrupt(self) -> None:
        """End a read that another thread is waiting in."""
        with suppress(OSError, RuntimeError, ValueError):  # it has ended already
            self._response.shutdown()

    def close(self) -> None:
        self._response.close()

    def _parse(self, line: bytes) -> WatchEvent:
        event = json.loads(line)
        subject = event["object"]
        if event["type"] == "ERROR":  # it comes inside an HTTP 200
            raise failure(subject.get("code") or HTTPStatus.INTERNAL_SERVER_ERROR, subject, self._server)
        return WatchEvent(event["type"], subject["metadata"].get("name", ""), subject["metadata"]["resourceVersion"])
