"""Who gets into the admin. What they see there is `visible_to`, as everywhere."""

from typing import cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest

from extensions.models.base import reads_everything


def may_enter_admin(user: User) -> bool:
    """Staff, and whoever has reviewing to do: auditors, administrators and approvers."""
    if not user.is_active:
        return False
    reviewing = Q(administered_clusters__isnull=False) | Q(approved_accounts__isnull=False)
    return user.is_staff or reads_everything(user) or user.groups.filter(reviewing).exists()


def has_permission(request: HttpRequest) -> bool:
    """Remembered for the request, since Django asks again for every model."""
    if "may_enter_admin" not in vars(request):
        vars(request)["may_enter_admin"] = may_enter_admin(cast(User, request.user))
    return bool(vars(request)["may_enter_admin"])


admin.site.has_permission = has_permission  # type: ignore[method-assign]
admin.site.index_template = "admin/reviews/index.html"
