"""Plans as REST shows them."""

from typing import Any

from rest_framework import serializers

from extensions.api.lists import mappings, texts
from extensions.models import Reason, UninstallPolicy
from extensions.rbac.risks import Severity


class RiskSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    severity = serializers.ChoiceField([severity.value for severity in Severity])
    title = serializers.CharField()
    explanation = serializers.CharField()
    evidence = texts()
    amounts_to_admin = serializers.BooleanField()


class ModesSerializer(serializers.Serializer[Any]):
    install_mode = serializers.CharField(help_text="The declared one. Empty for plain manifests, which have none.")
    modes = serializers.DictField(child=RiskSerializer(many=True))


class FindingSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    check = serializers.CharField()
    subject = serializers.CharField()
    message = serializers.CharField()
    blocks = serializers.BooleanField(help_text="Whether it stops the revision until it is waived.")
    details = texts()


class WaiverSerializer(serializers.Serializer[Any]):
    by = serializers.CharField()
    at = serializers.DateTimeField()
    note = serializers.CharField()


class PlannedFindingSerializer(FindingSerializer):
    waiver = WaiverSerializer(allow_null=True)


class ObjectKeySerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    kind = serializers.CharField()
    namespace = serializers.CharField()
    name = serializers.CharField()


class ChangedObjectSerializer(ObjectKeySerializer):
    changes = mappings(source="fields", help_text="Each has a `path`, and the values `from` and `to` as JSON text.")
    more_changes = serializers.IntegerField(source="more_fields", help_text="How many are left out.")
    immutable_fields = texts()


class PlanSerializer(serializers.Serializer[Any]):
    from_revision = serializers.IntegerField(allow_null=True, help_text="The one on the cluster.")
    added = ObjectKeySerializer(many=True)
    changed = ChangedObjectSerializer(many=True)
    recreated = ChangedObjectSerializer(many=True)
    pruned = ObjectKeySerializer(many=True)
    kept = ObjectKeySerializer(many=True, help_text="No longer in the bundle, but they hold data.")
    permissions_added = mappings()
    permissions_removed = mappings()
    findings = PlannedFindingSerializer(many=True)
    warnings = texts()
    waits_because = texts()


class PreviewedPlanSerializer(PlanSerializer):
    package = serializers.CharField()
    version = serializers.CharField()
    resolution = serializers.DictField()
    risks = RiskSerializer(many=True)
    grant = mappings(allow_null=True, help_text="Null while it would wait for approval.")
    notes = texts(help_text="What could not be checked yet.")


class ObstacleSerializer(serializers.Serializer[Any]):
    reason = serializers.ChoiceField(Reason.choices)
    message = serializers.CharField()


class PreviewSerializer(serializers.Serializer[Any]):
    creates = serializers.BooleanField()
    declaration_changes = serializers.DictField()
    blocked = ObstacleSerializer(allow_null=True)
    plan = PreviewedPlanSerializer(allow_null=True, help_text="Null where it is blocked.")

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        return super().to_representation(instance | {"plan": None if instance["blocked"] else instance})


class AdoptedObjectSerializer(ObjectKeySerializer):
    uid = serializers.CharField()
    manager = serializers.CharField()
    manager_name = serializers.CharField()
    still_owned = serializers.BooleanField()
    release = texts(help_text="The commands that make its manager let go.")
    changes = mappings()
    recreated = serializers.BooleanField()
    blocker = serializers.CharField()


class AdoptionSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField()
    objects = AdoptedObjectSerializer(many=True)
    release = texts()
    blockers = texts()
    digest = serializers.CharField()


class ResourceCountSerializer(serializers.Serializer[Any]):
    crd = serializers.CharField()
    count = serializers.IntegerField(allow_null=True, help_text="Null where the installer cannot count them.")


class RemovalSerializer(serializers.Serializer[Any]):
    policy = serializers.ChoiceField(UninstallPolicy.choices)
    deleted = ObjectKeySerializer(many=True)
    kept = ObjectKeySerializer(many=True)
    custom_resources = ResourceCountSerializer(many=True)
    needed_by = texts(help_text="The packages that depend on it.")
