"""Reviewing a revision, deciding on it, and going back to one."""

from collections.abc import Callable
from typing import Any

from django.core.cache import cache
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from extensions.actions.access import may_approve, may_use, require_approver, require_use
from extensions.actions.revisions import LONGEST_NOTE, approve_revision, reject_revision, release_pin, roll_back
from extensions.bundles.helm import HELM
from extensions.manifests.contents import masked
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import write_documents
from extensions.models import Decision, Extension, Revision
from extensions.planning.plans import fates, plan_of
from extensions.web.forms.revisions import DecisionForm
from extensions.web.links import extension_url, find_extension, find_revision
from extensions.web.pages import Request, confirm, done, form_for, form_page, page, refusals_on
from extensions.web.status.review import KEPT_SECONDS, hooks_of, risks_of
from extensions.web.views.findings import findings_of


def detail(request: Request, cluster: str, name: str, number: int) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    extension = revision.extension
    context = {
        "extension": extension,
        "manifests": [(ObjectKey.of(manifest), write_documents([masked(manifest)])) for manifest in revision.shown],
        "may_change": may_use(request.user, extension.service_account),
        "history": _changes_made(revision) if revision.pk == extension.applied_revision_id else None,
    }
    return page(
        request, "revision.html", **context | review(request, extension, revision) | findings_of(request, revision)
    )


def review(request: Request, extension: Extension, revision: Revision) -> dict[str, Any]:
    """The context of `parts/review.html`."""
    account, running = extension.service_account, extension.applied_revision
    is_open = revision.pk == extension.proposed_revision_id and revision.decision != Decision.APPROVED
    authors = {*revision.authors, *extension.scrutiny.get("authors", ())}
    return {
        "revision": revision,
        "running": running,
        "plan": _plan(extension, revision) if running != revision else None,
        "risks": risks_of(extension, revision),
        "hooks": hooks_of(revision),
        "is_open": is_open,
        "may_decide": is_open and may_approve(request.user, account),
        "needs_another": account.requires_second_person and request.user.username in authors,
        "longest_note": LONGEST_NOTE,
    }


@require_POST
def approve(request: Request, cluster: str, name: str, number: int) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    return _decide(request, revision, "Approve", lambda typed: approve_revision(request.user, revision, **typed))


@require_POST
def reject(request: Request, cluster: str, name: str, number: int) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    return _decide(
        request, revision, "Reject", lambda typed: reject_revision(request.user, revision, note=typed["note"])
    )


def rollback(request: Request, cluster: str, name: str, number: int) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    extension = revision.extension
    require_use(request.user, extension.service_account)
    return confirm(
        request,
        lambda: roll_back(request.user, revision),
        title=f"Roll {extension} back to revision {number}?",
        intro=f"Its objects return to those of {revision.title}, and it stays pinned there until someone releases it.",
        warning=(
            "Data is not rolled back. Custom resources, volumes and databases stay as the newer version left them, "
            "and the older one may be unable to read them."
        ),
        submit="Roll back",
        success=f"A rollback to revision {number} was requested.",
        then=extension_url(extension),
        back=reverse("web:extension-revisions", args=[cluster, name]),
    )


def release(request: Request, cluster: str, name: str) -> HttpResponse:
    extension = find_extension(request, cluster, name)
    require_use(request.user, extension.service_account)
    return confirm(
        request,
        lambda: release_pin(request.user, extension),
        title=f"Release {extension} from its pin?",
        intro="It follows its declaration again. Unless that has changed, it heads for the version that it left.",
        submit="Release",
        success=f"{extension} follows its declaration again.",
        then=extension_url(extension),
        danger=False,
    )


def _plan(extension: Extension, revision: Revision) -> Any:
    key = f"plan:{revision.pk}:{revision.digest}:{extension.applied_revision_id}"
    return cache.get_or_set(key, lambda: plan_of(extension, revision), KEPT_SECONDS)


def _changes_made(revision: Revision) -> dict[str, Any] | None:
    """The running revision has no plan left, so it is compared with the last one that was installed before it."""
    earlier = revision.extension.revisions.filter(number__lt=revision.number).exclude(installed_at=None).first()
    if not earlier:
        return None
    changes = fates(earlier.shown, revision.shown, is_chart=earlier.format == HELM)
    return {"from_revision": earlier.number, "is_past": True, **changes}


def _decide(
    request: Request, revision: Revision, verb: str, action: Callable[[dict[str, Any]], Revision]
) -> HttpResponse:
    extension = revision.extension
    require_approver(request.user, extension.service_account)
    form, back = form_for(request, DecisionForm), extension_url(extension)
    if form.is_valid():
        with refusals_on(form):
            return done(request, f"Revision {revision.number} was {action(form.cleaned_data).decision}.", back)
    return form_page(request, form, title=f"{verb} revision {revision.number} of {extension}", submit=verb, back=back)
