"""What the install and edit forms name for the first time: namespaces, an account, an upload."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from extensions.actions.access import administers
from extensions.actions.accounts import new_account, register_account, register_namespace
from extensions.actions.bundles import read_upload, upload_bundle
from extensions.actions.candidates import Unregistered
from extensions.actions.errors import blaming
from extensions.actions.records import check_fields
from extensions.models import Bundle, Cluster, ServiceAccount, TargetNamespace
from extensions.rbac.objects import Account


def register(user: User, cluster: Cluster, typed: Mapping[str, Any]) -> Bundle | None:
    """Returns the bundle that was uploaded or chosen."""
    new, team = _new_places(user, cluster, typed), typed.get("account_team")
    for name in sorted(new.namespaces):
        register_namespace(user, cluster, name=name)
    if account := new.account:
        register_account(user, cluster, namespace=account.namespace, name=account.name, teams=[team] if team else [])
    if file := typed.get("file"):
        return upload_bundle(user, file=file, filename=file.name, team=typed.get("team"))[0]
    return typed.get("bundle")


def unregistered(user: User, cluster: Cluster, typed: Mapping[str, Any]) -> Unregistered:
    """What `register` would store. It refuses the same."""
    new = _new_places(user, cluster, typed)
    if file := typed.get("file"):
        return replace(new, bundle=read_upload(user, file=file, filename=file.name, team=typed.get("team")))
    return new


def _new_places(user: User, cluster: Cluster, typed: Mapping[str, Any]) -> Unregistered:
    if not administers(user, cluster):
        return Unregistered()
    named = {"namespace": [typed["namespace"]], "watch_namespaces": typed["watch_namespaces"]}
    new = {name for names in named.values() for name in names} - set(cluster.namespaces.values_list("name", flat=True))
    for field, names in named.items():
        for name in sorted(new.intersection(names)):
            with _beside(field):
                check_fields(TargetNamespace(cluster=cluster, name=name))
    return Unregistered(frozenset(new), _new_account(cluster, typed))


def _new_account(cluster: Cluster, typed: Mapping[str, Any]) -> ServiceAccount | None:
    with blaming("service_account"):
        account = Account.parse(typed["service_account"], typed["namespace"])
    if not (known := cluster.service_accounts.filter(namespace=account.namespace, name=account.name).first()):
        with _beside("service_account"):
            return new_account(cluster, account.namespace, account.name)
    if (team := typed.get("account_team")) and not known.teams.contains(team):  # it would gain the other extensions too
        problem = f"{known} is registered already, without this team. Name a new account, or edit that one."
        raise ValidationError({"account_team": problem})
    return None


@contextmanager
def _beside(field: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValidationError({field: error.messages}) from None
