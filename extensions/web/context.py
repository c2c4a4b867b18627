"""What every page knows."""

from django.conf import settings
from django.http import HttpRequest


def site(request: HttpRequest) -> dict[str, bool]:
    return {"is_sandbox": bool(settings.LEASTWISE_SANDBOX_KUBECTL)}
