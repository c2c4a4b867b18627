"""What all registered things share."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models

from extensions.errors import InputError
from extensions.manifests.objects import check_label, check_subdomain

READ_EVERYTHING = "extensions.read_everything"


def reads_everything(user: User) -> bool:
    """True of auditors and of overall administrators."""
    return user.has_perm(READ_EVERYTHING)


def validate_label(value: str) -> None:
    try:
        check_label(value, "The name")
    except InputError as error:
        raise ValidationError(str(error)) from None


def validate_subdomain(value: str) -> None:
    try:
        check_subdomain(value, "The name")
    except InputError as error:
        raise ValidationError(str(error)) from None


class Subject(NamedTuple):
    """What an event is about. The cluster and the account decide who may see it."""

    kind: str
    name: str
    cluster: str = ""
    extension: str = ""
    account: models.Model | None = None


class Record(models.Model):
    """A thing that people register, and whose changes are recorded as events."""

    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True

    @property
    def subject(self) -> Subject:
        raise NotImplementedError

    def declaration(self) -> dict[str, Any]:
        """What people have said about this record, without credentials. Events show how it changed."""
        raise NotImplementedError
