"""Streams a catalog into a generation of rows that nobody reads yet."""

from dataclasses import dataclass, field
from pathlib import Path

from extensions.archives import MIB
from extensions.bundles.files import pack
from extensions.catalogs.model import Entry, Inline, Package
from extensions.catalogs.reading import read_catalog
from extensions.catalogs.versions import Version
from extensions.errors import InputError
from extensions.jobs.leases import Lease
from extensions.models import Catalog, CatalogPackage, InlineBundle
from extensions.models.catalogs import api_name
from extensions.models.fields import seal_bytes

BATCH_ROWS = 25
BATCH_BYTES = 4 * MIB
PROBLEMS_KEPT = 200


@dataclass
class Loaded:
    generation: int
    packages: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)


def load_generation(claim: Lease[Catalog], folder: Path) -> Loaded:
    with claim.holding() as catalog:
        drop_unserved(catalog)  # what a worker that died has left
    loaded, batch, unlisted = Loaded(catalog.generation + 1), _Batch(claim), 0
    where = {"catalog": catalog, "generation": loaded.generation}
    for item in read_catalog(folder):
        if isinstance(item, Package):
            batch.add(CatalogPackage(**where, **_columns(item)))
            loaded.packages += 1
        elif isinstance(item, Inline):
            sealed = seal_bytes(pack(item.files))
            batch.add(InlineBundle(**where, package=item.package, entry=item.entry, sealed_data=sealed), len(sealed))
        elif len(loaded.problems) < PROBLEMS_KEPT:
            loaded.problems.append({"place": item.place, "message": item.message})
        else:
            unlisted += 1
    batch.flush()
    if not loaded.packages:  # far more often a wrong address or file than a catalog that was emptied
        causes = (f"{problem['place']}: {problem['message']}" for problem in loaded.problems)
        raise InputError(f"{catalog.origin} holds no package that can be read.", *causes)
    if unlisted:
        loaded.problems.append({"place": catalog.origin, "message": f"There are {unlisted:,} more problems."})
    return loaded


def drop_unserved(catalog: Catalog) -> None:
    catalog.packages.exclude(generation=catalog.generation).only("pk").delete()
    catalog.inline_bundles.exclude(generation=catalog.generation).only("pk").delete()


class _Batch:
    def __init__(self, claim: Lease[Catalog]) -> None:
        self._claim = claim
        self._rows: list[CatalogPackage | InlineBundle] = []
        self._bytes = 0

    def add(self, row: CatalogPackage | InlineBundle, size: int = 0) -> None:
        self._rows.append(row)
        self._bytes += size
        if len(self._rows) >= BATCH_ROWS or self._bytes >= BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        with self._claim.holding():
            CatalogPackage.objects.bulk_create(row for row in self._rows if isinstance(row, CatalogPackage))
            InlineBundle.objects.bulk_create(row for row in self._rows if isinstance(row, InlineBundle))
        self._rows, self._bytes = [], 0


def _columns(package: Package) -> dict[str, object]:
    latest = _latest(package)
    return {
        "name": package.name,
        "content": package.as_json(),
        "display_name": latest.display_name or package.name,
        "summary": latest.description,
        "provider": latest.provider,
        "categories": list(latest.categories),
        "latest_version": latest.version,
        "has_icon": package.icon is not None,
        "provided_apis": sorted({api_name(api) for entry in package.entries.values() for api in entry.provided_apis}),
    }


def _latest(package: Package) -> Entry:
    channel = package.channels.get(package.default_channel)
    in_channel = (
        [package.entries[edge.name] for edge in channel.edges if edge.name in package.entries] if channel else []
    )
    entries = in_channel or package.entries.values()
    return max(entries, key=lambda entry: Version.parse(entry.version), default=Entry("", ""))
