"""Asking for a catalog to be refreshed, and for the passes that its content bears on."""

from django.db.models import QuerySet

from extensions.jobs.dispatch import make_due
from extensions.jobs.kinds import REFRESHES
from extensions.models import Catalog, Extension
from extensions.wake import wake


def refresh_soon(catalogs: QuerySet[Catalog]) -> None:
    make_due(REFRESHES, catalogs)


def wake_subscribers() -> None:
    """Any catalog may now have, or lack, what an extension that names a package is after."""
    wake(Extension.objects.filter(source__has_key="package"))
