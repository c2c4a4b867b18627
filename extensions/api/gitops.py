"""Applying and exporting declarations."""

from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.errors import GONE, ConflictError
from extensions.actions.gitops.applying import OUTCOMES, apply_documents
from extensions.actions.gitops.kinds import export_documents
from extensions.api.formats import ObjectParser
from extensions.api.inputs import Input
from extensions.api.lists import mappings, texts
from extensions.api.plans import PreviewSerializer
from extensions.api.views import View, found
from extensions.archives import MIB
from extensions.models import Cluster, GitFolder
from extensions.syncs.records import would_prune

MAX_DOCUMENTS = 5000


class DocumentsParser(ObjectParser):
    max_bytes = 128 * MIB  # bundles and catalogs travel inside


class Documents(Input):
    documents = mappings(max_length=MAX_DOCUMENTS, help_text="Declarations, or OLMv1's manifests.")
    sources = serializers.ListField(
        child=serializers.CharField(max_length=1000), required=False, help_text="What errors call each document."
    )
    cluster = serializers.CharField(required=False, help_text="For the documents that name none.")
    dry_run = serializers.BooleanField(default=False)
    plans = serializers.BooleanField(default=False, help_text="In a dry run, plan each extension that would change.")
    git_folder = serializers.CharField(required=False, help_text="In a dry run, check them as this folder's content.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        documents = attrs["documents"]
        sources = attrs.pop("sources", [f"document {number}" for number in range(1, len(documents) + 1)])
        if len(sources) != len(documents):
            raise ValidationError({"sources": "Give one for each document."})
        if not attrs["dry_run"] and (given := [name for name in ("plans", "git_folder") if attrs.get(name)]):
            raise ValidationError(dict.fromkeys(given, "It goes only with dry_run."))
        return attrs | {"documents": list(zip(sources, documents, strict=True))}


class ClustersPreviewSerializer(serializers.Serializer[Any]):
    clusters = texts(help_text="They are alike, and one of them was planned.")
    preview = PreviewSerializer(allow_null=True)
    remark = serializers.CharField(allow_blank=True, help_text="What happens there, where there is no preview.")


class ApplyResultSerializer(serializers.Serializer[Any]):
    source = serializers.CharField()  # type: ignore[assignment]
    kind = serializers.CharField()
    metadata = serializers.DictField(child=serializers.CharField())
    outcome = serializers.ChoiceField(OUTCOMES)
    changes = serializers.DictField(help_text="By field, `from` and `to`. Neither, where a value may be secret.")
    warnings = texts(help_text="What was not honoured, and what the record still needs.")
    held_back = serializers.CharField(
        allow_blank=True, help_text="The pin, rejection, pause or freeze that keeps it from taking effect, if any."
    )
    preview = PreviewSerializer(allow_null=True, help_text="Of an extension.")
    previews = ClustersPreviewSerializer(many=True, help_text="Of a set, for the clusters on which it would change.")


class AppliedSerializer(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField()
    results = ApplyResultSerializer(many=True)
    pruned = texts(help_text="What the Git folder that was named would remove, or ask to.")


class ExportQuery(serializers.Serializer[Any]):
    content = serializers.BooleanField(default=False, help_text="Add the uploads that you may have, as base64.")


class ExportedSerializer(serializers.Serializer[Any]):
    documents = mappings()


class Declarations(View[Cluster]):
    queryset = Cluster.objects.none()
    parser_classes = (DocumentsParser,)
    refusals = {"apply": (404,)}
    query_parameters = {"export": ("content",)}

    @property
    def only_reads(self) -> bool:
        return super().only_reads or (self.action == "apply" and self.body.get("dry_run") is True)

    @extend_schema(request=Documents, responses=AppliedSerializer)
    def apply(self, request: Request) -> Response:
        """Create or update all that the documents declare, or nothing. A read-only token may make a dry run."""
        values, folder = Documents.read(self.body), None
        if name := values.pop("git_folder", None):
            folder = found(GitFolder.objects.visible_to(self.user), name=name)
            values["kinds"] = folder.kinds
        try:
            results = apply_documents(self.user, **values)
        except ObjectDoesNotExist as error:  # a 404 would say that this route is missing
            raise ConflictError(f"{GONE} Nothing was applied. Try again.") from error
        pruned = would_prune(self.user, folder, results) if folder else []
        return Response(AppliedSerializer({"dry_run": values["dry_run"], "results": results, "pruned": pruned}).data)

    @extend_schema(parameters=[ExportQuery], responses=ExportedSerializer)
    def export(self, request: Request) -> Response:
        """All that you may see, as documents to apply. No credential is among it."""
        return Response({"documents": list(export_documents(self.user, **self.query(ExportQuery)))})
