"""Serializer fields for lists of strings and of objects."""

from typing import Any

from rest_framework import serializers


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


def mappings(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), **options)
