"""The runs of a chart's hooks, and getting past one that holds its extension up."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.hooks import retry_hook, skip_hook
from extensions.api.pagination import NewestFirst
from extensions.api.parts import PartView
from extensions.api.revisions import Justification
from extensions.models import HookRun


class HookRunSerializer(serializers.ModelSerializer[HookRun]):
    revision = serializers.IntegerField(source="revision.number")
    holds_up = serializers.BooleanField(help_text="The extension waits for it now, so it can be retried or skipped.")

    class Meta:
        model = HookRun
        fields = (
            "id",
            "revision",
            "event",
            "group",
            "kind",
            "namespace",
            "name",
            "state",
            "message",
            "holds_up",
            "attempt",
            "started_at",
            "finished_at",
            "skipped_by",
        )


class Hooks(ListModelMixin, PartView[HookRun]):
    queryset = HookRun.objects.select_related("extension", "revision")
    serializer_class = HookRunSerializer
    pagination_class = NewestFirst
    identified_by = ("id",)

    @extend_schema(request=None, responses={202: HookRunSerializer})
    def retry(self, request: Request, **route: Any) -> Response:
        """Run a failed or running hook anew."""
        return self.show(retry_hook(self.user, self.get_object()), 202)

    @extend_schema(request=Justification)
    def skip(self, request: Request, **route: Any) -> Response:
        """Go on without a failed or running hook. It is for approvers."""
        return self.show(skip_hook(self.user, self.get_object(), **Justification.read(self.body)))
