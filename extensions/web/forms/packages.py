"""Searching, filtering and sorting the packages."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Lower, NullIf

from extensions.models import Catalog, CatalogPackage

TITLE = Lower(Coalesce(NullIf("display_name", Value("")), "name", output_field=TextField()))
ORDERS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "": ("Name, A to Z", (TITLE,)),
    "-name": ("Name, Z to A", (TITLE.desc(),)),
    "provider": ("Provider", (NullIf(Lower("provider"), Value(""), output_field=TextField()), TITLE)),
    "catalog": ("Catalog", ("-catalog__priority", "catalog__name", TITLE)),
}


class PackageFilters(forms.Form):
    lookups = {"catalog": "catalog__name", "category": "categories__has_key", "provider": "provider"}

    q = forms.CharField(
        label="Search", required=False, widget=forms.SearchInput({"placeholder": "Search by name, provider or API"})
    )

    def __init__(self, *args: Any, user: User) -> None:
        super().__init__(*args)
        self._offers = CatalogPackage.objects.visible_to(user)
        facets = list(self._offers.order_by().values_list("provider", "categories").distinct())
        self.fields |= {
            "catalog": _choice("Catalog", "All catalogs", map(str, Catalog.objects.visible_to(user).only("name"))),
            "category": _choice("Category", "All categories", (name for _, names in facets for name in names)),
            "provider": _choice("Provider", "All providers", (provider for provider, _ in facets)),
            "sort": forms.ChoiceField(
                label="Sort by", choices=[(key, label) for key, (label, _) in ORDERS.items()], required=False
            ),
        }
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label

    def found(self) -> QuerySet[CatalogPackage]:
        if not self.is_valid():
            return self._offers.none()
        chosen = self.cleaned_data
        exact = {lookup: chosen[name] for name, lookup in self.lookups.items() if chosen[name]}
        _, order = ORDERS[chosen["sort"]]
        return self._offers.for_lists().matching(chosen["q"]).filter(**exact).order_by(*order, "catalog__name", "name")


def _choice(label: str, everything: str, values: Iterable[str]) -> forms.ChoiceField:
    choices = [(value, value) for value in sorted(set(values) - {""}, key=str.casefold)]
    return forms.ChoiceField(label=label, choices=[("", everything), *choices], required=False)
