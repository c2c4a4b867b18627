"""The folders in Git that Leastwise follows. A worker reads them, so an answer to a write is from before that."""

import io
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions import folders
from extensions.actions.access import require_overall_administrator
from extensions.actions.rates import seconds_to_wait
from extensions.api.formats import read_body
from extensions.api.inputs import ByName, Input, TeamField
from extensions.api.lists import texts
from extensions.api.views import View, found
from extensions.archives import MIB
from extensions.models import GitFolder, GitRecord

MAX_WEBHOOK_BYTES = 25 * MIB  # the most that GitHub sends
WEBHOOKS_PER_MINUTE = 600  # from one address


class GitFolderStatusSerializer(serializers.ModelSerializer[GitFolder]):
    class Meta:
        model = GitFolder
        fields = ("state", "message", "commit", "commit_author", "commit_subject", "synced_at", "paused_by")


class GitFolderSerializer(serializers.ModelSerializer[GitFolder]):
    team = ByName(read_only=True)
    user = serializers.CharField(source="user.username")
    has_webhook = serializers.BooleanField()
    status = GitFolderStatusSerializer(source="*", read_only=True)

    class Meta:
        model = GitFolder
        fields = ("name", *GitFolder.SETTINGS, "team", "user", "has_webhook", "created_at", "status")


class UserField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        if not (user := User.objects.filter(username=(name := super().to_internal_value(data))).first()):
            raise serializers.ValidationError(f"No user is named {name}.")
        return user

    def run_validators(self, value: Any) -> None:
        """Those of a CharField are for text."""


class GitFolderChange(Input):
    url = serializers.CharField(required=False)
    ref = serializers.CharField(required=False, allow_blank=True)
    path = serializers.CharField(required=False, allow_blank=True)
    team = TeamField(required=False)
    user = UserField(required=False, source="acts_as", help_text="With none, `git-NAME` is made, and joins the team.")
    kinds = texts(required=False)
    poll_minutes = serializers.IntegerField(required=False)
    prune = serializers.BooleanField(required=False)
    prune_limit = serializers.IntegerField(required=False)
    file_url = serializers.CharField(required=False, allow_blank=True)
    webhook_secret = serializers.CharField(required=False, allow_blank=True, help_text="Empty turns the webhook off.")


class NewGitFolder(GitFolderChange):
    name = serializers.CharField()
    url = serializers.CharField()
    team = TeamField()


class PruningConsent(Input):
    commit = serializers.CharField(help_text="The folder's `status.commit`, as it was when you looked at what goes.")


class GitRecordSerializer(serializers.ModelSerializer[GitRecord]):
    metadata = serializers.DictField(child=serializers.CharField())
    url = serializers.CharField(help_text="The page of its file.")

    class Meta:
        model = GitRecord
        fields = ("kind", "metadata", "path", "url", "is_missing")


class GitFolders(ListModelMixin, RetrieveModelMixin, View[GitFolder]):
    queryset = GitFolder.objects.select_related("team", "user")
    serializer_class = GitFolderSerializer
    refusals = {"prune": (412,)}

    @extend_schema(request=NewGitFolder)
    def create(self, request: Request) -> Response:
        require_overall_administrator(self.user)  # first, or an error would tell who exists
        return self.show(folders.register_folder(self.user, **NewGitFolder.read(self.body)), 201)

    @extend_schema(request=GitFolderChange)
    def partial_update(self, request: Request, **route: Any) -> Response:
        folder = self.get_object()
        require_overall_administrator(self.user)
        return self.show(folders.update_folder(self.user, folder, **GitFolderChange.read(self.body)))

    def destroy(self, request: Request, **route: Any) -> Response:
        """What it has declared stays."""
        folders.delete_folder(self.user, self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses={202: GitFolderSerializer})
    def refresh(self, request: Request, **route: Any) -> Response:
        """Ask for it to be read and applied now."""
        return self.show(folders.refresh_folder(self.user, self.get_object()), 202)

    @extend_schema(request=None)
    def pause(self, request: Request, **route: Any) -> Response:
        """Stop following it, so that a change by hand stays."""
        return self.show(folders.pause_folder(self.user, self.get_object()))

    @extend_schema(request=None)
    def resume(self, request: Request, **route: Any) -> Response:
        """End a pause."""
        return self.show(folders.resume_folder(self.user, self.get_object()))

    @extend_schema(request=PruningConsent, responses={202: GitFolderSerializer})
    def prune(self, request: Request, **route: Any) -> Response:
        """Confirm a pruning that waits for a person."""
        return self.show(folders.confirm_pruning(self.user, self.get_object(), **PruningConsent.read(self.body)), 202)


class GitRecords(ListModelMixin, View[GitRecord]):
    queryset = GitRecord.objects.select_related("folder")
    serializer_class = GitRecordSerializer

    def get_queryset(self) -> QuerySet[GitRecord]:
        folder = found(GitFolder.objects.visible_to(self.user), name=self.kwargs["name"])
        return super().get_queryset().filter(folder=folder)


class GitWebhook(View[GitFolder]):
    queryset = GitFolder.objects.none()
    authentication_classes = permission_classes = ()

    @extend_schema(request=None, responses={202: None}, auth=[])
    def webhook(self, request: Request, name: str) -> Response:
        """Take a Git host's word that there was a push. It needs no token, but a signature by the webhook secret."""
        if wait := seconds_to_wait(f"webhook:{request.META.get('REMOTE_ADDR')}", WEBHOOKS_PER_MINUTE, window=60):
            raise Throttled(wait, f"An address may send {WEBHOOKS_PER_MINUTE} webhooks a minute.")
        folders.take_webhook(request, name, read_body(request.stream or io.BytesIO(), MAX_WEBHOOK_BYTES))
        return Response(status=202)
