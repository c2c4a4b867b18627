"""What every page knows."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest

from extensions.actions.access import may_enter_admin
from extensions.models import Freeze
from extensions.models.base import reads_everything


def site(request: HttpRequest) -> dict[str, Any]:
    # A template calls the function, so a part of a page that shows no banner makes no query.
    return {
        "is_sandbox": bool(settings.LEASTWISE_SANDBOX_KUBECTL),
        "freezes": lambda: _freezes(request),
        "may_enter_admin": lambda: may_enter_admin(cast(User, request.user)),
        "sees_people": lambda: reads_everything(cast(User, request.user)),
    }


def _freezes(request: HttpRequest) -> QuerySet[Freeze]:
    user = getattr(request, "user", None)  # a request can be refused before it has one
    if not (user and user.is_authenticated):
        return Freeze.objects.none()
    return Freeze.objects.visible_to(user).select_related("cluster")
