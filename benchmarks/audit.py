"""An API server's audit log, as a stopwatch and as a count of writes."""

import json
import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

PATIENCE_SECONDS = 60

Place = tuple[str, str]  # a plural and a name


class Request(NamedTuple):
    user: str
    place: Place
    is_write: bool  # an attempt to store something, which a dry run or a question about rights is not
    succeeded: bool
    answered_at: float


class Recording:
    """The requests that are answered from now on. Administrators' are not logged."""

    def __init__(self, log: Path) -> None:
        self._log, self._position = log, log.stat().st_size
        self._requests: list[Request] = []
        self.began = time.time()

    def requests(self, user: str) -> list[Request]:
        with self._log.open("rb") as file:
            file.seek(self._position)
            lines = [line for line in file if line.endswith(b"\n")]
        self._position += sum(map(len, lines))
        self._requests += map(_request, lines)
        return [request for request in self._requests if request.user == user]

    def seconds_until_written(self, user: str, places: Collection[Place]) -> float:
        """Wait until each of these objects is written, and return when the last one was."""
        while time.time() - self.began < PATIENCE_SECONDS:
            writes = [request for request in self.requests(user) if request.is_write and request.succeeded]
            first = {request.place: request.answered_at for request in reversed(writes)}
            if first.keys() >= set(places):
                return max(first[place] for place in places) - self.began
            time.sleep(0.1)
        raise TimeoutError(f"{user} has not written {sorted(set(places) - first.keys())}.")


def _request(line: bytes) -> Request:
    event = json.loads(line)
    target = event.get("objectRef", {})
    stores = "dryRun=" not in event["requestURI"] and not target.get("resource", "").startswith("selfsubject")
    return Request(
        user=event.get("impersonatedUser", event["user"]).get("username", ""),
        place=(target.get("resource", ""), target.get("name", "")),
        is_write=stores and event["verb"] in ("create", "update", "patch", "delete", "deletecollection"),
        succeeded=event.get("responseStatus", {}).get("code", 0) < 300,
        answered_at=datetime.fromisoformat(event["stageTimestamp"]).timestamp(),
    )
