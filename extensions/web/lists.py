"""Lists, with their search, filters and page kept in the URL."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse

from extensions.web.pages import Request, page

PAGE_SIZE = 50


class Filters(forms.Form):
    """Each field that a subclass adds is an exact filter of the same name, unless `lookups` says otherwise."""

    lookups: dict[str, str] = {}
    q = forms.CharField(label="Search", required=False, widget=forms.SearchInput)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label
            if not isinstance(field, forms.ChoiceField):
                field.widget.attrs["placeholder"] = field.label

    def narrow(self, rows: QuerySet[Any], searched: Sequence[str]) -> QuerySet[Any]:
        if not self.is_valid():
            return rows.none()
        chosen = dict(self.cleaned_data)
        for word in chosen.pop("q").split():
            rows = rows.filter(Q(*((f"{field}__icontains", word) for field in searched), _connector=Q.OR))
        return rows.filter(**{self.lookups.get(name, name): value for name, value in chosen.items() if value})


def paginated(request: Request, rows: QuerySet[Any] | Sequence[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def list_page(
    request: Request,
    section: str,
    rows: QuerySet[Any],
    *,
    search: Sequence[str],
    filters: type[Filters] = Filters,
    **context: Any,
) -> HttpResponse:
    """Show `tables/SECTION.html`. The context takes `title` and `intro`, and may take `add`, `add_url`, `controls`."""
    form = filters(request.GET)
    found = paginated(request, form.narrow(rows, search))
    return page(request, "list.html", filters=form, rows=found, table=f"web/tables/{section}.html", **context)
