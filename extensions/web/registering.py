"""What the install and edit forms name for the first time: namespaces, an account, an upload."""

from typing import Any, NamedTuple

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError

from extensions.actions.access import administers
from extensions.actions.accounts import register_account
from extensions.actions.bundles import upload_bundle
from extensions.actions.errors import blaming
from extensions.actions.namespaces import register_namespace
from extensions.models import Bundle, Cluster
from extensions.rbac.subjects import Account


class Prepared(NamedTuple):
    bundle: Bundle | None
    stored_anything: bool


def prepare(user: User, cluster: Cluster, typed: dict[str, Any]) -> Prepared:
    registered = []
    if administers(user, cluster):
        registered = [
            _register_namespaces(user, cluster, "namespace", [typed["namespace"]]),
            _register_namespaces(user, cluster, "watch_namespaces", typed["watch_namespaces"]),
            _register_account(user, cluster, typed["service_account"], typed["namespace"], typed.get("account_team")),
        ]
    if file := typed.get("file"):
        bundle, _ = upload_bundle(user, file=file, filename=file.name, team=typed.get("team"))
        return Prepared(bundle, stored_anything=True)
    return Prepared(typed.get("bundle"), stored_anything=any(registered))


def _register_namespaces(user: User, cluster: Cluster, field: str, names: list[str]) -> bool:
    new = sorted(set(names) - set(cluster.namespaces.values_list("name", flat=True)))
    for name in new:
        try:
            register_namespace(user, cluster, name=name)
        except ValidationError as error:
            raise ValidationError({field: error.messages}) from None
    return bool(new)


def _register_account(user: User, cluster: Cluster, reference: str, default_namespace: str, team: Group | None) -> bool:
    with blaming("service_account"):
        account = Account.parse(reference, default_namespace)
    if known := cluster.service_accounts.filter(namespace=account.namespace, name=account.name).first():
        if team and not known.teams.contains(team):  # the team would gain every other extension of that account too
            problem = f"{known} is registered already, without this team. Name a new account, or edit that one."
            raise ValidationError({"account_team": problem})
        return False
    try:
        register_account(user, cluster, namespace=account.namespace, name=account.name, teams=[team] if team else [])
    except ValidationError as error:
        raise ValidationError({"service_account": error.messages}) from None
    return True
