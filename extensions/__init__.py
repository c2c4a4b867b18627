"""What Leastwise does. docs/architecture.md is the map."""

from extensions import compat

compat.install()
