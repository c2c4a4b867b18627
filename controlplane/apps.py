"""Ties the control plane's own parts into Django's start-up."""

from django.apps import AppConfig


class ControlPlaneConfig(AppConfig):
    name = "controlplane"

    def ready(self) -> None:
        # Not in `__init__`, where Django projects usually put it: the offline commands must not load Celery.
        from controlplane.celery import app
        from controlplane.metrics import presence, sums
        from controlplane.request_ids import follow_into_tasks
        from extensions.metrics import tally

        follow_into_tasks()
        tally.receiver = sums.add
        app.steps["consumer"].add(presence.Presence)
