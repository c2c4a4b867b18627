"""Getting past a hook that holds its extension up."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from extensions.actions.access import require_approver
from extensions.actions.hooks import retry_hook, skip_hook
from extensions.models import HookRun
from extensions.web.forms.revisions import WaiverForm
from extensions.web.links import extension_url, find_extension
from extensions.web.pages import Request, done, form_for, form_page, refusals_on


@require_POST
def retry(request: Request, cluster: str, name: str, pk: int) -> HttpResponse:
    hook = retry_hook(request.user, _find(request, cluster, name, pk))
    return done(request, f"The {hook} runs again.", extension_url(hook.extension))


def skip(request: Request, cluster: str, name: str, pk: int) -> HttpResponse:
    hook = _find(request, cluster, name, pk)
    require_approver(request.user, hook.extension.service_account)
    form, back = form_for(request, WaiverForm), extension_url(hook.extension)
    if form.is_valid():
        with refusals_on(form):
            skip_hook(request.user, hook, **form.cleaned_data)
            return done(request, f"The {hook} was skipped.", back)
    return form_page(
        request,
        form,
        title=f"Skip the {hook.event} hook {hook.name}?",
        intro=f"{hook.extension} goes on as if it had succeeded. What the hook was to do stays undone.",
        warning=hook.message,
        submit="Skip",
        danger=True,
        back=back,
    )


def _find(request: Request, cluster: str, name: str, pk: int) -> HookRun:
    return get_object_or_404(find_extension(request, cluster, name).hook_runs, pk=pk)
