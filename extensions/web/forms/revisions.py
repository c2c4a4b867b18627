"""Deciding on a revision."""

from collections.abc import Iterable
from typing import Any

from django import forms

from extensions.actions.revisions import LONGEST_NOTE


class DecisionForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": "3"}))


class BatchForm(forms.Form):
    """A choice holds its revision's digest, so one that has changed since it was shown is no longer a choice."""

    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": "2"}))

    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        super().__init__(**options)
        self.fields["revisions"] = forms.MultipleChoiceField(
            choices=[(choice, choice) for choice in choices],
            error_messages={
                "required": "Tick at least one.",
                "invalid_choice": "One of them has changed since you read it, so nothing was approved. Look again.",
            },
        )


class WaiverForm(forms.Form):
    note = forms.CharField(
        label="Why this is safe",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": "3"}),
        help_text="It is recorded with your name.",
    )


class AdoptionForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)
