"""Refusing an edit form whose record has changed since the form was opened.

The form carries a digest of each value that it can overwrite, so what Leastwise itself writes to a row never counts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from django import forms
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import prefetch_related_objects
from django.http import QueryDict

from extensions.actions.declarations import flat_declaration
from extensions.actions.errors import StaleError
from extensions.actions.records import lock
from extensions.events.people import Person, Team
from extensions.manifests.values import digest
from extensions.models import Event, Extension, RegistryCredential
from extensions.models.base import Record
from extensions.models.declaration import WRITE_ONLY_FIELDS

VERSION_FIELD = "opened_at_version"
# Fields that a form names otherwise than declarations and events do.
ALIASES = {"groups": "teams", "password1": "password", "kubeconfig": "credential"}
# No form shows these, and renewal or a new key rewrites them. The last event of a person's change stands for each.
WRITE_ONLY = frozenset(
    {"password", "credential", "url", "secret", "docker_config", "file", "webhook_secret", *WRITE_ONLY_FIELDS}
)

Edited = TypeVar("Edited", bound=Record | User | Group)


class Snapshot:
    """What people have said about a record. Take it before anything else that the form shows is read."""

    def __init__(self, row: Record | User | Group) -> None:
        self.row = row
        thing = Person(row) if isinstance(row, User) else Team(row) if isinstance(row, Group) else row
        self.subject, self.values = thing.subject, thing.declaration()
        if isinstance(row, RegistryCredential):
            self.values["authority"] = row.authority
        if isinstance(row, Extension):
            self.values = flat_declaration(row)
        if isinstance(row, Group):
            # Kept on the row, so that a save is measured against the very members and accounts that were compared.
            prefetch_related_objects([row], "user_set", "service_accounts__cluster")
            accounts = sorted(f"{account} on {account.cluster}" for account in row.service_accounts.all())
            self.values |= {"members": Team(row).members(), "accounts": accounts}

    def stamp(self, form: forms.BaseForm) -> None:
        version = " ".join(self._digests(form).values())
        form.fields[VERSION_FIELD] = forms.CharField(required=False, widget=forms.HiddenInput, initial=version)

    def refuse_stale(self, form: forms.BaseForm) -> None:
        """A script that posts no version is not checked. Once the person is told, the form can be saved again."""
        sent, digests = form.cleaned_data.pop(VERSION_FIELD, "").split(), self._digests(form)
        if not sent or not (changed := [name for name in digests if digests[name] not in sent]):
            return
        data = cast(QueryDict, form.data).copy()
        data[VERSION_FIELD] = " ".join(digests.values())
        for name in changed:
            if _key(name) in self.values and self._digest(name, _entered(form[name])) in sent:
                data.setlist(name, _as_posted(form[name]))  # it was left alone, so it takes the newer value
        form.data = data
        now = "; ".join(f"{form[name].label}: {self._in_words(_key(name))}" for name in changed)
        raise StaleError(
            f"{self.row} has changed since you opened this form, so nothing was saved. It now has {now}. "
            "The form below has those changes, with your own on top. Check it, and save again."
        )

    def _digests(self, form: forms.BaseForm) -> dict[str, str]:
        unshown = WRITE_ONLY.intersection(map(_key, form.fields)) - self.values.keys()
        values = self.values | {key: self._last_change_of(key) for key in unshown}
        return {name: self._digest(name, values[_key(name)]) for name in form.fields if _key(name) in values}

    def _digest(self, name: str, value: Any) -> str:
        # With the pk, since a name can pass to a new record. Forms and records differ in how they say "nothing".
        return digest([self.row.pk, name, value or None])[-16:]

    def _last_change_of(self, key: str) -> str:
        changes = Event.objects.about(self.subject).filter(reason="Updated", changes__has_key=key)
        return str(changes.exclude(actor="").values_list("uid", flat=True).first())

    def _in_words(self, key: str) -> str:
        match value := self.values.get(key, "a new one"):
            case bool():
                return "yes" if value else "no"
            case list() | dict() if _is_nested(value):
                return "a new one"
            case list():
                return ", ".join(value) or "none"
            case dict():
                return ", ".join(f"{name} to {target}" for name, target in value.items()) or "none"
        return "a new one" if "\n" in str(value) else str(value) or "none"


@contextmanager
def unchanged(form: forms.BaseForm, row: Edited) -> Iterator[Edited]:
    """The row, locked for the block, if it is still as the form showed it."""
    with transaction.atomic():
        row = lock(row)
        Snapshot(row).refuse_stale(form)
        yield row


def _key(field_name: str) -> str:
    return ALIASES.get(field_name, field_name)


def _is_nested(value: list[Any] | dict[str, Any]) -> bool:
    return any(isinstance(item, list | dict) for item in (value.values() if isinstance(value, dict) else value))


def _entered(bound: forms.BoundField) -> Any:
    """The field's value, as a declaration would hold it."""
    value = bound.form.cleaned_data.get(bound.name)
    if isinstance(bound.field, forms.ModelMultipleChoiceField):
        return sorted(map(bound.field.label_from_instance, value or ()))
    if isinstance(bound.field, forms.ModelChoiceField) and bound.field.to_field_name:
        return bound.field.prepare_value(value)
    return value


def _as_posted(bound: forms.BoundField) -> list[Any]:
    """What a browser would send for the field's initial value."""
    match value := bound.field.prepare_value(bound.initial):
        case bool() if isinstance(bound.field, forms.BooleanField):
            return ["on"] if value else []
        case list():
            return value
    return [value]
