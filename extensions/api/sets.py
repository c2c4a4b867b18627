"""Extension sets, their members, and steering a rollout."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.declarations import as_patch
from extensions.actions.sets import steering
from extensions.actions.sets.declarations import DOCUMENTED_SCHEMA
from extensions.actions.sets.declaring import declare_set, delete_set, patch_set
from extensions.api.extensions import ETAG, IF_MATCH
from extensions.api.inputs import Input
from extensions.api.lists import mappings, texts
from extensions.api.plans import RiskSerializer
from extensions.api.views import Versioned, View, found
from extensions.fleets.waves import MemberState, SetReason, SetState
from extensions.models import ExtensionSet, Member


class SetStatusSerializer(serializers.ModelSerializer[ExtensionSet]):
    state = serializers.ChoiceField(list(SetState))
    reason = serializers.ChoiceField(list(SetReason))
    next_step = serializers.CharField()

    class Meta:
        model = ExtensionSet
        fields = (
            "state",
            "reason",
            "message",
            "next_step",
            "wave",
            "observed_generation",
            "changed_by",
            "paused_by",
            "rolled_back_by",
        )


class ExtensionSetSerializer(serializers.Serializer[ExtensionSet]):
    name = serializers.CharField(read_only=True)
    generation = serializers.IntegerField(read_only=True)
    secret_keys = texts(read_only=True, help_text="The dotted paths of what is stored in its write-only fields.")
    status = SetStatusSerializer(source="*", read_only=True)

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = super().to_representation(instance)
        status = shown.pop("status")
        if not getattr(instance, "is_readable", True):
            return shown | {"secret_keys": [], "status": status}
        return {**shown, **instance.declaration(), "status": status}


class ExtensionSetSchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = ExtensionSetSerializer

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        own = auto_schema._map_serializer(ExtensionSetSerializer, "response", bypass_extensions=True)["properties"]
        declared = as_patch(DOCUMENTED_SCHEMA) if self.target.partial and direction == "request" else DOCUMENTED_SCHEMA
        schema = declared | {"properties": own | declared["properties"]}
        return schema | {"required": list(own)} if direction == "response" else schema


class MemberSerializer(serializers.ModelSerializer[Member]):
    cluster = serializers.CharField(source="cluster.name")
    state = serializers.ChoiceField(list(MemberState))
    installed_version = serializers.CharField(source="extension.installed_version", allow_null=True)
    version = serializers.CharField(
        source="extension.proposed_revision.version", allow_null=True, help_text="What it is heading for."
    )

    class Meta:
        model = Member
        fields = ("cluster", "wave", "state", "message", "installed_version", "version", "ready_at")


class SetReviewSerializer(serializers.Serializer[Any]):
    digest = serializers.CharField()
    clusters = texts()
    package = serializers.CharField(source="revision.package")
    version = serializers.CharField(source="revision.version")
    waits_because = texts(source="revision.waits_because")
    permissions_added = mappings(source="revision.permissions_added")
    permissions_removed = mappings(source="revision.permissions_removed")
    risks = RiskSerializer(many=True, help_text="The operator's.")


class SetReviewsSerializer(serializers.Serializer[Any]):
    generation = serializers.IntegerField()
    reviews = SetReviewSerializer(many=True)


class SetConsent(Input):
    generation = serializers.IntegerField(min_value=1)
    digests = texts(
        required=False, min_length=1, max_length=1000, help_text="Approve only these, as `diff` shows them."
    )
    note = serializers.CharField(required=False, allow_blank=True)


class Promotion(Input):
    generation = serializers.IntegerField(min_value=1)
    wave = serializers.IntegerField(
        required=False, min_value=1, help_text="Promote only if this is the one that waits."
    )


class SetPruning(Input):
    generation = serializers.IntegerField(min_value=1)


class SetRollback(Input):
    generation = serializers.IntegerField(required=False, min_value=1, help_text="Only if it is still this one.")


class SetRemovalQuery(serializers.Serializer[Any]):
    uninstall = serializers.BooleanField(default=False, help_text="Uninstall its extensions, each by its own policy.")


class ExtensionSets(ListModelMixin, Versioned[ExtensionSet]):
    """Whoever sees one of a set's extensions sees its status. Only those whom it belongs to see its declaration."""

    queryset = ExtensionSet.objects.select_related("team")
    serializer_class = ExtensionSetSerializer
    query_parameters = {"destroy": ("uninstall",)}
    refusals = dict.fromkeys(("update", "partial_update", "destroy", "approve", "promote", "prune", "rollback"), (412,))

    def get_queryset(self) -> QuerySet[ExtensionSet]:
        readable = ExtensionSet.objects.readable_by(self.user).filter(pk=OuterRef("pk"))
        return super().get_queryset().annotate(is_readable=Exists(readable))

    @extend_schema(parameters=[ETAG])
    def retrieve(self, request: Request, **route: Any) -> Response:
        return self.show(self.get_object())

    @extend_schema(parameters=[IF_MATCH, ETAG], responses=dict.fromkeys((200, 201), ExtensionSetSerializer))
    def update(self, request: Request, name: str) -> Response:
        """Create or replace a set. From then on, it acts with your access."""
        expected = self.expected_generation(self.get_queryset().filter(name=name).first())
        extension_set, created = declare_set(self.user, name, self._declared(), if_generation=expected)
        return self.show(extension_set, 201 if created else 200)

    @extend_schema(parameters=[IF_MATCH, ETAG])
    def partial_update(self, request: Request, **route: Any) -> Response:
        """Apply a JSON merge patch. From then on, the set acts with your access."""
        current = self.get_object()
        return self.show(
            patch_set(self.user, current, self._declared(), if_generation=self.expected_generation(current))
        )

    @extend_schema(parameters=[IF_MATCH, SetRemovalQuery])
    def destroy(self, request: Request, **route: Any) -> Response:
        """Its extensions stay, each with what it runs, unless they are to be uninstalled."""
        current = self.get_object()
        delete_set(self.user, current, if_generation=self.expected_generation(current), **self.query(SetRemovalQuery))
        return Response(status=204)

    @extend_schema(responses=SetReviewsSerializer)
    def review(self, request: Request, **route: Any) -> Response:
        """What waits for approval, with the clusters that are alike together."""
        current = self.get_object()
        shown = {"generation": current.generation, "reviews": steering.reviews_of(self.user, current)}
        return Response(SetReviewsSerializer(shown).data)

    @extend_schema(request=SetConsent)
    def approve(self, request: Request, **route: Any) -> Response:
        """Approve the gains that were shown for this generation, on every cluster where you may."""
        return self._after(steering.approve_set(self.user, self.get_object(), **SetConsent.read(self.body)))

    @extend_schema(request=Promotion)
    def promote(self, request: Request, **route: Any) -> Response:
        """Let the wave that waits for a person begin."""
        return self._after(steering.promote_wave(self.user, self.get_object(), **Promotion.read(self.body)))

    @extend_schema(request=SetPruning)
    def prune(self, request: Request, **route: Any) -> Response:
        """Confirm the uninstall from clusters that it no longer selects, where that waits for a person."""
        return self._after(steering.prune_set(self.user, self.get_object(), **SetPruning.read(self.body)))

    @extend_schema(request=None)
    def pause(self, request: Request, **route: Any) -> Response:
        """Let no further cluster begin. Repairs go on."""
        return self._after(steering.pause_set(self.user, self.get_object()))

    @extend_schema(request=None)
    def resume(self, request: Request, **route: Any) -> Response:
        """End a pause. With none, try again what was rolled back or has failed."""
        return self._after(steering.resume_set(self.user, self.get_object()))

    @extend_schema(request=SetRollback)
    def rollback(self, request: Request, **route: Any) -> Response:
        """Take every cluster that has changed back to what it ran before. Data is not rolled back."""
        return self._after(steering.roll_back_set(self.user, self.get_object(), **SetRollback.read(self.body)))

    def _declared(self) -> dict[str, Any]:
        """The body without its read-only keys, so that what GET gave can be sent back."""
        read_only = ExtensionSetSerializer().fields
        return {key: value for key, value in self.body.items() if key not in read_only}

    def _after(self, steered: ExtensionSet) -> Response:
        return self.show(found(self.get_queryset(), name=steered.name))


class Members(ListModelMixin, View[Member]):
    """A set's clusters, as far as you may see its extension on each."""

    queryset = Member.objects.select_related("cluster", "extension__installed_revision", "extension__proposed_revision")
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Member]:
        extension_set = found(ExtensionSet.objects.visible_to(self.user), name=self.kwargs["name"])
        return super().get_queryset().filter(extension_set=extension_set)
