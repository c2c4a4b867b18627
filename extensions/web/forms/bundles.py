"""Uploading a bundle."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from extensions.web.forms.fields import offer_owning_team

ARCHIVE_HELP = "A tar, tar.gz or zip of a registry+v1 bundle or of plain manifests, or one YAML or JSON file."


class UploadForm(forms.Form):
    file = forms.FileField(label="Archive or file", help_text=ARCHIVE_HELP)
    team = forms.Field()

    def __init__(self, *, user: User, **options: Any) -> None:
        super().__init__(**options)
        offer_owning_team(self, user)
