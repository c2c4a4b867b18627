"""The part of a declaration that says what to install: a package, an image or a bundle."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from extensions.catalogs.ranges import parse_user_range
from extensions.errors import InputError
from extensions.models import Bundle
from extensions.web.forms.bundles import ARCHIVE_HELP
from extensions.web.forms.fields import NamesField, SwitchedForm, name_input, offer_owning_team
from extensions.web.tags import short_digest


class BundleField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Bundle) -> str:
        return f"{obj} ({short_digest(obj.digest)})"


class SourceForm(SwitchedForm):
    cases = {
        "package": ("package", "version", "channels", "catalog", "upgrade_policy"),
        "image": ("image",),
        "bundle": ("bundle", "file", "team"),
    }

    kind = forms.ChoiceField(
        label="Source",
        choices=[("package", "A package of a catalog"), ("image", "A bundle image"), ("bundle", "An uploaded bundle")],
        widget=forms.RadioSelect,
    )
    package = forms.CharField(required=False, widget=name_input(), help_text="Its name, as the Packages page shows it.")
    version = forms.CharField(
        required=False,
        widget=name_input(),
        help_text="One version, or a range such as 1.2.x. With none, it follows the newest.",
    )
    channels = NamesField(required=False, widget=name_input(), help_text="With none, the package's default channel.")
    catalog = forms.CharField(
        required=False,
        widget=name_input(),
        help_text="With none, the one of the highest priority that has the package.",
    )
    upgrade_policy = forms.ChoiceField(
        choices=[("", "Follow the catalog's upgrade path"), ("SelfCertified", "Go to any version, even an older one")],
        required=False,
    )
    image = forms.CharField(required=False, widget=name_input(), help_text="A registry+v1 bundle, by tag or digest.")
    bundle = forms.Field()
    file = forms.FileField(label="Or upload one", required=False, help_text=ARCHIVE_HELP)
    team = forms.Field()

    def __init__(self, *, user: User, declared_bundle: str = "", **options: Any) -> None:
        """`declared_bundle` is a digest that stays a choice even if nobody uploaded it."""
        super().__init__(**options)
        visible = Bundle.objects.visible_to(user).only("package", "version", "digest")
        bundles = visible.uploads() | visible.filter(digest=declared_bundle)
        self.fields["bundle"] = BundleField(
            bundles, to_field_name="digest", required=False, empty_label="Choose a bundle"
        )
        offer_owning_team(self, user)

    def clean_version(self) -> str:
        version: str = self.cleaned_data["version"]
        try:
            if version:
                parse_user_range(version)
        except InputError as error:
            raise ValidationError(list(error.problems)) from None
        return version

    def clean(self) -> None:
        super().clean()
        kind = self.cleaned_data.get("kind")
        if kind and not any(self.cleaned_data.get(field) or field in self.errors for field in (kind, "file")):
            raise ValidationError(
                {kind: "Choose a bundle, or upload one." if kind == "bundle" else f"Name the {kind}."}
            )

    def source(self, bundle: Bundle | None) -> dict[str, Any]:
        if bundle:
            return {"bundle": bundle.digest}
        fields = self.cases[self.cleaned_data["kind"]]
        return {field: self.cleaned_data[field] for field in fields if self.cleaned_data[field]}


def initial_source(source: dict[str, Any]) -> dict[str, Any]:
    kind = next((kind for kind in SourceForm.cases if source.get(kind)), None)
    return source | {"kind": kind} if kind else source
