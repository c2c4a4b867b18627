"""Declaring and deleting sets. Their members follow in the rollout."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import Http404

from extensions.actions.access import SetActor, actor_of, name_of
from extensions.actions.errors import StaleError
from extensions.actions.records import check_fields, lock_name
from extensions.actions.sets.declarations import checked_set, content_of, kept_secrets, patched_set, taken_secrets
from extensions.actions.sets.members import let_go
from extensions.actions.teams import own_team_named
from extensions.events.recording import field_changes, record_created, record_deleted, record_updated
from extensions.jobs.wake import wake_set
from extensions.manifests.values import same
from extensions.models import Bundle, Cluster, Extension, ExtensionSet, GitRecord, ServiceAccount
from extensions.models.sealed import LostKeyError
from extensions.models.sets import Secrets

SECRETS = "secrets"  # what an event calls them all


@dataclass(frozen=True)
class SetCandidate:
    """A set as a declaration would leave it, in memory."""

    extension_set: ExtensionSet
    before: dict[str, Any]  # empty if it is new
    unsaid: tuple[str, ...] = ()  # what changes besides its declaration

    @property
    def changes(self) -> dict[str, Any]:
        return field_changes(self.before, self.extension_set.declaration()) | {name: {} for name in self.unsaid}


def set_candidate(user: User, name: str, declaration: Any, current: ExtensionSet | None) -> SetCandidate:
    """`current` is the stored set, which the caller has found this person to manage. It is changed in memory."""
    if not current:
        require_somewhere_to_install(user)
    complete, extension_set = checked_set(declaration), current or ExtensionSet(name=name)
    before, unsaid = current.declaration() if current else {}, []
    if _seal(extension_set, taken_secrets(complete), complete["overrides"]):
        unsaid.append(SECRETS)
    if current and (not current.author or SetActor.of(current).refusal()):
        unsaid.append("author")
    extension_set.team = own_team_named(user, complete["team"])
    for field in ExtensionSet.DECLARED:
        if field not in before or not same(before[field], complete[field]):  # YAML makes 1 of 1.0
            setattr(extension_set, field, complete[field])
    candidate = SetCandidate(extension_set, before, tuple(unsaid))
    if candidate.changes:
        _require_uploads(user, extension_set, before)
        extension_set.author, extension_set.changed_by = user, name_of(user)
        extension_set.authors = list(actor_of(user).authors)
        extension_set.generation += bool(current)
        check_fields(extension_set)
    return candidate


@transaction.atomic
def declare_set(
    user: User, name: str, declaration: Any, *, if_generation: int | None = None
) -> tuple[ExtensionSet, bool]:
    """Create or replace a set, and say whether it is new. From now on it acts with this person's access."""
    lock_name(f"extension set {name}")
    if current := ExtensionSet.objects.filter(name=name).first():
        if if_generation == 0:
            raise ValidationError({"name": "There is an extension set of this name already."})
        current = locked_set(user, current, if_generation)
    elif if_generation:
        raise StaleError(f"The extension set {name} no longer exists.")
    return _store(user, set_candidate(user, name, declaration, current)), not current


@transaction.atomic
def patch_set(user: User, extension_set: ExtensionSet, patch: Any, *, if_generation: int | None = None) -> ExtensionSet:
    current = locked_set(user, extension_set, if_generation)
    return _store(user, set_candidate(user, current.name, patched_set(current, patch), current))


@transaction.atomic
def delete_set(
    user: User,
    extension_set: ExtensionSet,
    *,
    uninstall: bool = False,
    if_generation: int | None = None,
) -> None:
    """Its members stay as ordinary extensions, each with what it runs, unless they are to be uninstalled."""
    extension_set = locked_set(user, extension_set, if_generation)
    for member in extension_set.members.exclude(extension=None).order_by("extension"):
        is_declared_apart = GitRecord.objects.of(Extension(pk=member.extension_id)).filter(is_missing=False).exists()
        let_go(user, member, uninstall=uninstall and member.is_governed and not is_declared_apart)
    record_deleted(extension_set, name_of(user), f"Its extensions {'are uninstalled' if uninstall else 'stay'}.")
    extension_set.delete()


def locked_set(user: User, extension_set: ExtensionSet, if_generation: int | None = None) -> ExtensionSet:
    """The row as it is now, held until the transaction ends, for a person who may change it."""
    current = held_set(user, extension_set)
    require_manager(user, current)
    require_generation(current, if_generation)
    return current


def held_set(user: User, extension_set: ExtensionSet) -> ExtensionSet:
    current = ExtensionSet.objects.select_for_update(no_key=True).filter(pk=extension_set.pk).first()
    if not current or not ExtensionSet.objects.visible_to(user).contains(current):
        raise Http404("No such extension set.")
    return current


def require_manager(user: User, extension_set: ExtensionSet) -> None:
    if not ExtensionSet.objects.managed_by(user).contains(extension_set):
        raise PermissionDenied(f"Only those whom the set {extension_set} belongs to may do this.")


def require_generation(extension_set: ExtensionSet, expected: int | None) -> None:
    if expected not in (None, generation := extension_set.generation):
        raise StaleError(f"{extension_set} has changed since you read it: its generation is now {generation}.")


def _store(user: User, candidate: SetCandidate) -> ExtensionSet:
    extension_set = candidate.extension_set
    if not (changed := candidate.changes):
        return extension_set
    if not candidate.before:
        extension_set.save()
        record_created(extension_set, name_of(user), also=candidate.unsaid)
    else:
        if SECRETS in changed or not same(content_of(candidate.before), content_of(extension_set.declaration())):
            extension_set.begin_rollout()
            extension_set.is_automatic = False
        if "selector" in changed:
            extension_set.members.update(may_go=False)
        if "waves" in changed:
            extension_set.promoted = []  # their numbers may mean other clusters now
        extension_set.shown = []
        extension_set.save()
        record_updated(extension_set, name_of(user), candidate.before, also=candidate.unsaid)
    wake_set(extension_set.name)
    return extension_set


def _seal(extension_set: ExtensionSet, given: Secrets, overrides: list[Any]) -> bool:
    """Whether its secrets change. Those that no key opens are replaced as soon as any is given."""
    try:
        stored, is_lost = extension_set.secrets, False
    except LostKeyError:
        if not given:
            return False
        stored, is_lost = {}, True
    secrets = kept_secrets(stored, given, overrides, extension_set.overrides)
    if has_changed := is_lost or not same(stored, secrets):
        extension_set.secrets = secrets
    return has_changed


def may_install_somewhere(user: User) -> bool:
    administers = user.is_superuser or Cluster.objects.administered_by(user).exists()
    return administers or ServiceAccount.objects.usable_by(user).exists()


def require_somewhere_to_install(user: User) -> None:
    if not may_install_somewhere(user):
        raise PermissionDenied("None of your teams may use a service account on any cluster.")


def _require_uploads(user: User, extension_set: ExtensionSet, before: dict[str, Any]) -> None:
    """At once, and not cluster by cluster in the rollout."""
    for digest in _uploads(extension_set.declaration()) - _uploads(before):
        if not Bundle.objects.visible_to(user).filter(digest=digest).exists():
            raise ValidationError({"template": f"No bundle of yours has the digest {digest}. Upload it first."})


def _uploads(declaration: dict[str, Any]) -> set[str]:
    parts = [declaration.get("template", {}), *(each["patch"] for each in declaration.get("overrides", ()))]
    return {digest for part in parts if (digest := part.get("source", {}).get("bundle"))}
