"""Catalogs in the database. It imports models, which tests/support/catalogs.py must not."""

import io

from extensions.actions.catalogs import register_catalog
from extensions.ingest.refreshes import refresh
from tests.support.catalogs import json_lines


def add_catalog(administrator, *documents, name="shop"):
    """Upload a catalog, and read it as a worker would."""
    file = io.BytesIO(json_lines(documents).encode())
    refresh(register_catalog(administrator, name=name, file=file, filename="catalog.json").pk)
