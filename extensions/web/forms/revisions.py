"""Deciding on a revision."""

from django import forms

from extensions.actions.revisions import LONGEST_NOTE


class DecisionForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": "3"}))


class WaiverForm(forms.Form):
    note = forms.CharField(
        label="Why this is safe",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": "3"}),
        help_text="It is recorded with your name.",
    )


class AdoptionForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)
