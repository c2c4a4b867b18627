"""The routes under /api/v1/."""

from typing import Any

from django.urls import path, re_path

from extensions.api.accounts import Namespaces, ServiceAccounts
from extensions.api.approvals import Approvals
from extensions.api.audit_logs import AuditEvents, AuditPolicy, AuditTokens, WebhookEvents
from extensions.api.bundles import Bundles
from extensions.api.catalogs import Catalogs
from extensions.api.charts import ChartRepositories, ChartSearch
from extensions.api.clusters import Clusters, Freezes
from extensions.api.extensions import Extensions
from extensions.api.folders import GitFolders, GitRecords, GitWebhook
from extensions.api.formats import AS_MANIFESTS
from extensions.api.gitops import Declarations
from extensions.api.history import Audits, EventExport, Events
from extensions.api.hooks import Hooks
from extensions.api.images import ImageExport, Images
from extensions.api.openapi.document import Schema, viewer
from extensions.api.packages import Packages, PackageSearch
from extensions.api.parts import Drifts, Objects, Observations
from extensions.api.people import Teams, Users
from extensions.api.plans import Plans
from extensions.api.registries import RegistryCredentials
from extensions.api.reviews import Reviews, SignOffs, Surveys
from extensions.api.revisions import Revisions
from extensions.api.sets import ExtensionSets, Members
from extensions.api.sinks import Deliveries, Sinks
from extensions.api.tokens import Tokens
from extensions.api.usage import UnusedRightExport, UnusedRights, Usages
from extensions.api.views import UnknownRoute

CLUSTER = "clusters/<str:cluster>/"
ACCOUNT = f"{CLUSTER}service-accounts/<str:namespace>/<str:name>/"
EXTENSION = f"{CLUSTER}extensions/<str:name>/"
REVISION = f"{EXTENSION}revisions/<int:number>/"
SET = "extension-sets/<str:name>/"
FOLDER = "git-folders/<str:name>/"
PACKAGE = "catalogs/<str:catalog>/packages/<str:name>/"

LIST: dict[str, Any] = {"get": "list"}
LIST_AND_CREATE = LIST | {"post": "create"}
READ: dict[str, Any] = {"get": "retrieve"}
READ_AND_DELETE = READ | {"delete": "destroy"}
EDIT = READ_AND_DELETE | {"patch": "partial_update"}

