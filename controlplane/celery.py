"""The Celery application."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "controlplane.settings")

app = Celery("leastwise")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["extensions"])
app.set_default()  # `current_app` is otherwise per thread, and the web server has many
