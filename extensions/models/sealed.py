"""Content that can hold a Secret's values, and so is only ever stored sealed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cryptography.fernet import InvalidToken
from django.db import models

from extensions.errors import InputError
from extensions.models.fields import cipher, opens, seal_bytes, unseal_bytes


class LostKeyError(InputError):
    """None of the encryption keys opens something that is stored."""


@contextmanager
def opening(what: Callable[[], str], advice: str = "Put the former key back.") -> Iterator[None]:
    """`what` is asked only on a failure, since naming a row can take a query."""
    try:
        yield
    except InvalidToken:
        raise LostKeyError(f"{what()}: no key in LEASTWISE_ENCRYPTION_KEYS opens it. {advice}") from None


class SealedContent(models.Model):
    """One large value. It is sealed whole, since a secret can stand anywhere in a file or an object."""

    sealed_data = models.TextField()

    class Meta:
        abstract = True

    @property
    def data(self) -> bytes:
        with opening(self.__str__):
            return unseal_bytes(self.sealed_data)

    @data.setter
    def data(self, data: bytes) -> None:
        self.sealed_data = seal_bytes(data)

    def opens(self) -> bool:
        return opens(cipher(), self.sealed_data)