app_name = "api"
urlpatterns = [
    path("cluster-identity/", Clusters.as_view({"get": "identity"}, **AS_MANIFESTS)),
    path("clusters/", Clusters.as_view(LIST_AND_CREATE)),
    path("clusters/<str:name>/", Clusters.as_view(EDIT)),
    path(f"{CLUSTER}namespaces/", Namespaces.as_view(LIST_AND_CREATE)),
    path(f"{CLUSTER}namespaces/<str:name>/", Namespaces.as_view(READ_AND_DELETE)),
    path(f"{CLUSTER}service-accounts/", ServiceAccounts.as_view(LIST_AND_CREATE)),
    path(ACCOUNT, ServiceAccounts.as_view(EDIT)),
    path(f"{ACCOUNT}accept/", ServiceAccounts.as_view({"post": "accept"})),
    path(f"{ACCOUNT}surveys/", Surveys.as_view(LIST)),
    path(f"{ACCOUNT}survey/", Reviews.as_view({"post": "survey"})),
    path(f"{ACCOUNT}review/", Reviews.as_view({"get": "review"})),
    path(f"{ACCOUNT}sign-offs/", SignOffs.as_view(LIST_AND_CREATE)),
    path("reviews/", Reviews.as_view(LIST)),
    path(f"{CLUSTER}secret-readers/", Reviews.as_view({"get": "secret_readers"})),
    path(f"{CLUSTER}grants/", Extensions.as_view({"get": "grants"}, **AS_MANIFESTS)),
    path(f"{CLUSTER}audit-events/", AuditEvents.as_view({"post": "send", "delete": "forget"})),
    path(f"{CLUSTER}audit-events", WebhookEvents.as_view({"post": "send"})),
    path(f"{CLUSTER}audit-policy/", AuditPolicy.as_view({"get": "policy"})),
    path(f"{CLUSTER}audit-tokens/", AuditTokens.as_view(LIST_AND_CREATE)),
    path(f"{CLUSTER}audit-tokens/<int:id>/", AuditTokens.as_view(READ_AND_DELETE)),
    path("unused-rights/", UnusedRights.as_view(LIST)),
    path("unused-rights/csv/", UnusedRightExport.as_view({"get": "csv"})),
    path("approvals/", Approvals.as_view(LIST | {"post": "approve"})),
    path("bundles/", Bundles.as_view(LIST_AND_CREATE)),
    path("bundles/<str:digest>/", Bundles.as_view(READ_AND_DELETE)),
    path("catalogs/", Catalogs.as_view(LIST_AND_CREATE)),
    path("catalogs/<str:name>/", Catalogs.as_view(EDIT)),
    path("catalogs/<str:name>/refresh/", Catalogs.as_view({"post": "refresh"})),
    path("packages/", PackageSearch.as_view(LIST)),
    path(PACKAGE, Packages.as_view(READ)),
    path(f"{PACKAGE}resolve/", Packages.as_view({"get": "resolve"})),
    path("chart-repositories/", ChartRepositories.as_view(LIST_AND_CREATE)),
    path("chart-repositories/<str:name>/", ChartRepositories.as_view(EDIT)),
    path("chart-repositories/<str:name>/refresh/", ChartRepositories.as_view({"post": "refresh"})),
    path("chart-repositories/<str:name>/charts/<str:chart>/", ChartRepositories.as_view({"get": "chart"})),
    path("charts/", ChartSearch.as_view(LIST)),
    path("registry-credentials/", RegistryCredentials.as_view(LIST_AND_CREATE)),
    path("registry-credentials/<str:name>/", RegistryCredentials.as_view(EDIT)),
    path("extensions/", Extensions.as_view(LIST)),
    path(f"{CLUSTER}extensions/", Extensions.as_view(LIST)),
    path(EXTENSION, Extensions.as_view(EDIT | {"put": "update"})),
    path(f"{EXTENSION}lock/", Extensions.as_view({"get": "lock"})),
    path(f"{EXTENSION}grant/", Extensions.as_view({"get": "grant"}, **AS_MANIFESTS)),
    path(f"{EXTENSION}manifests/", Extensions.as_view({"get": "manifests"}, **AS_MANIFESTS)),
    path(f"{EXTENSION}reconcile/", Extensions.as_view({"post": "reconcile"})),
    path(f"{EXTENSION}pause/", Extensions.as_view({"post": "pause"})),
    path(f"{EXTENSION}resume/", Extensions.as_view({"post": "resume"})),
    path(f"{EXTENSION}repair/", Extensions.as_view({"post": "repair"})),
    path(f"{EXTENSION}release/", Extensions.as_view({"post": "release"})),
    path(f"{EXTENSION}plan/", Plans.as_view({"post": "plan"})),
    path(f"{EXTENSION}modes/", Plans.as_view({"get": "modes"})),
    path(f"{EXTENSION}adoption/", Plans.as_view({"get": "adoption"})),
    path(f"{EXTENSION}adopt/", Plans.as_view({"post": "adopt"})),
    path(f"{EXTENSION}removal/", Plans.as_view({"get": "removal"})),
    path(f"{EXTENSION}usage/", Usages.as_view({"get": "usage"})),
    path(f"{EXTENSION}proposal/", Usages.as_view({"get": "proposal"})),
    path(f"{EXTENSION}trim/", Usages.as_view({"post": "trim"})),
    path(f"{EXTENSION}give-back/", Usages.as_view({"post": "give_back"})),
    path(f"{EXTENSION}dismiss-refusals/", Usages.as_view({"post": "dismiss_refusals"})),
    path(f"{EXTENSION}drift/", Drifts.as_view(LIST)),
    path(f"{EXTENSION}observations/", Observations.as_view(LIST)),
    path(f"{EXTENSION}objects/", Objects.as_view(LIST)),
    path(f"{EXTENSION}hooks/", Hooks.as_view(LIST)),
    path(f"{EXTENSION}hooks/<int:id>/retry/", Hooks.as_view({"post": "retry"})),
    path(f"{EXTENSION}hooks/<int:id>/skip/", Hooks.as_view({"post": "skip"})),
    path(f"{EXTENSION}revisions/", Revisions.as_view(LIST)),
    path(REVISION, Revisions.as_view(READ)),
    path(f"{REVISION}manifests/", Revisions.as_view({"get": "manifests"}, **AS_MANIFESTS)),
    path(f"{REVISION}risks/", Revisions.as_view({"get": "risks"})),
    path(f"{REVISION}plan/", Revisions.as_view({"get": "plan"})),
    path(f"{REVISION}findings/<str:finding>/waive/", Revisions.as_view({"post": "waive"})),
    path(f"{REVISION}approve/", Revisions.as_view({"post": "approve"})),
    path(f"{REVISION}reject/", Revisions.as_view({"post": "reject"})),
    path(f"{REVISION}rollback/", Revisions.as_view({"post": "rollback"})),
    path("extension-sets/", ExtensionSets.as_view(LIST)),
    path(SET, ExtensionSets.as_view(EDIT | {"put": "update"})),
    path(f"{SET}members/", Members.as_view(LIST)),
    path(f"{SET}review/", ExtensionSets.as_view({"get": "review"})),
    path(f"{SET}approve/", ExtensionSets.as_view({"post": "approve"})),
    path(f"{SET}promote/", ExtensionSets.as_view({"post": "promote"})),
    path(f"{SET}prune/", ExtensionSets.as_view({"post": "prune"})),
    path(f"{SET}pause/", ExtensionSets.as_view({"post": "pause"})),
    path(f"{SET}resume/", ExtensionSets.as_view({"post": "resume"})),
    path(f"{SET}rollback/", ExtensionSets.as_view({"post": "rollback"})),
    path("images/", Images.as_view(LIST)),
    path("images/csv/", ImageExport.as_view({"get": "csv"})),
    path("apply/", Declarations.as_view({"post": "apply"})),
    path("export/", Declarations.as_view({"get": "export"})),
    path("git-folders/", GitFolders.as_view(LIST_AND_CREATE)),
    path(FOLDER, GitFolders.as_view(EDIT)),
    path(f"{FOLDER}records/", GitRecords.as_view(LIST)),
    path(f"{FOLDER}refresh/", GitFolders.as_view({"post": "refresh"})),
    path(f"{FOLDER}pause/", GitFolders.as_view({"post": "pause"})),
    path(f"{FOLDER}resume/", GitFolders.as_view({"post": "resume"})),
    path(f"{FOLDER}prune/", GitFolders.as_view({"post": "prune"})),
    path(f"{FOLDER}webhook/", GitWebhook.as_view({"post": "webhook"})),
    path("freezes/", Freezes.as_view(LIST_AND_CREATE)),
    path("freezes/<int:id>/", Freezes.as_view(READ_AND_DELETE)),
    path("events/", Events.as_view(LIST)),
    path("events/csv/", EventExport.as_view({"get": "csv"})),
    path("events/json/", EventExport.as_view({"get": "json"})),
    path("sinks/", Sinks.as_view(LIST_AND_CREATE)),
    path("sinks/<str:name>/", Sinks.as_view(EDIT)),
    path("sinks/<str:name>/test/", Sinks.as_view({"post": "test"})),
    path("sinks/<str:name>/deliveries/", Deliveries.as_view(LIST)),
    path("audits/", Audits.as_view(LIST)),
    path("me/", Users.as_view({"get": "me"})),
    path("users/", Users.as_view(LIST_AND_CREATE)),
    path("users/<str:username>/", Users.as_view(EDIT)),
    path("teams/", Teams.as_view(LIST_AND_CREATE)),
    path("teams/<path:name>/", Teams.as_view(EDIT)),  # a team's name may hold a slash
    path("tokens/", Tokens.as_view(LIST_AND_CREATE)),
    path("tokens/<int:id>/", Tokens.as_view(READ_AND_DELETE)),
    path("schema/", Schema.as_view({"get": "read"})),
    path("docs/", viewer, name="docs"),
    re_path("", UnknownRoute.as_view()),
]
