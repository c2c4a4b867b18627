"""Limits on how often something may happen, counted across processes."""

import math
import time
from typing import Any, cast

from django.core.cache import cache


def seconds_to_wait(key: str, limit: int, *, window: int = 1) -> int:
    """Count one use. The answer is 0 if that is within the limit for this window of seconds."""
    number, elapsed = divmod(time.time(), window)
    uses = cast(Any, cache).count(f"rate:{key}:{number:.0f}", window + 1)
    return math.ceil(window - elapsed) if uses > limit else 0
