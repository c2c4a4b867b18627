"""The packages that the catalogs offer."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse

from extensions.catalogs.dependencies import parse_requirement
from extensions.catalogs.graph import Graph
from extensions.catalogs.model import Channel, Entry, Package
from extensions.catalogs.versions import Version
from extensions.web.forms.catalogs import PackageFilters
from extensions.web.forms.extensions import NO_ACCOUNT, may_install
from extensions.web.lists import paginated
from extensions.web.packages import ask_for_bundle, assess, channel_of, find_package, usable_channels
from extensions.web.pages import Request, page
from extensions.web.untrusted import as_html, icon_response
from extensions.web.upgrade_graph import draw


def index(request: Request) -> HttpResponse:
    filters = PackageFilters(request.GET, user=request.user)
    rows = paginated(request, filters.found())
    return page(request, "packages.html", filters=filters, rows=rows, may_install=may_install(request.user))


def detail(request: Request, catalog: str, name: str) -> HttpResponse:
    offer = find_package(request, catalog, name)
    package = offer.package
    channel = channel_of(package, request.GET.get("channel"))
    head = _head(package, channel)
    context = {
        "offer": offer,
        "package": package,
        "description": as_html(package.description),
        "channel": channel,
        "head": head,
        "requirements": [str(parse_requirement(stated)) for stated in head.requirements],
        "channels": [(each, _head(package, each)) for each in usable_channels(package).values()],
        "graph": draw(package, channel),
        "rows": paginated(request, _versions(package)),
        "may_install": may_install(request.user),
    }
    return page(request, "package.html", **context)


def icon(request: Request, catalog: str, name: str) -> HttpResponse:
    found = find_package(request, catalog, name).package.icon
    return icon_response(found.base64 if found else "")


def risks(request: Request, catalog: str, name: str) -> HttpResponse:
    """Of a channel's newest version. A POST asks for its image to be pulled."""
    offer, may_pull = find_package(request, catalog, name), may_install(request.user)
    head = _head(offer.package, channel_of(offer.package, request.GET.get("channel")))
    if request.method == "POST":
        if not may_pull:
            raise PermissionDenied(NO_ACCOUNT)
        ask_for_bundle(offer, head)
    return page(
        request, "package_risks.html", offer=offer, entry=head, assessment=assess(offer, head), may_pull=may_pull
    )


def _head(package: Package, channel: Channel) -> Entry:
    return Graph(package, [channel]).entries[0]


def _versions(package: Package) -> list[tuple[Entry, list[str]]]:
    """The newest first, each with its channels."""
    members = {channel.name: {edge.name for edge in channel.edges} for channel in package.channels.values()}
    entries = sorted(package.entries.values(), key=lambda entry: Version.parse(entry.version), reverse=True)
    return [(entry, [channel for channel in members if entry.name in members[channel]]) for entry in entries]
