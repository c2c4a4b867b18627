"""Fields that hold a list of plain values."""

from typing import Any

from rest_framework import serializers


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


def mappings(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), **options)
