"""The WSGI application."""

import os

from django.core.wsgi import get_wsgi_application

from controlplane.roles.probes import Probes

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "controlplane.settings")

application = Probes().before(get_wsgi_application())
