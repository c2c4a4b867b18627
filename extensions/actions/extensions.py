"""Declaring, changing and removing extensions."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from extensions.actions.access import SetActor, actor_of, name_of, require_administrator, require_use
from extensions.actions.candidates import (
    Candidate,
    candidate_for,
    note_change,
    refuse_if_governed,
    refuse_if_needed,
    replaced,
)
from extensions.actions.declarations import checked, patched
from extensions.actions.records import lock, locked
from extensions.bundles.helm import HELM
from extensions.events.recording import record, record_created, record_updated
from extensions.jobs.wake import wake_one
from extensions.models import Cluster, Extension, Member, Reason, State, UninstallPolicy
from extensions.models.declaration import Effect, fields_named
from extensions.planning.dependencies import dependents_of
from extensions.planning.discretion import OTHER_EXTENSION, as_dependent, known_to, packages_for, tell_administrators
from extensions.planning.locks import wake_locked_neighbours
from extensions.planning.plans import removal_plan


@transaction.atomic
def declare_extension(
    user: User, cluster: Cluster, name: str, declaration: Any, *, if_generation: int | None = None
) -> tuple[Extension, bool]:
    """Create or replace an extension, and say whether it is new. `if_generation=0` only creates."""
    candidate = candidate_for(user, cluster, name, declaration, if_generation=if_generation, for_update=True)
    return _store(user, candidate), not candidate.before


@transaction.atomic
def patch_extension(user: User, extension: Extension, patch: Any, *, if_generation: int | None = None) -> Extension:
    """Apply a JSON merge patch to the declaration."""
    lock(extension.cluster)  # so that the account and the namespaces that it is checked against stay as they are
    extension = locked(user, extension, if_generation)
    return _store(user, replaced(user, extension, checked(patched(extension, patch))))


@transaction.atomic
def remove_extension(
    user: User,
    extension: Extension,
    *,
    policy: str | None = None,
    force: bool = False,
    if_generation: int | None = None,
) -> Extension:
    """Begin to uninstall. Asking again with the orphan policy gives up on an uninstall that is blocked."""
    extension = locked(user, extension, if_generation)
    if policy not in (None, *UninstallPolicy.values):
        raise ValidationError({"policy": f"Must be one of {', '.join(UninstallPolicy.values)}."})
    if extension.deleted_at and policy in (None, extension.uninstall):
        return extension
    if not extension.deleted_at:
        refuse_if_governed(user, extension)
    was_harmless = not extension.deleted_at or extension.uninstall == UninstallPolicy.ORPHAN
    extension.uninstall = policy or extension.uninstall
    if was_harmless and extension.uninstall != UninstallPolicy.ORPHAN:
        if not force:
            refuse_if_needed(user, extension)
        elif dependents := dependents_of(extension):
            _waive_dependents(user, extension, dependents)
    extension.deleted_at = extension.deleted_at or timezone.now()
    extension.paused_by = ""
    extension.state, extension.reason, extension.message = State.UNINSTALLING, Reason.REMOVING, ""
    message = f"Uninstall was requested, with the policy {extension.uninstall}."
    record(extension.subject, "UninstallRequested", message, actor=name_of(user))
    return next_generation(user, extension)


def plan_removal(user: User, extension: Extension, policy: str) -> dict[str, Any]:
    """What an uninstall would do, without the names of dependents that this person may not see."""
    plan = removal_plan(extension, policy)
    return plan | {"needed_by": packages_for(user, dependents_of(extension))} if plan["needed_by"] else plan


@transaction.atomic
def request_pass(user: User, extension: Extension, *, retry_recreation: bool = True, render: bool = False) -> None:
    """With `render`, a chart sees the cluster as it is now. That makes a revision only if its objects differ."""
    require_use(user, extension.service_account)
    omits = extension.config.get("omitUnservedKinds") or "omitUnservedKinds" in extension.secret_keys["secret_config"]
    if extension.bundle and extension.bundle.format == HELM:
        if render:
            _render_again(user, locked(user, extension))
    elif omits or render:  # the cluster may have gained a kind
        Extension.objects.filter(pk=extension.pk).update(planned_generation=0)
    if retry_recreation:
        extension.inventory.exclude(refusal={}).update(refusal={})
    wake_one(extension.pk)


def next_generation(user: User, extension: Extension) -> Extension:
    extension.generation += 1
    extension.changed_by = name_of(user)
    extension.save()
    wake_one(extension.pk)
    return extension


def _render_again(user: User, extension: Extension) -> None:
    """A template can give anything the second time, so this counts as a change of its values."""
    note_change(user, extension, {"values"}, extension.approval)
    extension.planned_generation = 0
    record(extension.subject, "RenderRequested", "The chart is rendered again.", actor=name_of(user))
    next_generation(user, extension)


def _store(user: User, candidate: Candidate) -> Extension:
    extension = candidate.extension
    if not candidate.before:
        extension.save()
        record_created(
            extension, name_of(user), also=tuple(name for name, keys in extension.secret_keys.items() if keys)
        )
    elif record_updated(extension, name_of(user), candidate.before):
        if "drift" in candidate.changed:  # what was cleared under the old ignore rules needs another look
            extension.inventory.update(verified_version="")
        if not isinstance(actor_of(user), SetActor):
            _loosen_membership(candidate)
        extension.save()
    else:
        return extension
    wake_one(extension.pk)
    if not candidate.before or candidate.changed & {"locked", "service_account"}:
        wake_locked_neighbours(extension)
    return extension


def _loosen_membership(candidate: Candidate) -> None:
    """Its set has let it be. A mere setting must not release a change that the set still holds back."""
    member, changed = Member.objects.filter(extension=candidate.extension), fields_named(candidate.changed - {"trim"})
    if any(field.effect != Effect.SETTING for field in changed):
        member.delete()
    elif changed:
        member.update(declared="")  # so that it is declared again, if its cluster comes back


def _waive_dependents(user: User, extension: Extension, dependents: list[Extension]) -> None:
    require_administrator(user, extension.cluster)
    known = known_to(extension)
    shown = {as_dependent(each) if known.contains(each.service_account) else OTHER_EXTENSION for each in dependents}
    message = f"It is removed although {', '.join(sorted(shown))} need it."
    record(extension.subject, "Waived", message, actor=name_of(user), warning=True)
    if OTHER_EXTENSION in shown:
        names = ", ".join(packages_for(user, dependents))
        tell_administrators(extension, "Waived", f"{name_of(user)} has it removed although {names} need it.")
