"""Lists, with their search, filters, order and page kept in the URL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse

from extensions.web.pages import Request, page

PAGE_SIZE = 50


class ConditionField(forms.ChoiceField):
    """A filter whose choices are conditions, each given as `key=(label, Q(...))`."""

    def __init__(self, label: str, anything: str, /, **conditions: tuple[str, Q]) -> None:
        self.conditions = {key: condition for key, (_, condition) in conditions.items()}
        choices = [("", anything), *((key, words) for key, (words, _) in conditions.items())]
        super().__init__(label=label, choices=choices, required=False)

    def clean(self, value: Any) -> Q | None:
        return self.conditions.get(super().clean(value))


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
        return rows.filter(*(self._condition(name, value) for name, value in chosen.items() if value))

    def _condition(self, name: str, value: Any) -> Q:
        return value if isinstance(value, Q) else Q((self.lookups.get(name, name), value))


@dataclass(frozen=True)
class Sorting:
    """`?sort=KEY` sorts by the field that `fields` has for the key, and `?sort=-KEY` does so in reverse."""

    fields: Mapping[str, str]
    chosen: str

    def order(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if not (field := self.fields.get(self.chosen.removeprefix("-"))):
            return rows
        direction = F(field).desc if self.chosen.startswith("-") else F(field).asc
        usual = rows.query.order_by or rows.model._meta.ordering
        # Ties need an order too, or a row could be on two pages.
        return rows.order_by(direction(nulls_last=True), *usual, "pk")


def paginated(request: Request, rows: QuerySet[Any] | Sequence[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def list_page(
    request: Request,
    section: str,
    rows: QuerySet[Any],
    *,
    search: Sequence[str],
    filters: type[Filters] = Filters,
    sorts: Mapping[str, str] | None = None,
    **context: Any,
) -> HttpResponse:
    """Show `tables/SECTION.html`. The context takes `title` and `intro`, and may take `add`, `add_url`, `controls`.

    `sorts` maps the key of each `{% column LABEL KEY %}` in the table to a field.
    """
    form, sorting = filters(request.GET), Sorting(sorts or {}, request.GET.get("sort", ""))
    found = paginated(request, sorting.order(form.narrow(rows, search)))
    table = f"web/tables/{section}.html"
    return page(request, "list.html", filters=form, sorting=sorting, rows=found, table=table, **context)
