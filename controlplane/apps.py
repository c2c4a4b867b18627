"""Ties the control plane's own parts into Django's start-up."""

from importlib import import_module

from django.apps import AppConfig


class ControlPlaneConfig(AppConfig):
    name = "controlplane"

    def ready(self) -> None:
        # Not in `__init__`, where Django projects usually put it: the offline commands must not load Celery.
        import_module("controlplane.celery")
        import_module("controlplane.request_ids").follow_into_tasks()
