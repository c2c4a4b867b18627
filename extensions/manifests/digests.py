"""Content digests of JSON values."""

import hashlib
import json
from typing import Any


def digest(value: Any) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), check_circular=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
