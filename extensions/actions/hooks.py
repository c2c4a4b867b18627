"""Getting past a hook that has failed, or that does not finish."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from extensions.actions.access import name_of, require_approver
from extensions.actions.errors import ConflictError
from extensions.actions.records import lock, locked
from extensions.actions.revisions import LONGEST_NOTE
from extensions.events.recording import record
from extensions.jobs.wake import wake_one
from extensions.manifests.hooks import is_awaited
from extensions.models import Extension, HookRun, HookState, Revision


@transaction.atomic
def retry_hook(user: User, hook: HookRun) -> HookRun:
    """Run it anew. The Jobs before it that have finished do not run again."""
    hook = _holding_up(locked(user, hook.extension), hook)
    hook.state, hook.message, hook.attempt = HookState.PENDING, "", hook.attempt + 1
    hook.started_at = hook.finished_at = None
    record(hook.extension.subject, "HookRetried", f"The {hook} is retried.", actor=name_of(user))
    return _resume(hook)


@transaction.atomic
def skip_hook(user: User, hook: HookRun, *, note: str) -> HookRun:
    """Go on without it. What was approved included the hook, so this is for approvers."""
    extension = lock(hook.extension)
    require_approver(user, extension.service_account)
    if not note.strip() or len(note) > LONGEST_NOTE:
        raise ValidationError({"note": f"Say why this is safe, in at most {LONGEST_NOTE} characters."})
    hook = _holding_up(extension, hook)
    hook.state, hook.message = HookState.SKIPPED, note
    hook.skipped_by, hook.finished_at = name_of(user), timezone.now()
    message = f"The {hook} is skipped. Because: {note}"
    record(extension.subject, "HookSkipped", message, actor=name_of(user), warning=True)
    return _resume(hook)


def _holding_up(extension: Extension, hook: HookRun) -> HookRun:
    hook = extension.hook_runs.get(pk=hook.pk)
    if not hook.holds_up:
        raise ConflictError(f"{extension} does not wait for the {hook}.")
    return hook


def _resume(hook: HookRun) -> HookRun:
    """The failure has cleared away the account and the roles that its Job, or a later one, runs with."""
    hook.is_cleared = False
    hook.save()
    cleared = HookRun.objects.filter(revision=hook.revision, event=hook.event, is_cleared=True)
    needed = [each.pk for each in cleared.filter(state=HookState.SUCCEEDED) if not is_awaited(each.key)]
    cleared.filter(pk__in=needed).update(state=HookState.PENDING, is_cleared=False, attempt=F("attempt") + 1)
    Revision.objects.filter(pk=hook.revision_id).update(failure="", fallback=None)
    wake_one(hook.extension_id)
    return hook
