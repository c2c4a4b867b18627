"""Where bundles come from: catalogs, searching their packages, and uploads."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Lower, NullIf

from extensions.models import PRESETS, Catalog, CatalogPackage
from extensions.web.forms.fields import SwitchedForm, name_input, offer_owning_team

ORIGINS = [("image", "A catalog image"), ("url", "A catalogd URL"), ("upload", "An upload")]

TITLE = Lower(Coalesce(NullIf("display_name", Value("")), "name", output_field=TextField()))
ORDERS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "": ("Name, A to Z", (TITLE,)),
    "-name": ("Name, Z to A", (TITLE.desc(),)),
    "provider": ("Provider", (NullIf(Lower("provider"), Value(""), output_field=TextField()), TITLE)),
    "catalog": ("Catalog", ("-catalog__priority", "catalog__name", TITLE)),
}

ARCHIVE_HELP = (
    "A tar, tar.gz or zip of a Helm chart, a kustomization, a registry+v1 bundle or plain manifests, "
    "or one YAML or JSON file."
)


class CatalogForm(SwitchedForm):
    cases = {"image": ("image",), "url": ("url",), "upload": ("file",)}

    kind = forms.ChoiceField(label="Source", choices=ORIGINS, widget=forms.RadioSelect)
    image = forms.CharField(widget=name_input(), help_text="A file-based catalog, by tag or digest.")
    url = forms.CharField(label="URL", widget=name_input(), help_text="Such as https://HOST/catalogs/NAME/api/v1/all.")
    file = forms.FileField(help_text="A JSON or YAML catalog, or an archive of one or of PACKAGE/VERSION/ bundles.")
    priority = forms.IntegerField(initial=0, help_text="Of two catalogs that have a package, the higher one is used.")
    poll_minutes = forms.IntegerField(
        label="Poll interval", initial=60, min_value=0, help_text="In minutes. With 0, it is read on request only."
    )

    use_required_attribute = False  # a browser would demand the hidden fields of the other cases

    def settings(self) -> dict[str, Any]:
        typed = {field: value for field, value in self.cleaned_data.items() if field != "kind"}
        return typed | ({"filename": file.name} if (file := typed.get("file")) else {})


class NewCatalogForm(CatalogForm):
    name = forms.CharField(widget=name_input(), help_text="Lower-case letters, digits and hyphens. It cannot change.")

    field_order = ("name",)

    def __init__(self, *, preset: str, **options: Any) -> None:
        offered = {"name": preset, "image": PRESETS[preset].image} if preset in PRESETS else {}
        super().__init__(initial={"kind": "image", **offered}, **options)


class EditCatalogForm(CatalogForm):
    def __init__(self, *, catalog: Catalog, **options: Any) -> None:
        kind = "image" if catalog.image else "url" if catalog.url else "upload"
        super().__init__(initial=catalog.declaration() | {"kind": kind}, **options)
        if catalog.filename:
            self.fields["file"].required = False
            self.fields["file"].help_text = f"Leave it empty to keep {catalog.filename}."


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


class UploadForm(forms.Form):
    file = forms.FileField(label="Archive or file", help_text=ARCHIVE_HELP)
    team = forms.Field()

    def __init__(self, *, user: User, **options: Any) -> None:
        super().__init__(**options)
        offer_owning_team(self, user)
