"""Users and teams. Only overall administrators change them."""

from collections.abc import Iterable
from typing import TypedDict, Unpack

from django.contrib.auth.models import Group, Permission, User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from extensions.actions.access import require_overall_administrator
from extensions.actions.accounts import update_account
from extensions.actions.errors import ConflictError
from extensions.events.changes import record_created, record_deleted, record_updated
from extensions.events.people import Person, Team, own_permissions
from extensions.models import ServiceAccount, Token
from extensions.models.base import Record, reads_everything
from extensions.models.history import AUDITING


class UserSettings(TypedDict, total=False):
    first_name: str
    last_name: str
    email: str
    is_active: bool
    is_staff: bool
    is_superuser: bool


def refuse_auditor(user: User) -> None:
    if reads_everything(user) and not user.is_superuser:
        raise PermissionDenied("An auditor changes nothing but their own password and tokens.")


@transaction.atomic
def create_user(actor: User, username: str, *, password: str | None = None) -> User:
    """Someone with no team and no role. Without a password, they cannot sign in."""
    require_overall_administrator(actor)
    user = User(username=username)
    if password is not None:
        _check_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    record_created(Person(user), actor.username)
    return user


@transaction.atomic
def update_user(
    actor: User,
    user: User,
    *,
    teams: Iterable[Group] | None = None,
    auditor: bool | None = None,
    **settings: Unpack[UserSettings],
) -> User:
    """What is left out stays. With `is_active=False`, the person's sessions and tokens stop working."""
    require_overall_administrator(actor)
    is_last = _is_last_administrator(user)
    user = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    before = Person(user).declaration()
    for field, value in settings.items():
        setattr(user, field, value)
    if is_last and not (user.is_active and user.is_superuser):
        raise _last_administrator(user)
    if teams is not None:
        user.groups.set(teams)
    _set_auditor(user, auditor)
    user.is_staff = user.is_staff or reads_everything(user)  # the review pages are in the admin
    user.full_clean(exclude=("password",))
    user.save()
    record_updated(Person(user), actor.username, before)
    return user


@transaction.atomic
def set_password(actor: User, user: User, password: str) -> None:
    """It ends the person's sessions. Their tokens stay."""
    require_overall_administrator(actor)
    _check_password(password, user)
    user.set_password(password)
    user.save(update_fields=["password"])
    Person(user).record_new_password(actor.username)


@transaction.atomic
def delete_user(actor: User, user: User) -> None:
    require_overall_administrator(actor)
    if _is_last_administrator(user):
        raise _last_administrator(user)
    for token in Token.objects.filter(key__user=user):
        record_deleted(token, actor.username)
    record_deleted(Person(user), actor.username)
    user.delete()


@transaction.atomic
def create_team(actor: User, name: str, *, auditor: bool = False) -> Group:
    require_overall_administrator(actor)
    team = Group(name=name)
    team.full_clean()
    team.save()
    _set_auditor(team, auditor)
    record_created(Team(team), actor.username)
    return team


@transaction.atomic
def update_team(actor: User, team: Group, *, name: str | None = None, auditor: bool | None = None) -> Group:
    require_overall_administrator(actor)
    team = Group.objects.select_for_update().get(pk=team.pk)
    before = Team(team).declaration()
    team.name = team.name if name is None else name
    team.full_clean()
    team.save()
    _set_auditor(team, auditor)
    record_updated(Team(team), actor.username, before)
    return team


@transaction.atomic
def set_members(actor: User, team: Group, members: Iterable[User]) -> None:
    """Each person who joins or leaves gets an event of their own."""
    require_overall_administrator(actor)
    for user in sorted(set(members) ^ set(team.user_set.all()), key=lambda user: user.pk):
        update_user(actor, user, teams=set(user.groups.all()) ^ {team})


@transaction.atomic
def set_accounts(actor: User, team: Group, accounts: Iterable[ServiceAccount]) -> None:
    """Choose the service accounts that the team may use. Other teams keep theirs."""
    require_overall_administrator(actor)
    for account in sorted(set(accounts) ^ set(team.service_accounts.all()), key=lambda account: account.pk):
        update_account(actor, account, teams=set(account.teams.all()) ^ {team})


@transaction.atomic
def delete_team(actor: User, team: Group) -> None:
    """Each person and record that named the team gets an event of its own."""
    require_overall_administrator(actor)
    team = Group.objects.select_for_update().get(pk=team.pk)  # so that no sink is added meanwhile
    if sinks := ", ".join(map(str, team.sinks.all())):
        raise ConflictError(f"The team {team} still has sinks: {sinks}. Delete them first.")
    accounts = {*team.service_accounts.all(), *team.approved_accounts.all()}
    naming: list[Record | Person] = [
        *map(Person, team.user_set.all()),
        *team.administered_clusters.all(),
        *accounts,
        *team.bundles.all(),
    ]
    declarations = [thing.declaration() for thing in naming]
    record_deleted(Team(team), actor.username)
    team.delete()
    for thing, before in zip(naming, declarations, strict=True):
        record_updated(thing, actor.username, before)


def _check_password(password: str, user: User) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from None


def _set_auditor(holder: User | Group, auditor: bool | None) -> None:
    if auditor is not None:
        permissions = own_permissions(holder)
        (permissions.add if auditor else permissions.remove)(Permission.objects.get(AUDITING))


def _is_last_administrator(user: User) -> bool:
    """Locks them all, so that two cannot remove each other at once."""
    administrators = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    return list(administrators.select_for_update(no_key=True)) == [user]


def _last_administrator(user: User) -> ConflictError:
    return ConflictError(f"{user} is the last overall administrator. Appoint another first.")
