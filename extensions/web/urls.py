"""The dashboard's routes."""

from allauth.account import views as sign_in
from django.urls import URLPattern, URLResolver, include, path, re_path

from extensions.web.views import (
    accounts,
    bundles,
    clusters,
    declaring,
    extensions,
    history,
    overview,
    pausing,
    revisions,
    sinks,
    targets,
    tokens,
)

extension_routes = [
    path("", extensions.summary, name="extension"),
    path("objects/", extensions.objects, name="extension-objects"),
    path("drift/", extensions.drift, name="extension-drift"),
    path("revisions/", extensions.revisions, name="extension-revisions"),
    path("revisions/<int:number>/", revisions.detail, name="extension-revision"),
    path("revisions/<int:number>/approve/", revisions.approve, name="extension-approve"),
    path("revisions/<int:number>/reject/", revisions.reject, name="extension-reject"),
    path("revisions/<int:number>/rollback/", revisions.rollback, name="extension-rollback"),
    path("release/", revisions.release, name="extension-release"),
    path("permissions/", extensions.permissions, name="extension-permissions"),
    path("events/", extensions.events, name="extension-events"),
    path("grant/", extensions.download_grant, name="extension-grant"),
    path("edit/", declaring.edit, name="extension-edit"),
    path("reconcile/", declaring.reconcile, name="extension-reconcile"),
    path("pause/", pausing.pause, name="extension-pause"),
    path("resume/", pausing.resume, name="extension-resume"),
    path("repair/", pausing.repair, name="extension-repair"),
    path("uninstall/", declaring.uninstall, name="extension-uninstall"),
]
cluster_routes: list[URLPattern | URLResolver] = [
    path("", clusters.detail, name="cluster"),
    path("kubeconfig/", clusters.replace_kubeconfig, name="cluster-kubeconfig"),
    path("administrators/", clusters.choose_administrators, name="cluster-administrators"),
    path("settings/", clusters.change_settings, name="cluster-settings"),
    path("freeze/", pausing.start_freeze, name="cluster-freeze"),
    path("delete/", clusters.delete, name="cluster-delete"),
    path("add-namespace/", targets.add_namespace, name="cluster-namespace-add"),
    path("namespaces/<slug:name>/delete/", targets.remove_namespace, name="cluster-namespace-delete"),
    path("add-service-account/", targets.add_account, name="cluster-account-add"),
    path("service-accounts/<int:pk>/", accounts.detail, name="cluster-account"),
    path("service-accounts/<int:pk>/edit/", targets.edit_account, name="cluster-account-edit"),
    path("service-accounts/<int:pk>/accept/", targets.accept_account, name="cluster-account-accept"),
    path("service-accounts/<int:pk>/delete/", targets.remove_account, name="cluster-account-delete"),
    path("extensions/<slug:name>/", include(extension_routes)),
]
bundle_routes = [
    path("", bundles.detail, name="bundle"),
    path("delete/", bundles.delete, name="bundle-delete"),
]
routes: list[URLPattern | URLResolver] = [
    path("", overview.show, name="overview"),
    path("extensions/", extensions.index, name="extensions"),
    path("install/", declaring.install, name="extension-install"),
    path("clusters/", clusters.index, name="clusters"),
    path("add-cluster/", clusters.add, name="cluster-add"),  # not under clusters/, where `add` could be a name
    path("clusters/<slug:cluster>/", include(cluster_routes)),
    path("freeze/", pausing.start_freeze, name="clusters-freeze"),
    path("freezes/<int:pk>/lift/", pausing.lift, name="clusters-lift"),
    path("bundles/", bundles.index, name="bundles"),
    path("bundles/upload/", bundles.upload, name="bundle-upload"),
    re_path(r"^bundles/(?P<digest>sha256:[0-9a-f]{64})/", include(bundle_routes)),
    path("events/", history.events, name="events"),
    path("events/csv/", history.export, {"file_format": "csv"}, name="events-csv"),
    path("events/json/", history.export, {"file_format": "json"}, name="events-json"),
    path("sinks/", sinks.index, name="sinks"),
    path("add-sink/", sinks.add, name="sink-add"),
    path("sinks/<slug:name>/", sinks.detail, name="sink"),
    path("sinks/<slug:name>/edit/", sinks.edit, name="sink-edit"),
    path("sinks/<slug:name>/test/", sinks.test, name="sink-test"),
    path("sinks/<slug:name>/delete/", sinks.delete, name="sink-delete"),
    path("audits/", history.audits, name="audits"),
    path("audits/<int:pk>/", history.audit, name="audit"),
    path("tokens/", tokens.index, name="tokens"),
    path("tokens/create/", tokens.create, name="token-create"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="token-revoke"),
]

urlpatterns = [
    path("accounts/login/", sign_in.login, name="account_login"),
    path("accounts/logout/", sign_in.logout, name="account_logout"),
    path("accounts/inactive/", sign_in.account_inactive, name="account_inactive"),
    path("accounts/password/", sign_in.password_change, name="account_change_password"),
    path("", include((routes, "web"))),
]
