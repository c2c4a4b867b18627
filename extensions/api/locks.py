"""An extension's lock: whether it holds, and what its grant allows."""

from typing import Any

from rest_framework import serializers

from extensions.api.lists import texts
from extensions.planning.locks import LockState


class LockStatusSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(
        [state.value for state in LockState],
        help_text="Only `Locked` says that the cluster was seen to enforce it, and that nothing leads past it.",
    )
    message = serializers.CharField()
    since = serializers.DateTimeField(allow_null=True)


class LockSummarySerializer(serializers.Serializer[Any]):
    digest = serializers.CharField(help_text="Of the content that the policy approves.")
    changes = texts(allow_null=True, help_text="Since the grant before it. Null where there is none.")
    granted = texts(help_text="The objects that the administrator applies.")
    rights = texts(help_text="What the operator gets.")
    writes = texts(help_text="The objects that the installer may write, as approved.")
    free = texts(help_text="The fields that it may set to anything.")
    reads = texts(help_text="What it may read besides those objects.")
    gaps = texts(help_text="Ways past the lock.")
    refusals = texts(help_text="Why there can be no lock.")
    remarks = texts()


class LockSerializer(LockStatusSerializer):
    grant = LockSummarySerializer(allow_null=True, help_text="Null where no grant with a lock is on offer.")
    command = serializers.CharField(help_text="Applies the grant, the lock first. Empty where there is no grant.")
    force = serializers.BooleanField(help_text="False where the grant's roles may be someone else's.")
    rebound = serializers.ListField(
        child=serializers.DictField(child=serializers.CharField(allow_blank=True)),
        help_text="The `group`, `kind`, `namespace` and `name` of each binding to delete first, as its role changes.",
    )
