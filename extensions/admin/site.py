"""Who gets into the admin. What they see there is `visible_to`, as everywhere."""

from typing import cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest

from extensions.actions.access import may_enter_admin


def has_permission(request: HttpRequest) -> bool:
    """Remembered for the request, since Django asks again for every model."""
    if "may_enter_admin" not in vars(request):
        vars(request)["may_enter_admin"] = may_enter_admin(cast(User, request.user))
    return bool(vars(request)["may_enter_admin"])


admin.site.has_permission = has_permission  # type: ignore[method-assign]
admin.site.index_template = "admin/reviews/index.html"
