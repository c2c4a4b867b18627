"""Refusals that Django has no exception for, and what the database's errors mean to a request that lost a race."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS, ObjectDoesNotExist, ValidationError
from django.db import DatabaseError
from django.db.models import ProtectedError, RestrictedError
from django.http import Http404
from psycopg import errors

from extensions.errors import InputError
from extensions.kube.errors import KubeError
from extensions.models.sealed import LostKeyError

log = logging.getLogger(__name__)

GONE = "Something that this request needs was deleted meanwhile."
IN_USE = "Something began to use this record meanwhile."
CROSSED = "Another change to the same records came at the same moment. Try again."
CONFLICTS: dict[type, str] = {
    errors.UniqueViolation: "The same record was created meanwhile.",
    errors.ForeignKeyViolation: "A related record was deleted, or came into use, meanwhile. Look again.",
    errors.DeadlockDetected: CROSSED,
    errors.SerializationFailure: CROSSED,
}


class ConflictError(Exception):
    """The request is well formed, but the present state of things does not allow it."""


class StaleError(ConflictError):
    """The record has changed since the person read it."""


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Report bad input, or a cluster that does not answer as it should, as an error of one field."""
    try:
        yield
    except InputError as error:
        raise ValidationError({field: list(error.problems)}) from None
    except KubeError as error:
        raise ValidationError({field: str(error)}) from None


def placed(error: ValidationError) -> Iterator[str]:
    """Each problem, after the path of its field where it has one."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    for field, messages in by_field.items():
        for message in messages:
            is_placed = field == NON_FIELD_ERRORS or message.startswith((f"{field}.", f"{field}:"))
            yield message if is_placed else f"{field}: {message}"


def refusal_for(error: Exception) -> ConflictError | Http404 | None:
    """None for an error that no other request can have caused. The transaction has changed nothing."""
    if isinstance(error, LostKeyError):
        return ConflictError(str(error))
    refusal: ConflictError | Http404
    if isinstance(error, ProtectedError | RestrictedError):
        refusal = ConflictError(IN_USE)
    elif isinstance(error, DatabaseError) and type(error.__cause__) in CONFLICTS:
        refusal = ConflictError(CONFLICTS[type(error.__cause__)])
    elif isinstance(error, ObjectDoesNotExist) or _updated_nothing(error):
        refusal = Http404(GONE)
    else:
        return None
    # Only its class, since Postgres quotes the values of the row.
    log.info("A request clashed with another: %s", type(error.__cause__ or error).__qualname__)
    return refusal


def _updated_nothing(error: Exception) -> bool:
    """Django 5.2 has no class for a `save` that finds its row gone."""
    return type(error) is DatabaseError and "did not affect any rows" in str(error)
