"""Creating an API token."""

from django import forms

from extensions.actions.tokens import DEFAULT_LIFETIME


class TokenForm(forms.Form):
    name = forms.CharField(help_text="What it is for, so that you can tell later which one to revoke.")
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=3650, initial=DEFAULT_LIFETIME.days)
    read_only = forms.BooleanField(
        label="Read-only", required=False, help_text="It sees what you see, and changes nothing."
    )
