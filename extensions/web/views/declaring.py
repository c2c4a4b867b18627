"""Installing, editing and uninstalling an extension."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from extensions.actions.access import administers, require_use
from extensions.actions.accounts import register_account
from extensions.actions.bundles import upload_bundle
from extensions.actions.errors import blaming
from extensions.actions.extensions import declare_extension, patch_extension, remove_extension, request_pass
from extensions.actions.namespaces import register_namespace
from extensions.models import Bundle, Cluster, ServiceAccount, TargetNamespace
from extensions.planning.grants import revoke_command
from extensions.rbac.subjects import Account
from extensions.web.forms.extensions import EditForm, InstallForm, UninstallForm, clusters_to_install_on
from extensions.web.links import extension_url, find_extension
from extensions.web.pages import Request, done, form_for, form_page, page, refusals_on


def install(request: Request) -> HttpResponse:
    user = request.user
    if not (clusters := {cluster.name: cluster for cluster in clusters_to_install_on(user)}):
        if user.is_superuser:
            return redirect("web:cluster-add")
        raise PermissionDenied("None of your teams may use a service account. Ask a cluster's administrator for one.")
    form = form_for(
        request, InstallForm, user=user, initial={key: request.GET.get(key) for key in ("cluster", "bundle")}
    )
    if form.is_valid():
        with refusals_on(form, source="bundle", drift="ignore"), transaction.atomic():
            cluster = form.cleaned_data["cluster"]
            bundle = _prepare(user, cluster, form.cleaned_data)
            name = form.cleaned_data["name"] or bundle.package
            extension, _ = declare_extension(user, cluster, name, form.declaration(bundle), if_generation=0)
            return redirect(extension_url(extension))
    return page(
        request,
        "declare.html",
        form=form,
        title="Install extension",
        intro="Nothing is written to the cluster until the service account has its grant, which the next page shows.",
        submit="Install",
        back=reverse("web:extensions"),
        **_suggestions(user, clusters.get(form["cluster"].value()) or next(iter(clusters.values()))),
    )


def edit(request: Request, cluster: str, name: str) -> HttpResponse:
    user, extension = request.user, find_extension(request, cluster, name)
    require_use(user, extension.service_account)
    form = form_for(request, EditForm, user=user, extension=extension)
    if form.is_valid():
        with refusals_on(form, source="bundle", drift="ignore"), transaction.atomic():
            bundle = _prepare(user, extension.cluster, form.cleaned_data)
            patch_extension(user, extension, form.patch(bundle), if_generation=form.cleaned_data["generation"])
            return done(request, f"{extension} was saved.", extension_url(extension))
    words = {"title": f"Edit {extension}", "submit": "Save", "back": extension_url(extension)}
    return page(request, "declare.html", form=form, **words, **_suggestions(user, extension.cluster))


@require_POST
def reconcile(request: Request, cluster: str, name: str) -> HttpResponse:
    extension = find_extension(request, cluster, name)
    request_pass(request.user, extension)
    return done(request, f"{extension} is queued for a pass.", extension_url(extension))


def uninstall(request: Request, cluster: str, name: str) -> HttpResponse:
    extension = find_extension(request, cluster, name)
    require_use(request.user, extension.service_account)
    form = form_for(request, UninstallForm, initial={"policy": extension.uninstall})
    if form.is_valid():
        with refusals_on(form):
            remove_extension(request.user, extension, **form.cleaned_data)
            return redirect(extension_url(extension))
    return form_page(
        request,
        form,
        "uninstall.html",
        extension=extension,
        revoke_command=revoke_command(extension),
        title=f"Uninstall {extension} from {cluster}?",
        intro=(
            "Removing the operator deletes its workloads, roles and configuration. CRDs, custom resources, "
            "namespaces and volume claims stay. Either way Leastwise stops managing it and keeps its history, "
            "and its grant stays until a cluster administrator deletes it."
        ),
        submit="Uninstall",
        danger=True,
        back=extension_url(extension),
    )


def _suggestions(user: User, cluster: Cluster) -> dict[str, Any]:
    return {
        "namespaces": TargetNamespace.objects.visible_to(user).filter(cluster=cluster),
        "accounts": ServiceAccount.objects.usable_by(user).filter(cluster=cluster),
        "may_register": administers(user, cluster),
    }


def _prepare(user: User, cluster: Cluster, typed: dict[str, Any]) -> Bundle:
    """Register what the form names for the first time, and return its bundle."""
    if administers(user, cluster):
        _register_namespaces(user, cluster, "namespace", [typed["namespace"]])
        _register_namespaces(user, cluster, "watch_namespaces", typed["watch_namespaces"])
        _register_account(user, cluster, typed["service_account"], typed["namespace"])
    bundle: Bundle = typed["bundle"]
    if file := typed["file"]:
        bundle, _ = upload_bundle(user, file=file, filename=file.name, team=typed.get("team"))
    return bundle


def _register_namespaces(user: User, cluster: Cluster, field: str, names: list[str]) -> None:
    for name in sorted(set(names) - set(cluster.namespaces.values_list("name", flat=True))):
        try:
            register_namespace(user, cluster, name=name)
        except ValidationError as error:
            raise ValidationError({field: error.messages}) from None


def _register_account(user: User, cluster: Cluster, reference: str, default_namespace: str) -> None:
    with blaming("service_account"):
        account = Account.parse(reference, default_namespace)
    if cluster.service_accounts.filter(namespace=account.namespace, name=account.name).exists():
        return
    try:
        register_account(user, cluster, namespace=account.namespace, name=account.name)
    except ValidationError as error:
        raise ValidationError({"service_account": error.messages}) from None
