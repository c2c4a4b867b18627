"""How Leastwise is configured and run."""

import extensions  # noqa: F401  # so that this package's released names resolve too
