"""Trying a failed rollout again."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from extensions.actions.access import name_of
from extensions.actions.errors import ConflictError
from extensions.actions.hooks import retry_hook
from extensions.actions.records import locked
from extensions.events.recording import record
from extensions.jobs.wake import wake_one
from extensions.models import Extension, HookState


@transaction.atomic
def retry_rollout(user: User, extension: Extension) -> Extension:
    """Give the declared revision another chance, with a new deadline. Its approval still holds."""
    extension = locked(user, extension)
    if extension.deleted_at or not extension.failure or not (failed := extension.proposed_revision):
        raise ConflictError(f"{extension} has no failed rollout to try again.")
    is_on_the_cluster = failed.pk == extension.applied_revision_id
    if failed.fallback_id and not is_on_the_cluster:
        failed.hook_runs.all().delete()  # what they did has been undone, so all of them run again
    for hook in failed.hook_runs.filter(state__in=(HookState.FAILED, HookState.RUNNING)):
        if hook.holds_up and (hook.state == HookState.FAILED or hook.is_overdue(extension)):
            retry_hook(user, hook)
    if is_on_the_cluster and extension.applied_at:
        Extension.objects.filter(pk=extension.pk).update(excused_time=timezone.now() - extension.applied_at)
    failed.failure, failed.fallback = "", None
    failed.save(update_fields=["failure", "fallback"])
    extension.inventory.exclude(refusal={}).update(refusal={})
    message = f"Revision {failed.number} ({failed.title}) is tried again."
    record(extension.subject, "RolloutRetried", message, actor=name_of(user))
    wake_one(extension.pk)
    return extension
