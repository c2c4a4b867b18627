"""Service accounts and users, as RBAC names them."""

from typing import NamedTuple, Self

from extensions.errors import InputError
from extensions.manifests.objects import check_label, check_subdomain

RBAC_GROUP = "rbac.authorization.k8s.io"
USERNAME_PREFIX = "system:serviceaccount:"


class Account(NamedTuple):
    namespace: str
    name: str

    @classmethod
    def parse(cls, reference: str, default_namespace: str) -> Self:
        """Read `name` or `namespace/name`."""
        if reference.count("/") > 1:
            raise InputError(f"The service account {reference!r} is neither NAME nor NAMESPACE/NAME.")
        namespace, slash, name = reference.rpartition("/")
        account = cls(namespace if slash else default_namespace, name)
        check_label(account.namespace, "The service account's namespace")
        check_subdomain(account.name, "The service account's name")
        return account

    @classmethod
    def from_username(cls, username: str) -> Self | None:
        namespace, _, name = username.removeprefix(USERNAME_PREFIX).partition(":")
        return cls(namespace, name) if username.startswith(USERNAME_PREFIX) and name else None

    @property
    def username(self) -> str:
        return f"{USERNAME_PREFIX}{self.namespace}:{self.name}"

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def subject_for(username: str) -> dict[str, str]:
    if account := Account.from_username(username):
        return {"kind": "ServiceAccount", "namespace": account.namespace, "name": account.name}
    return {"kind": "User", "apiGroup": RBAC_GROUP, "name": username}


def username_of(subject: dict[str, str], binding_namespace: str) -> str | None:
    """Whom a binding's subject stands for. None for a group."""
    if subject["kind"] == "ServiceAccount":
        return Account(subject.get("namespace") or binding_namespace, subject["name"]).username
    return subject["name"] if subject["kind"] == "User" else None
