"""The forms and filters of the review pages."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from extensions.models import Cluster, Verdict
from extensions.models.base import validate_label

USUAL_TERM = timedelta(days=90)


def usual_due_date() -> date:
    return timezone.localdate() + USUAL_TERM


class SignOffForm(forms.Form):
    verdict = forms.ChoiceField(
        choices=[(Verdict.ACCEPTED, "Accept"), (Verdict.FLAGGED, "Flag")], widget=forms.RadioSelect
    )
    note = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    due_on = forms.DateField(
        label="Review again by", initial=usual_due_date, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    rights_digest = forms.CharField(widget=forms.HiddenInput)


class NamespaceForm(forms.Form):
    cluster = forms.ModelChoiceField(Cluster.objects.none(), to_field_name="name", empty_label=None)
    namespace = forms.CharField(validators=[validate_label])

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET or None)
        self.fields["cluster"].queryset = Cluster.objects.visible_to(request.user)  # type: ignore[attr-defined, arg-type]


class AttentionFilter(admin.SimpleListFilter):
    title = parameter_name = "attention"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("due", "Needs review"), ("flagged", "Flagged"), ("admin", "Amounts to admin"), ("spare", "Has spare")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        choices = {
            "due": queryset.needing_review(),
            "flagged": queryset.filter(sign_off__verdict=Verdict.FLAGGED),
            "admin": queryset.filter(survey__amounts_to_admin=True),
            "spare": queryset.filter(survey__spare__0__isnull=False),
        }
        return choices.get(self.value() or "", queryset)
