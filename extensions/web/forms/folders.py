"""The folders in Git that are followed. A webhook secret that was typed is never sent back."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User

from extensions.actions.folders import KINDS
from extensions.models import GitFolder
from extensions.web.forms.fields import CredentialInput, name_input

LABELS = {"url": "URL", "poll_minutes": "Poll interval in minutes", "file_url": "Link to a file"}


class FolderForm(forms.Form):
    team = forms.ModelChoiceField(
        Group.objects.order_by("name"),
        to_field_name="name",
        empty_label="Choose a team",
        help_text="It sees the folder, and the repository is read with its registry credentials.",
    )
    user = forms.ModelChoiceField(
        User.objects.filter(is_superuser=False).order_by("username"),
        to_field_name="username",
        label="Acts as",
        required=False,
        empty_label="A user of its own, in that team",
        help_text="Whoever can push to the folder has this user's access.",
    )
    webhook_secret = forms.CharField(
        required=False, widget=CredentialInput, help_text="The same as at the Git host. Left empty, it stays as it is."
    )

    def __init__(self, *, is_new: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.fields |= forms.fields_for_model(GitFolder, GitFolder.SETTINGS, labels=LABELS)
        self.fields["kinds"] = forms.MultipleChoiceField(
            choices=[(kind, kind) for kind in sorted(KINDS)],
            initial=GitFolder().kinds,
            widget=forms.CheckboxSelectMultiple,
            label="May declare",
        )
        if is_new:
            self.fields["name"] = forms.CharField(widget=name_input(), help_text="It cannot change.")
        self.order_fields(["name", "url", "ref", "path", "team", "user", *GitFolder.SETTINGS])

    def settings(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        given["acts_as"] = given.pop("user")
        return {name: value for name, value in given.items() if value or name not in ("acts_as", "webhook_secret")}


class PruningForm(forms.Form):
    commit = forms.CharField(widget=forms.HiddenInput)
