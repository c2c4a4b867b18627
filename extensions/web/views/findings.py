"""What the checks found wrong with a revision, and waiving it."""

from typing import Any

from django.http import Http404, HttpResponse

from extensions.actions.access import administers, require_administrator
from extensions.actions.revisions import waive_finding
from extensions.models import Revision
from extensions.web.forms.revisions import WaiverForm
from extensions.web.links import extension_url, find_revision
from extensions.web.lists import paginated
from extensions.web.pages import Request, done, form_for, form_page, page, refusals_on
from extensions.web.status.review import providers_for


def detail(request: Request, cluster: str, name: str, number: int, finding_id: str) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    finding = _find(revision, finding_id)
    context = {"extension": revision.extension, "finding": finding, "rows": paginated(request, finding["details"])}
    return page(request, "finding.html", **context | findings_of(request, revision))


def waive(request: Request, cluster: str, name: str, number: int, finding_id: str) -> HttpResponse:
    revision = find_revision(request, cluster, name, number)
    require_administrator(request.user, revision.extension.cluster)
    finding, back = _find(revision, finding_id), extension_url(revision.extension)
    form = form_for(request, WaiverForm)
    if form.is_valid():
        with refusals_on(form):
            waive_finding(request.user, revision, finding_id, **form.cleaned_data)
            return done(request, f"The finding was waived for revision {number}.", back)
    return form_page(
        request,
        form,
        title=f"Waive the finding on {finding['subject']}?",
        intro=f"Revision {number} of {name} goes ahead despite it. If the finding changes, it blocks again.",
        warning=finding["message"],
        submit="Waive",
        danger=True,
        back=back,
    )


def findings_of(request: Request, revision: Revision) -> dict[str, Any]:
    """The context of `parts/findings.html`."""
    extension = revision.extension
    providers = providers_for(revision)
    is_ahead = revision.pk in (extension.proposed_revision_id, extension.target_revision_id)
    return {
        "checked": revision,
        "findings": [each | {"providers": providers.get(each["subject"])} for each in _with_waivers(revision)],
        "may_waive": bool(revision.findings) and is_ahead and administers(request.user, extension.cluster),
    }


def _with_waivers(revision: Revision) -> list[dict[str, Any]]:
    findings = (finding | {"waiver": revision.waivers.get(finding["id"])} for finding in revision.findings)
    return sorted(findings, key=lambda finding: (not finding["blocks"], finding["subject"]))


def _find(revision: Revision, finding_id: str) -> dict[str, Any]:
    if not (finding := next((each for each in _with_waivers(revision) if each["id"] == finding_id), None)):
        raise Http404("The revision has no such finding now.")
    return finding
