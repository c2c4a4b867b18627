"""A refresh of one catalog, from claiming it to putting its new content in service."""

import logging
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from extensions.errors import InputError
from extensions.events.recording import record
from extensions.ingest.generations import Loaded, drop_unserved, load_generation
from extensions.ingest.origins import Edition, fetch
from extensions.ingest.schedule import Claim, ClaimLostError, wake_subscribers
from extensions.models import Catalog, CatalogState
from extensions.planning.halts import listing

log = logging.getLogger(__name__)


def refresh(catalog_id: int) -> None:
    """Run one refresh, if the catalog is due and no other worker has it."""
    if claim := Claim.take(Catalog.objects.filter(pk=catalog_id)):
        with suppress(ClaimLostError), claim.renewed():
            _attempt(claim)


def _attempt(claim: Claim[Catalog]) -> None:
    catalog = claim.read()
    try:
        with tempfile.TemporaryDirectory(prefix="leastwise-catalog-") as folder:
            edition = fetch(catalog, Path(folder))
            loaded = None if edition.digest == catalog.digest else load_generation(claim, Path(folder))
    except ClaimLostError:
        raise
    except InputError as error:
        _fail(claim, listing(error.problems))
    except Exception as error:
        log.exception("A refresh of %s failed.", catalog)
        _fail(claim, f"The refresh ended with an unexpected {type(error).__name__}.")
    else:
        _succeed(claim, edition, loaded)
        if loaded:
            wake_subscribers()


def _succeed(claim: Claim[Catalog], edition: Edition, loaded: Loaded | None) -> None:
    with claim.holding() as catalog:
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
        _release(catalog, timedelta(minutes=catalog.poll_minutes) if is_polled else None)


def _fail(claim: Claim[Catalog], message: str) -> None:
    with claim.holding() as catalog:
        if message != catalog.message:
            record(catalog.subject, "RefreshFailed", f"The catalog {catalog} was not read. {message}", warning=True)
        catalog.state = CatalogState.STALE if catalog.generation else CatalogState.FAILED
        catalog.message, catalog.failures = message, catalog.failures + 1
        catalog.stalled_at = claim.stalled_at()
        _release(catalog, catalog.back_off)


def _release(catalog: Catalog, delay: timedelta | None) -> None:
    if delay and not catalog.due_at:  # one that is set was asked for meanwhile
        catalog.due_at = timezone.now() + delay
    catalog.leased_until = catalog.sent_at = None
    catalog.save()
    drop_unserved(catalog)
