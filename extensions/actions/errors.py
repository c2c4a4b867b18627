"""Refusals that Django has no exception for."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

from extensions.errors import InputError
from extensions.kube.errors import KubeError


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
