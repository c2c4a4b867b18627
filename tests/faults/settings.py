"""The product's settings, for workers in which traps can be laid."""

from controlplane.settings import *  # noqa: F403

CELERY_IMPORTS = ["tests.faults.traps"]
