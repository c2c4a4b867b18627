"""Catalogs and pulls, worked off in this process."""

import io

from extensions.actions.catalogs import refresh_catalog, register_catalog, update_catalog
from extensions.ingest.pulls import pull_image
from extensions.ingest.refreshes import refresh
from extensions.models import Catalog, CatalogPackage, Pull
from tests.support.bundles import config_map, csv
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package, json_lines


def worked_off(catalog):
    refresh(catalog.pk)
    return Catalog.objects.get(pk=catalog.pk)


def refreshed(administrator, catalog):
    refresh_catalog(administrator, catalog)
    return worked_off(catalog)


def upload(administrator, data, filename, name="main", **settings):
    """Register the catalog or replace its file. It is not read yet."""
    given = {"file": io.BytesIO(data), "filename": filename, **settings}
    if catalog := Catalog.objects.filter(name=name).first():
        return update_catalog(administrator, catalog, **given)
    return register_catalog(administrator, name=name, **given)


def publish(administrator, documents, name="main", **settings):
    return worked_off(upload(administrator, json_lines(documents).encode(), "catalog.json", name, **settings))


def served():
    return {row.name: row.latest_version for row in CatalogPackage.objects.current()}


def work_off_pulls():
    for pull in Pull.objects.all():
        pull_image(pull.pk)


def release(operator, version, *manifests):
    return operator.files(csv(version), *(manifests or [config_map()]))


def releases(operator, *versions, files=None):
    """The operator's package, with inline manifests. `files` maps a version to its own."""
    name, files = operator.name, files or {}
    bundles = [fbc_bundle(name, each, files=files.get(each) or release(operator, each)) for each in versions]
    return [fbc_package(name), fbc_channel(name, *versions), *bundles]
