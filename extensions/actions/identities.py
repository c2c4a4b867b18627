"""People who come from the OpenID provider. It decides their teams and roles each time that they sign in."""

from typing import NamedTuple

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import Group, Permission, User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from extensions.actions.people import namesake_of
from extensions.actions.records import lock_people
from extensions.events.people import Person
from extensions.events.recording import record_created, record_updated
from extensions.models.base import reads_everything
from extensions.models.history import AUDITING

ACTOR = "(provider)"  # no user name has brackets


class NotAdmitted(Exception):
    """Its message is for the person who tried to sign in."""

    def __init__(self, message: str, username: str = "") -> None:
        super().__init__(message)
        self.username = username


class Identity(NamedTuple):
    issuer: str
    subject: str
    username: str
    profile: dict[str, str]  # fields of the user
    groups: frozenset[str]


@transaction.atomic
def admit(identity: Identity) -> User:
    """The issuer and subject alone say who someone is: people can often choose their own name and email."""
    admitted = settings.LEASTWISE_OIDC_ADMITTED_GROUPS
    lock_people()
    known = User.objects.filter(socialaccount__provider=identity.issuer, socialaccount__uid=identity.subject)
    user = known.select_for_update(no_key=True, of=("self",)).first()
    if admitted and identity.groups.isdisjoint(admitted):
        name = user.username if user else ""
        raise NotAdmitted("None of your groups may sign in to Leastwise. Ask an administrator.", name)
    if not user:
        user = _align(_enrol(identity), identity)
        if not (admitted or user.groups.exists() or reads_everything(user)):
            raise NotAdmitted("None of your groups has a team or a role in Leastwise. Ask an administrator.")
        record_created(Person(user), ACTOR)
        return user
    if not user.is_active:
        raise NotAdmitted("This account is disabled. Ask an administrator to enable it.", user.username)
    before = Person(user).declaration()
    user = _align(user, identity)
    record_updated(Person(user), ACTOR, before)
    return user


def _enrol(identity: Identity) -> User:
    taken = NotAdmitted(f"The name {identity.username} belongs to another account. Ask an administrator.")
    user = User(username=identity.username)
    if namesake := namesake_of(user):
        taken.username = namesake
        raise taken
    user.set_unusable_password()
    try:
        user.clean_fields()
        user.save()
        account = SocialAccount(user=user, provider=identity.issuer, uid=identity.subject)
        account.clean_fields(exclude=("extra_data",))
        account.save()
    except ValidationError as error:
        raise NotAdmitted(f"The provider's name for you cannot be used. {' '.join(error.messages)}") from None
    except IntegrityError:
        raise taken from None
    return user


def _align(user: User, identity: Identity) -> User:
    """A role for which no group is named is left to administrators."""
    oversaw = reads_everything(user)
    if settings.LEASTWISE_OIDC_SYNC_TEAMS:
        user.groups.set(Group.objects.filter(name__in=_team_names(identity.groups)))
    if auditors := settings.LEASTWISE_OIDC_AUDITOR_GROUPS:
        change = user.user_permissions.remove if identity.groups.isdisjoint(auditors) else user.user_permissions.add
        change(Permission.objects.get(AUDITING))
    user = User.objects.get(pk=user.pk)  # without the permissions that Django remembers
    if administrators := settings.LEASTWISE_OIDC_ADMINISTRATOR_GROUPS:
        user.is_superuser = not identity.groups.isdisjoint(administrators)
    user.is_staff = reads_everything(user) or (user.is_staff and not oversaw)
    for field, value in identity.profile.items():
        setattr(user, field, value)
    user.save()
    return user


def _team_names(groups: frozenset[str]) -> set[str]:
    if pairs := settings.LEASTWISE_OIDC_TEAMS:
        return {team for group, team in pairs if group in groups}
    return set(groups)
