"""The charts that the repositories offer."""

from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from extensions.actions.access import may_own
from extensions.actions.charts import find_chart, open_chart
from extensions.models import ListedChart, Reason
from extensions.models.status import Halt
from extensions.web.forms.charts import ChartFilters
from extensions.web.forms.extensions import may_install
from extensions.web.links import find_repository
from extensions.web.lists import paginated
from extensions.web.pages import Request, page
from extensions.web.untrusted import as_html


def index(request: Request) -> HttpResponse:
    filters = ChartFilters(request.GET, user=request.user)
    return page(
        request,
        "charts.html",
        filters=filters,
        rows=paginated(request, filters.found()),
        registries=[repository for repository in filters.repositories if not repository.has_index],
        may_install=may_install(request.user),
        may_add=may_own(request.user),
    )


def open_by_name(request: Request, repository: str) -> HttpResponse:
    found, name = find_repository(request, repository), request.GET.get("chart", "").strip(" /")
    return redirect("web:chart", found.name, name) if name.isprintable() and name else redirect("web:repo", found.name)


def detail(request: Request, repository: str, name: str) -> HttpResponse:
    """The page comes at once, and then asks for its live part, which may wait for a download."""
    chart, version = find_chart(find_repository(request, repository), name), request.GET.get("version", "")
    return page(
        request,
        "chart.html",
        chart=chart,
        version=version,
        install=f"{reverse('web:extension-install')}?{urlencode(chart.source(version))}",
        may_install=may_install(request.user),
        **(_content(chart, version) if request.htmx else {"is_pending": True}),
    )


def _content(chart: ListedChart, version: str) -> dict[str, Any]:
    try:
        opened = open_chart(chart, version)
    except ValidationError as error:
        return {"problem": " ".join(error.messages)}
    except Halt as halt:
        return {"is_pending": True} if halt.reason == Reason.SOURCE_PENDING else {"problem": halt.message}
    return {"opened": opened, "readme": as_html(opened.readme)}
