"""Installing and editing an extension. Each form can be previewed first, which stores nothing."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from extensions.actions.access import administers, require_use
from extensions.actions.candidates import candidate_for
from extensions.actions.edits import Snapshot
from extensions.actions.extensions import declare_extension, patch_extension, request_pass
from extensions.actions.previews import preview_of
from extensions.models import CatalogPackage, Cluster, Extension, ServiceAccount, TargetNamespace
from extensions.planning.grants import paste_command
from extensions.planning.holds import held_back
from extensions.sources import SOURCES
from extensions.web.forms.extensions import NO_ACCOUNT, EditForm, InstallForm, clusters_to_install_on, initial_source
from extensions.web.forms.installing import PackageInstallForm
from extensions.web.links import extension_url, find_extension
from extensions.web.packages import ask_for_bundle, find_package
from extensions.web.pages import Request, done, edit_form_for, form_for, page, refusals_on
from extensions.web.registering import register, unregistered

PLACES = ("cluster", "name", "namespace", "service_account")
LINKED_FIELDS = ("kind", *PLACES, *(it.name for kind in SOURCES.values() for it in kind.properties if not it.choices))


def install(request: Request) -> HttpResponse:
    """The full form, for any source."""
    user, preview = request.user, None
    if not (clusters := {cluster.name: cluster for cluster in clusters_to_install_on(user)}):
        return _nowhere_to_install(user)
    linked = {field: request.GET[field] for field in LINKED_FIELDS if field in request.GET}
    usual = "package" if CatalogPackage.objects.visible_to(user).exists() else "bundle"
    form = form_for(request, InstallForm, user=user, initial={"kind": usual} | initial_source(linked))
    if form.is_valid():
        with refusals_on(form, source=form.cleaned_data["kind"], drift="ignore"):
            if "preview" not in request.POST:
                return _install(user, form.cleaned_data["cluster"], form)
            preview = _preview(user, form.cleaned_data["cluster"], form, if_generation=0)
    return page(
        request,
        "declare.html",
        form=form,
        preview=preview,
        title="Install extension",
        intro="Nothing is written to the cluster until the service account has its grant, which the next page shows.",
        submit="Install",
        back=reverse("web:extensions"),
        **_suggestions(user, clusters.get(form["cluster"].value()) or next(iter(clusters.values()))),
    )


def install_package(request: Request, catalog: str, name: str) -> HttpResponse:
    """The short form, for a catalog's package. A POST names its `step`: pull, review, install, or none to go back."""
    user, offer, review = request.user, find_package(request, catalog, name), None
    if not (clusters := list(clusters_to_install_on(user))):
        return _nowhere_to_install(user)
    typed, step = request.POST or request.GET, request.POST.get("step")
    form = PackageInstallForm(typed, bound=step in ("review", "install"), user=user, offer=offer, clusters=clusters)
    if step == "pull":
        ask_for_bundle(offer, form.entry)
        form = PackageInstallForm(typed, bound=False, user=user, offer=offer, clusters=clusters)
    if form.is_valid():
        with refusals_on(form, source="version"):
            if step == "install":
                return _install(user, form.chosen_cluster, form)
            preview = _preview(user, form.chosen_cluster, form, if_generation=0)
            ask_for_bundle(offer, form.entry)  # for the risks of its modes, even where the plan got no further
            named, grant = Extension(name=form.extension_name(), cluster=form.chosen_cluster), preview.get("grant")
            review = {"preview": preview, "command": paste_command(named, grant) if grant else ""}
    chosen = urlencode(form.source() | {field: form.initial[field] for field in PLACES}, doseq=True)
    full_form = f"{reverse('web:extension-install')}?{chosen}"
    return page(request, "install.html", form=form, offer=offer, review=review, full_form=full_form)


def edit(request: Request, cluster: str, name: str) -> HttpResponse:
    user, extension, preview = request.user, find_extension(request, cluster, name), None
    require_use(user, extension.service_account)
    form = edit_form_for(request, EditForm, extension, user=user, extension=extension)
    if "omit-unserved" in request.GET and not form.is_bound:
        form.initial["config"] = extension.config | {"omitUnservedKinds": True}
    if form.is_valid():
        with refusals_on(form, source=form.cleaned_data["kind"], drift="ignore"):
            Snapshot(extension).refuse_stale(form)  # without a lock, since the generation guards the save
            if "preview" not in request.POST:
                return _save(request, extension, form)
            preview = _preview(user, extension.cluster, form)
    words = {"title": f"Edit {extension}", "submit": "Save", "back": extension_url(extension)}
    return page(request, "declare.html", form=form, preview=preview, **words, **_suggestions(user, extension.cluster))


@require_POST
def reconcile(request: Request, cluster: str, name: str) -> HttpResponse:
    extension = find_extension(request, cluster, name)
    request_pass(request.user, extension)
    return done(request, f"{extension} is queued for a pass.", extension_url(extension))


def _nowhere_to_install(user: User) -> HttpResponse:
    if not user.is_superuser:
        raise PermissionDenied(NO_ACCOUNT)
    return redirect("web:cluster-add")


def _preview(
    user: User, cluster: Cluster, form: InstallForm | PackageInstallForm | EditForm, if_generation: int | None = None
) -> dict[str, Any]:
    new = unregistered(user, cluster, form.cleaned_data)
    bundle = new.bundle or form.cleaned_data.get("bundle")
    name, declaration = form.extension_name(bundle), form.declaration(bundle)
    candidate = candidate_for(user, cluster, name, declaration, if_generation=if_generation, unregistered=new)
    return preview_of(user, candidate)


@transaction.atomic
def _install(user: User, cluster: Cluster, form: InstallForm | PackageInstallForm) -> HttpResponse:
    bundle = register(user, cluster, form.cleaned_data)
    name, declaration = form.extension_name(bundle), form.declaration(bundle)
    extension, _ = declare_extension(user, cluster, name, declaration, if_generation=0)
    return redirect(extension_url(extension))


@transaction.atomic
def _save(request: Request, extension: Extension, form: EditForm) -> HttpResponse:
    patch = form.patch(register(request.user, extension.cluster, form.cleaned_data))
    generation = form.cleaned_data["generation"] or extension.generation
    extension = patch_extension(request.user, extension, patch, if_generation=generation)
    if not (hold := held_back(extension)):
        return done(request, f"{extension} was saved.", extension_url(extension))
    messages.warning(request, f"{extension} was saved, but is not in effect. {hold}")
    return redirect(extension_url(extension))


def _suggestions(user: User, cluster: Cluster) -> dict[str, Any]:
    return {
        "namespaces": TargetNamespace.objects.visible_to(user).filter(cluster=cluster),
        "accounts": ServiceAccount.objects.usable_by(user).filter(cluster=cluster),
        "may_register": administers(user, cluster),
    }
