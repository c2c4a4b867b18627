"""Installing a catalog's package in one flow: the choices, then the plan and the grant, then the extension's page."""

from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from extensions.actions.extensions import declare_extension
from extensions.actions.previews import preview_extension
from extensions.models import Extension
from extensions.planning.grants import paste_command
from extensions.web.forms.extensions import NO_ACCOUNT, clusters_to_install_on
from extensions.web.forms.installing import PackageInstallForm
from extensions.web.links import extension_url
from extensions.web.offers import ask_for_bundle, find_offer
from extensions.web.pages import Request, page, refusals_on
from extensions.web.registering import prepare


def install(request: Request, catalog: str, name: str) -> HttpResponse:
    """A POST names its `step`: pull, review, install, or none to go back to the choices."""
    user, offer, review = request.user, find_offer(request, catalog, name), None
    if not (clusters := list(clusters_to_install_on(user))):
        if user.is_superuser:
            return redirect("web:cluster-add")
        raise PermissionDenied(NO_ACCOUNT)
    typed, step = request.POST or request.GET, request.POST.get("step")
    form = PackageInstallForm(typed, bound=step in ("review", "install"), user=user, offer=offer, clusters=clusters)
    if step == "pull":
        ask_for_bundle(offer, form.entry)
        form = PackageInstallForm(typed, bound=False, user=user, offer=offer, clusters=clusters)
    if form.is_valid():
        with refusals_on(form, source="version"):
            _require_free_name(form)
            if step == "install":
                return redirect(extension_url(_declare(user, form)))
            review = _review(user, form)
    return page(request, "install.html", form=form, offer=offer, review=review, full_form=_full_form_url(form))


def _require_free_name(form: PackageInstallForm) -> None:
    if form.chosen_cluster.extensions.filter(name=form.cleaned_data["name"]).exists():
        raise ValidationError({"name": f"The cluster {form.chosen_cluster} has an extension of this name already."})


@transaction.atomic
def _declare(user: User, form: PackageInstallForm) -> Extension:
    prepare(user, form.chosen_cluster, form.cleaned_data)
    return declare_extension(user, form.chosen_cluster, form.cleaned_data["name"], form.declaration(), if_generation=0)[
        0
    ]


def _review(user: User, form: PackageInstallForm) -> dict[str, Any]:
    """What is registered for the plan's sake is taken back. A request to pull must outlast that, so it comes after."""
    name = form.cleaned_data["name"]
    with transaction.atomic():
        prepare(user, form.chosen_cluster, form.cleaned_data)
        preview = preview_extension(user, form.chosen_cluster, name, form.declaration())
        transaction.set_rollback(True)
    ask_for_bundle(form.offer, form.entry)
    grant = preview.get("grant")
    command = paste_command(Extension(name=name, cluster=form.chosen_cluster), grant) if grant else ""
    return {"preview": preview, "command": command}


def _full_form_url(form: PackageInstallForm) -> str:
    places = {field: form.initial[field] for field in ("cluster", "name", "namespace", "service_account")}
    return f"{reverse('web:extension-install')}?{urlencode(form.source() | places, doseq=True)}"
