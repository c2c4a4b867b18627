"""Taking over objects that exist already, after a look at the plan."""

from django.http import HttpResponse

from extensions.actions.access import administers, require_administrator
from extensions.actions.adoption import adopt, plan_adoption
from extensions.actions.errors import ConflictError
from extensions.web.forms.revisions import AdoptionForm
from extensions.web.links import extension_url, find_extension
from extensions.web.pages import Request, done, form_for, form_page, refusals_on


def review(request: Request, cluster: str, name: str) -> HttpResponse:
    user, extension = request.user, find_extension(request, cluster, name)
    form, back = form_for(request, AdoptionForm), extension_url(extension)
    if form.is_bound:
        require_administrator(user, extension.cluster)
    if form.is_valid():
        with refusals_on(form):
            adopt(user, extension, **form.cleaned_data)
            return done(request, f"{extension} takes the objects over in its next pass.", back)
    try:
        plan, problem = plan_adoption(user, extension), ""
    except ConflictError as error:
        plan, problem = {}, str(error)
    return form_page(
        request,
        form,
        "adopt.html",
        extension=extension,
        plan=plan,
        problem=problem,
        release="\n".join(plan.get("release", ())),
        may_adopt=administers(user, extension.cluster),
        back=back,
    )
