"""The routes of the three front ends."""

from django.contrib import admin
from django.urls import include, path

from controlplane.metrics.view import metrics

handler500 = "controlplane.roles.outage.server_error"

urlpatterns = [
    path("metrics", metrics, name="metrics"),
    path("api/v1/", include("extensions.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("extensions.web.urls")),
]
