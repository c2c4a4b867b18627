"""The packages that the catalogs offer."""

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from extensions.catalogs.versions import Version
from extensions.models import CatalogPackage
from extensions.models.fields import storable
from extensions.web.forms.extensions import clusters_to_install_on
from extensions.web.lists import Filters, list_page, paginated
from extensions.web.pages import Request


class PackageFilters(Filters):
    lookups = {"catalog": "catalog__name"}
    catalog = forms.CharField(label="Catalog", required=False)


def index(request: Request) -> HttpResponse:
    return list_page(
        request,
        "packages",
        CatalogPackage.objects.visible_to(request.user).for_lists(),
        search=("name", "display_name", "summary", "provider", "categories", "provided_apis"),
        filters=PackageFilters,
        title="Packages",
        intro="What the catalogs offer. Search by name, provider, category or API.",
    )


def detail(request: Request, catalog: str, name: str) -> HttpResponse:
    if storable(name) != name:
        raise Http404("No such package.")
    offers = CatalogPackage.objects.visible_to(request.user).select_related("catalog")
    offer = get_object_or_404(offers, catalog__name=catalog, name=name)
    package = offer.package
    members = {channel.name: {edge.name for edge in channel.edges} for channel in package.channels.values()}
    entries = sorted(package.entries.values(), key=lambda entry: Version.parse(entry.version), reverse=True)
    versions = [(entry, [channel for channel in members if entry.name in members[channel]]) for entry in entries]
    context = {
        "offer": offer,
        "package": package,
        "channels": [
            (channel, next((entry for entry in entries if entry.name in members[channel.name]), None))
            for channel in package.channels.values()
        ],
        "rows": paginated(request, versions),
        "may_install": clusters_to_install_on(request.user).exists(),
    }
    return render(request, "web/package.html", context)
