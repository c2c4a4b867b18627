"""Catalogs."""

from typing import Any

from django import forms

from extensions.models import PRESETS, Catalog
from extensions.web.forms.fields import SwitchedForm, name_input

ORIGINS = [("image", "A catalog image"), ("url", "A catalogd URL"), ("upload", "An upload")]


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
