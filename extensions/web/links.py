"""Finding what a URL names, and the URL of a record. What a person may not see does not exist."""

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.urls import reverse

from extensions.models import CatalogPackage, ChartRepository, Cluster, Extension, ListedChart, Revision
from extensions.web.pages import Request


def find_cluster(request: Request, cluster: str) -> Cluster:
    return get_object_or_404(Cluster.objects.visible_to(request.user), name=cluster)


def find_extension(request: Request, cluster: str, name: str) -> Extension:
    related = ("cluster", "service_account", "bundle", "installed_revision", "pinned_revision", "proposed_revision")
    visible = Extension.objects.visible_to(request.user).select_related(*related)
    return get_object_or_404(visible, cluster__name=cluster, name=name)


def find_revision(request: Request, cluster: str, name: str, number: int) -> Revision:
    return get_object_or_404(find_extension(request, cluster, name).revisions, number=number)


def find_repository(request: Request, name: str) -> ChartRepository:
    return get_object_or_404(ChartRepository.objects.visible_to(request.user).select_related("team"), name=name)


def cluster_url(cluster: Cluster) -> str:
    return reverse("web:cluster", args=[cluster.name])


def install_url(user: User) -> str:
    """Where installing begins: with the packages or the charts, and without any there is only the full form."""
    if CatalogPackage.objects.visible_to(user).exists():
        return reverse("web:packages")
    return reverse("web:charts" if ListedChart.objects.visible_to(user).exists() else "web:extension-install")


def extension_url(extension: Extension) -> str:
    return reverse("web:extension", args=[extension.cluster.name, extension.name])
