"""Chart repositories, and searching their charts."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet

from extensions.models import ChartRepository, ListedChart
from extensions.models.charts import POLL_MINUTES
from extensions.web.forms.fields import name_input
from extensions.web.lists import Filters


class RepositoryForm(forms.Form):
    url = forms.CharField(
        label="URL",
        widget=name_input(),
        help_text="As for helm repo add, such as https://charts.example.com. For a registry, oci://HOST/PATH.",
    )
    poll_minutes = forms.IntegerField(
        label="Poll interval",
        initial=POLL_MINUTES,
        min_value=0,
        help_text="In minutes. With 0, its index is read on request only.",
    )


class NewRepositoryForm(RepositoryForm):
    name = forms.CharField(widget=name_input(), help_text="Lower-case letters, digits and hyphens. It cannot change.")
    team = forms.Field()

    field_order = ("name", "url", "team")

    def __init__(self, *, user: User, **options: Any) -> None:
        super().__init__(**options)
        self.fields["team"] = forms.ModelChoiceField(
            (Group.objects if user.is_superuser else user.groups).order_by("name"),
            required=not user.is_superuser,
            empty_label="No team: everybody sees it" if user.is_superuser else None,
            help_text="Only this team sees its charts, which are read with the team's registry credentials. "
            "It cannot change.",
        )


class ChartFilters(Filters):
    def __init__(self, *args: Any, user: User) -> None:
        super().__init__(*args)
        self._charts = ListedChart.objects.visible_to(user).select_related("repository").defer("versions")
        self.repositories = list(ChartRepository.objects.visible_to(user))
        listed = [(each.name, each.name) for each in self.repositories if each.has_index]
        self.fields["q"].widget.attrs["placeholder"] = "Search by name or description"
        self.fields["repository"] = forms.ChoiceField(
            choices=[("", "All repositories"), *listed],
            required=False,
            widget=forms.Select({"aria-label": "Repository"}),
        )

    def found(self) -> QuerySet[ListedChart]:
        if not self.is_valid():
            return self._charts.none()
        found, repository = self._charts.matching(self.cleaned_data["q"]), self.cleaned_data["repository"]
        return found.filter(repository__name=repository) if repository else found
