"""Which version of each package is installed on each cluster, and what it could be upgraded to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import QuerySet

from extensions.catalogs.resolution import Installed, resolve
from extensions.catalogs.versions import Version
from extensions.errors import InputError
from extensions.models import CatalogPackage, Cluster, Extension
from extensions.sources.catalog import SELF_CERTIFIED

OF_REVISION = ("installed_revision__package", "installed_revision__version", "installed_revision__catalog")


class InstalledVersion(NamedTuple):
    package: str
    version: str
    catalog: str
    cluster: str
    name: str
    state: str
    source: dict[str, Any]


class Upgrades(NamedTuple):
    allowed: str = ""  # the newest that the declaration admits
    beyond: str = ""  # newer still, and reachable once its range is widened


class VersionRow(NamedTuple):
    package: str
    cells: list[list[tuple[InstalledVersion, Upgrades]]]


class Offers:
    """The catalogs' word on some installations. Each different question is resolved once."""

    def __init__(self, user: User, installations: Iterable[InstalledVersion]) -> None:
        names = {one.package for one in installations}
        offers = CatalogPackage.objects.visible_to(user).filter(name__in=names).select_related("catalog")
        self._offers = {(offer.catalog.name, offer.name): offer for offer in offers.defer("catalog__problems")}
        self._newer = cache(self._resolve)

    def upgrades(self, one: InstalledVersion) -> Upgrades:
        source = one.source
        offer = self._offers.get((source.get("catalog") or one.catalog, one.package))
        if not offer or source.get("package") != one.package:
            return Upgrades()
        jumps = source.get("upgrade_policy") == SELF_CERTIFIED
        question = (offer, one.version, tuple(source.get("channels", ())), jumps)
        allowed, newest = self._newer(*question, source.get("version", "")), self._newer(*question, "")
        is_beyond = newest and Version.parse(newest) > Version.parse(allowed or one.version)
        return Upgrades(allowed, newest if is_beyond else "")

    @staticmethod
    def _resolve(offer: CatalogPackage, version: str, channels: tuple[str, ...], jumps: bool, within: str) -> str:
        try:
            found = resolve(
                offer.package, channels=channels, version=within, installed=Installed(version), self_certified=jumps
            ).bundle.version
        except InputError:
            return ""  # the extension's own page says why
        return found if Version.parse(found) > Version.parse(version) else ""


class VersionTable:
    """Installations and catalog content are read only for the rows that are shown."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._installed = Extension.objects.visible_to(user).exclude(installed_revision=None).order_by()
        releases = self._installed.values_list(*OF_REVISION).annotate(clusters=ArrayAgg("cluster", distinct=True))
        packages = {package for package, *_ in releases}
        offers = CatalogPackage.objects.visible_to(user).filter(name__in=packages).order_by()
        latest = {(row[0], row[1]): row[2] for row in offers.values_list("catalog__name", "name", "latest_version")}
        behind = {name for name, version, catalog, _ in releases if latest.get((catalog, name), version) != version}
        self.packages = sorted(packages, key=lambda name: (name not in behind, name))
        in_use = Cluster.objects.filter(pk__in={cluster for *_, clusters in releases for cluster in clusters})
        self.clusters = sorted(in_use.values_list("name", flat=True))

    def rows(self, packages: Sequence[str], clusters: Sequence[str]) -> list[VersionRow]:
        found: defaultdict[tuple[str, str], list[InstalledVersion]] = defaultdict(list)
        inside = self._installed.filter(installed_revision__package__in=[*packages], cluster__name__in=[*clusters])
        for one in _installations(inside.order_by("name")):
            found[one.package, one.cluster].append(one)
        shown = {package: [found[package, cluster] for cluster in clusters] for package in packages}
        offers = Offers(self._user, (one for cells in shown.values() for cell in cells for one in cell))
        return [
            VersionRow(package, [[(one, offers.upgrades(one)) for one in cell] for cell in cells])
            for package, cells in shown.items()
        ]


def upgrades_of(user: User, extension: Extension) -> Upgrades:
    if "package" not in extension.source or not (found := _installations(Extension.objects.filter(pk=extension.pk))):
        return Upgrades()
    return Offers(user, found).upgrades(found[0])


def _installations(extensions: QuerySet[Extension]) -> list[InstalledVersion]:
    rows = extensions.exclude(installed_revision=None).values_list(
        *OF_REVISION, "cluster__name", "name", "state", "source"
    )
    return [InstalledVersion(*row) for row in rows]
