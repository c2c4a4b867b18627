"""Holding Leastwise back: pausing one extension, or freezing a cluster or everything."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from extensions.actions.access import name_of, require_authority
from extensions.actions.errors import ConflictError
from extensions.actions.records import lock, locked, save_checked
from extensions.events.recording import record, record_created, record_deleted
from extensions.jobs.wake import wake, wake_one
from extensions.models import Cluster, Extension, Freeze


@transaction.atomic
def pause_extension(user: User, extension: Extension) -> Extension:
    extension = locked(user, extension)
    return extension if extension.paused_by else _set_pause(user, extension, name_of(user), "Paused")


@transaction.atomic
def resume_extension(user: User, extension: Extension) -> Extension:
    extension = locked(user, extension)
    return _set_pause(user, extension, "", "Resumed") if extension.paused_by else extension


@transaction.atomic
def request_repair(user: User, extension: Extension) -> Extension:
    """Repair once, where drift is only reported or not looked for, or while a fight is backed off."""
    extension = locked(user, extension)
    extension.repair_requested = True
    extension.save()
    record(extension.subject, "RepairRequested", "A repair was requested.", actor=name_of(user))
    wake(Extension.objects.filter(pk=extension.pk), sighted=True)
    return extension


@transaction.atomic
def freeze(user: User, cluster: Cluster | None, *, note: str = "") -> Freeze:
    """With no cluster, freeze every one."""
    require_authority(user, cluster)
    if Freeze.objects.filter(cluster=cluster).exists():
        raise ConflictError(f"{cluster or 'Every cluster'} is frozen already.")
    frozen = Freeze(cluster=cluster, note=note, created_by=name_of(user))
    save_checked(frozen)
    record_created(frozen, name_of(user))
    wake(_under(frozen))
    return frozen


@transaction.atomic
def lift_freeze(user: User, frozen: Freeze) -> None:
    require_authority(user, frozen.cluster)
    frozen = lock(frozen, to_delete=True)
    record_deleted(frozen, name_of(user))
    frozen.delete()
    wake(_under(frozen))


def _set_pause(user: User, extension: Extension, paused_by: str, reason: str) -> Extension:
    extension.paused_by = paused_by
    extension.save()
    record(extension.subject, reason, f"{extension} was {reason.lower()}.", actor=name_of(user))
    wake_one(extension.pk)
    return extension


def _under(frozen: Freeze) -> QuerySet[Extension]:
    return frozen.cluster.extensions.all() if frozen.cluster else Extension.objects.all()
