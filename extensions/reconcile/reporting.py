"""What operators learn of a pass: how long it took, and a log line if it brought news."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from extensions.metrics import PASS_DURATION
from extensions.models import Extension

log = logging.getLogger(__name__)

REMOVED = "Removed"
DROPPED = "Dropped"


@contextmanager
def reported(extension: Extension) -> Iterator[None]:
    begun, was, before = time.monotonic(), extension.state, _standing(extension)
    try:
        yield
    except Exception:
        PASS_DURATION.observe(time.monotonic() - begun, DROPPED)
        raise
    seconds = time.monotonic() - begun
    state, reason = (str(extension.state), str(extension.reason)) if extension.pk else (REMOVED, "")
    PASS_DURATION.observe(seconds, state)
    if _standing(extension) != before:
        # Without the status message, which can quote an object.
        fields = {"was": was, "state": state, "reason": reason, "generation": extension.generation}
        log.info("A pass changed the status.", extra=fields | {"seconds": round(seconds, 3)})


def _standing(extension: Extension) -> tuple[object, ...]:
    return extension.pk, extension.state, extension.reason, extension.observed_generation
