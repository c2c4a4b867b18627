"""The limit on each token's requests."""

from django.conf import settings
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from extensions.actions.actors import seconds_to_wait
from extensions.models import Token


class TokenThrottle(BaseThrottle):
    """REST framework's own throttles read and rewrite a list of times, which is slow and loses counts in a race."""

    def allow_request(self, request: Request, view: object) -> bool:
        limit = settings.LEASTWISE_API_CALLS_PER_SECOND
        if isinstance(request.auth, Token) and (wait := seconds_to_wait(f"token:{request.auth.pk}", limit)):
            raise Throttled(wait, f"A token may make {limit} requests a second.")
        return True
