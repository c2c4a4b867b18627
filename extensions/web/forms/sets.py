"""An extension set's declaration as a form, and the decisions on its rollout."""

from functools import partial
from typing import Any

from django import forms
from django.contrib.auth.models import Group, User

from extensions.actions.gitops.fleets import ExtensionSetKind
from extensions.actions.gitops.schemas import conformed
from extensions.actions.revisions import LONGEST_NOTE
from extensions.actions.sets.declarations import OBJECT, properties
from extensions.bundles.helm.values import read_values
from extensions.errors import InputError
from extensions.gitops.scalars import type_free_form
from extensions.manifests.schemas import fields
from extensions.manifests.yaml import read_documents
from extensions.models import ExtensionSet
from extensions.models.declaration import WRITE_ONLY_FIELDS, fields_named
from extensions.models.sets import TEMPLATE
from extensions.web.forms.fields import SealedField, YAMLField, input_for, name_input


class SetForm(forms.Form):
    def __init__(self, *, user: User, extension_set: ExtensionSet | None = None, **options: Any) -> None:
        super().__init__(**options)
        if not extension_set:
            rule = "Each of its extensions gets this name. It cannot change."
            self.fields["name"] = forms.CharField(widget=name_input(), help_text=rule)
        for asked in properties(OBJECT, OBJECT):
            self.fields[asked.name] = field = input_for(asked, required=asked.schema["type"] in ("integer", "boolean"))
            if isinstance(field, YAMLField):
                field.read = partial(_read_part, asked.name, field.top)
            if asked.name == TEMPLATE:
                field.required, field.widget.attrs["rows"] = True, "10"
                self._add_secrets(extension_set.secret_keys if extension_set else [])
        self.fields["on_unmatched"].required = True
        teams = (Group.objects if user.is_superuser else user.groups).order_by("name").values_list("name", "name")
        self.fields["team"] = forms.ChoiceField(
            choices=[("", "No team"), *teams], required=False, help_text=self.fields["team"].help_text
        )

    def declaration(self) -> dict[str, Any]:
        declared = {name: self.cleaned_data[name] for name in (*ExtensionSet.DECLARED, "team")}
        given = {name: value for name in WRITE_ONLY_FIELDS if (value := self.cleaned_data[name]) is not None}
        return declared | {TEMPLATE: declared[TEMPLATE] | given}

    def _add_secrets(self, stored: list[str]) -> None:
        for each in fields_named(WRITE_ONLY_FIELDS):
            self.fields[each.name] = field = input_for(each)
            if isinstance(field, SealedField):
                prefix = f"{TEMPLATE}.{each.name}."
                field.stored = [path.removeprefix(prefix) for path in stored if path.startswith(prefix)]
                field.read = read_values if each.name == "secret_values" else field.read


class SetDecisionForm(forms.Form):
    generation = forms.IntegerField(widget=forms.HiddenInput)
    wave = forms.IntegerField(required=False, widget=forms.HiddenInput)
    note = forms.CharField(required=False, max_length=LONGEST_NOTE, widget=forms.HiddenInput)


class SetRemovalForm(forms.Form):
    uninstall = forms.BooleanField(
        required=False,
        label="Uninstall its extensions too",
        help_text="Each by its own uninstall policy. Otherwise they stay as they run, and are changed one by one.",
    )


def _read_part(name: str, top: type, text: str, label: str) -> Any:
    """As it would be read from a file, where `version: 1.10` is text."""
    documents = read_documents(text, label, verbatim=True) or [top()]
    if documents[1:]:
        raise InputError("Must be one YAML document.")
    type_free_form({"kind": "ExtensionSet", "spec": (spec := {name: documents[0]})})
    return conformed(spec, fields(**{name: ExtensionSetKind.schema["properties"][name]})).get(name, top())
