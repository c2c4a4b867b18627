"""A catalog's package as pages show it. Only `ask_for_bundle` can lead to a registry being contacted."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from django.core.cache import cache
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from extensions.actions.previews import TAG_HOLDS_FOR
from extensions.bundles.files import Files, digest_of, read_archive
from extensions.bundles.model import RenderOptions
from extensions.bundles.registry_v1.modes import ALL_NAMESPACES, MULTI_NAMESPACE, OWN_NAMESPACE, SINGLE_NAMESPACE
from extensions.bundles.render import load_bundle
from extensions.bundles.review import risks_by_mode
from extensions.catalogs.model import Channel, Entry, Package
from extensions.errors import InputError
from extensions.models import CatalogPackage, Extension, Pull, RegistryCredential
from extensions.models.fields import storable
from extensions.models.status import Halt, listing
from extensions.rbac.risks import Risk, Severity
from extensions.sources.catalog import bundle_of_entry, inline_bundle
from extensions.web.pages import Request

KEPT_SECONDS = 3600
LONGEST_LABEL = 63
MODES = {
    ALL_NAMESPACES: ("All namespaces", "It works throughout the cluster."),
    OWN_NAMESPACE: ("Its own namespace", "It works only where it runs."),
    SINGLE_NAMESPACE: ("One other namespace", "It works in a namespace that you name."),
    MULTI_NAMESPACE: ("Several namespaces", "It works in the namespaces that you name."),
}


@dataclass(frozen=True)
class Mode:
    name: str
    risks: list[Risk] | None = None  # None where they are not known

    @property
    def title(self) -> str:
        return MODES[self.name][0]

    @property
    def meaning(self) -> str:
        return MODES[self.name][1]

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "risks": self.risks and [risk.as_json() for risk in self.risks]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["name"], data["risks"] and [_risk(**risk) for risk in data["risks"]])


def _risk(severity: str, evidence: list[str], **rest: Any) -> Risk:
    return Risk(severity=Severity(severity), evidence=tuple(evidence), **rest)


@dataclass(frozen=True)
class Assessment:
    """The install modes of one version, with their risks if its bundle is at hand."""

    modes: list[Mode] = field(default_factory=list)
    may_be_pulled: bool = False
    is_pulling: bool = False
    problem: str = ""


def find_package(request: Request, catalog: str, name: str) -> CatalogPackage:
    if storable(name) != name:
        raise Http404("No such package.")
    offers = CatalogPackage.objects.visible_to(request.user).select_related("catalog")
    return get_object_or_404(offers, catalog__name=catalog, name=name)


def usable_channels(package: Package) -> dict[str, Channel]:
    """A channel may be empty, though never all of them."""
    return {name: channel for name, channel in package.channels.items() if channel.edges}


def channel_of(package: Package, wanted: Any) -> Channel:
    """The one that is wanted, or else the default, or else the first."""
    channels = usable_channels(package)
    return channels.get(wanted) or channels.get(package.default_channel) or next(iter(channels.values()))


def label_for(package: str) -> str:
    """The package's name, made fit for an extension or a namespace."""
    return re.sub(r"[^a-z0-9]+", "-", package.lower())[:LONGEST_LABEL].strip("-") or "operator"


def ask_for_bundle(offer: CatalogPackage, entry: Entry) -> Halt | None:
    """Have a worker pull it unless a preview could use it as it is. Returns why it is not at hand."""
    try:
        bundle_of_entry(offer, entry, Extension(updated_at=timezone.now() - TAG_HOLDS_FOR))
    except Halt as halt:
        return halt
    return None


def assess(offer: CatalogPackage, entry: Entry) -> Assessment:
    stated = [Mode(name) for name in entry.install_modes]
    if inline := inline_bundle(offer, entry):
        archive, stored_as = inline.data, ""
    elif (pull := _pull_of(entry)) and pull.bundle:
        archive, stored_as = pull.bundle.archive.data, pull.bundle.format
    elif pull:
        is_pulling = bool(pull.leased_until or (pull.due_at and pull.due_at <= timezone.now()))
        return Assessment(stated, may_be_pulled=True, is_pulling=is_pulling, problem=pull.problem)
    elif entry.image:
        return Assessment(stated, may_be_pulled=True)
    else:
        return Assessment(stated, problem="The catalog has neither an image nor manifests for this version.")
    try:
        return Assessment(_modes(read_archive(bytes(archive), entry.name), stored_as, label_for(offer.name)))
    except InputError as error:
        return Assessment(stated, problem=listing(error.problems))


def _pull_of(entry: Entry) -> Pull | None:
    """Not one that was made with a team's credentials."""
    ids = sorted(RegistryCredential.objects.for_catalogs().values_list("pk", flat=True))
    return Pull.objects.filter(reference=entry.image, credential_ids=ids).first()


def _modes(files: Files, stored_as: str, label: str) -> list[Mode]:
    key = f"modes:{digest_of(files)}:{label}"
    if (modes := cache.get(key)) is None:
        bundle = load_bundle(files, stored_as)
        risks = risks_by_mode(bundle, RenderOptions(name=label, namespace=label))
        modes = [Mode(name, risks.get(name)).as_json() for name in bundle.install_modes]
        cache.set(key, modes, KEPT_SECONDS)
    return [Mode.from_json(mode) for mode in modes]
