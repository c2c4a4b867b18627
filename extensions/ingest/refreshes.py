"""A refresh of one catalog, from claiming it to putting its new content in service."""

import logging
import tempfile
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from extensions.errors import InputError
from extensions.events.recording import record
from extensions.ingest.generations import Loaded, drop_unserved, load_generation
from extensions.ingest.origins import Edition, fetch
from extensions.jobs.kinds import REFRESHES
from extensions.jobs.leases import Lease, LeaseLostError
from extensions.jobs.wake import wake_subscribers
from extensions.models import Catalog, CatalogState
from extensions.models.status import listing

log = logging.getLogger(__name__)


def refresh(catalog_id: int) -> None:
    """Run one refresh, if the catalog is due and no other worker has it."""
    if lease := REFRESHES.claim(catalog_id):
        with lease.running():
            _attempt(lease)


def _attempt(lease: Lease[Catalog]) -> None:
    catalog = lease.read()
    try:
        with tempfile.TemporaryDirectory(prefix="leastwise-catalog-") as folder:
            edition = fetch(catalog, Path(folder))
            loaded = None if edition.digest == catalog.digest else load_generation(lease, Path(folder))
    except LeaseLostError:
        raise
    except InputError as error:
        _fail(lease, listing(error.problems))
    except Exception as error:
        log.exception("A refresh of %s failed.", catalog)
        _fail(lease, f"The refresh ended with an unexpected {type(error).__name__}.")
    else:
        _succeed(lease, edition, loaded)
        if loaded:
            wake_subscribers()


def _succeed(lease: Lease[Catalog], edition: Edition, loaded: Loaded | None) -> None:
    with lease.holding() as catalog:
        if loaded:
            catalog.generation, catalog.package_count = loaded.generation, loaded.packages
            catalog.problems = loaded.problems
        if loaded or catalog.failures:
            message = f"The catalog {catalog} serves {catalog.package_count} package(s) from {edition.digest}."
            record(catalog.subject, "Refreshed", message)
        catalog.digest, catalog.last_modified = edition
        catalog.state, catalog.message = CatalogState.READY, ""
        catalog.refreshed_at, catalog.failures, catalog.stalled_at = timezone.now(), 0, None
        is_polled = catalog.poll_minutes and not catalog.filename
        _release(lease, catalog, timedelta(minutes=catalog.poll_minutes) if is_polled else None)


def _fail(lease: Lease[Catalog], message: str) -> None:
    with lease.holding() as catalog:
        if message != catalog.message:
            record(catalog.subject, "RefreshFailed", f"The catalog {catalog} was not read. {message}", warning=True)
        catalog.state = CatalogState.STALE if catalog.generation else CatalogState.FAILED
        catalog.message, catalog.failures = message, catalog.failures + 1
        catalog.stalled_at = lease.stalled_at()
        _release(lease, catalog, catalog.back_off)


def _release(lease: Lease[Catalog], catalog: Catalog, delay: timedelta | None) -> None:
    catalog.save()
    lease.release(delay)
    drop_unserved(catalog)
