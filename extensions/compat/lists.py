"""Two helpers that were released without a need for Django's settings, which `extensions.api.inputs` has."""

from typing import Any

from rest_framework import serializers


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


def mappings(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), **options)
