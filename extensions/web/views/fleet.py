"""The target namespaces and the service accounts of every cluster."""

from django import forms
from django.db.models import Func, OuterRef, Prefetch, Q, Subquery
from django.http import HttpResponse

from extensions.models import Cluster, Extension, ServiceAccount, TargetNamespace
from extensions.web.lists import ConditionField, Filters, list_page
from extensions.web.pages import Request


class ClusterFilters(Filters):
    lookups = {"cluster": "cluster__name", "team": "teams__name"}
    cluster = forms.CharField(label="Cluster", required=False)


class AccountFilters(ClusterFilters):
    team = forms.CharField(label="Team", required=False)
    rights = ConditionField(
        "Rights",
        "Any rights",
        cluster=("Cluster-wide", Q(cluster_wide=True)),
        namespaces=("In namespaces only", Q(cluster_wide=False)),
    )


def namespaces(request: Request) -> HttpResponse:
    inside = Extension.objects.visible_to(request.user).filter(cluster=OuterRef("cluster"), namespace=OuterRef("name"))
    counted = inside.order_by().values(count=Func("pk", function="COUNT"))  # only for the rows that are shown
    rows = TargetNamespace.objects.visible_to(request.user).select_related("cluster")
    return list_page(
        request,
        "namespaces",
        rows.annotate(extension_count=Subquery(counted)).order_by("name", "cluster__name"),
        search=("name", "cluster__name"),
        filters=ClusterFilters,
        sorts={"name": "name", "cluster": "cluster__name", "extensions": "extension_count", "added": "created_at"},
        title="Namespaces",
        intro="Where extensions may be installed, and what they may watch.",
        controls="web/parts/add_to_cluster.html",
        adding={"label": "Add namespace", "route": "web:cluster-namespace-add"},
        may_administer_on=Cluster.objects.administered_by(request.user),
    )


def accounts(request: Request) -> HttpResponse:
    rows = ServiceAccount.objects.visible_to(request.user).select_related("cluster")
    targets = Prefetch("namespaces", TargetNamespace.objects.visible_to(request.user))
    return list_page(
        request,
        "accounts",
        rows.prefetch_related("teams", targets).order_by("namespace", "name", "cluster__name"),
        search=("namespace", "name", "cluster__name"),
        filters=AccountFilters,
        sorts={"name": "namespace", "cluster": "cluster__name"},
        title="Service accounts",
        intro="The installers that Leastwise acts as. An extension can do no more than its account may.",
        controls="web/parts/add_to_cluster.html",
        adding={"label": "Add service account", "route": "web:cluster-account-add"},
        may_administer_on=Cluster.objects.administered_by(request.user),
    )
