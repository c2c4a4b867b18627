"""Uploaded bundles."""

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from extensions.actions.bundles import delete_bundle, extensions_using, upload_bundle, uploading_teams
from extensions.actions.charts import chart_in
from extensions.models import Bundle
from extensions.web.forms.catalogs import UploadForm
from extensions.web.forms.extensions import clusters_to_install_on
from extensions.web.lists import Filters, list_page, paginated
from extensions.web.pages import Request, confirm, done, form_for, form_page, page, refusals_on
from extensions.web.untrusted import as_html


class BundleFilters(Filters):
    package = forms.CharField(label="Package", required=False)


def index(request: Request) -> HttpResponse:
    return list_page(
        request,
        "bundles",
        Bundle.objects.visible_to(request.user).uploads().defer("description"),
        search=("package", "version", "display_name", "digest"),
        filters=BundleFilters,
        sorts={"package": "package", "uploaded": "created_at"},
        title="Bundles",
        intro="Charts, kustomizations, operator bundles and plain manifests that are uploaded and ready to install.",
        add="Upload bundle" if _may_upload(request.user) else "",
        add_url=reverse("web:bundle-upload"),
    )


def detail(request: Request, digest: str) -> HttpResponse:
    user = request.user
    bundle = get_object_or_404(Bundle.objects.visible_to(user), digest=digest)
    extensions = extensions_using(bundle).visible_to(user)
    owners = set(bundle.teams.all())
    chart = None if request.htmx else chart_in(bundle)  # the live part lists only extensions
    return page(
        request,
        "bundle.html",
        readme=as_html(chart.readme) if chart else "",
        bundle=bundle,
        description=as_html(bundle.description),
        rows=paginated(request, extensions.select_related("cluster", "bundle", "installed_revision")),
        may_install=bundle.uploaded and clusters_to_install_on(user).exists(),
        may_delete=user.is_superuser or (owners and owners <= set(uploading_teams(user))),
    )


def upload(request: Request) -> HttpResponse:
    if not _may_upload(request.user):
        raise PermissionDenied("You may upload bundles only for a team of yours that has a service account.")
    form = form_for(request, UploadForm, user=request.user)
    if form.is_valid():
        with refusals_on(form):
            bundle, _ = upload_bundle(request.user, filename=form.cleaned_data["file"].name, **form.cleaned_data)
            return done(request, f"{bundle} is ready to install.", reverse("web:bundle", args=[bundle.digest]))
    return form_page(request, form, title="Upload bundle", submit="Upload", back=reverse("web:bundles"))


def delete(request: Request, digest: str) -> HttpResponse:
    bundle = get_object_or_404(Bundle.objects.visible_to(request.user), digest=digest)
    return confirm(
        request,
        lambda: delete_bundle(request.user, bundle),
        title=f"Delete {bundle}?",
        intro="Its files are removed from Leastwise. To install it later, upload it again.",
        submit="Delete",
        success=f"{bundle} was deleted.",
        back=reverse("web:bundle", args=[digest]),
        then=reverse("web:bundles"),
    )


def _may_upload(user: User) -> bool:
    return user.is_superuser or bool(uploading_teams(user))
