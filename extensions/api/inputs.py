"""What the serializers of requests and answers share."""

from collections.abc import Iterable, Mapping
from typing import Any

import django_filters as filters
from django.contrib.auth.models import Group
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from extensions.actions.access import require_own_teams


def refuse_unknown(given: Iterable[str], known: Iterable[str], what: str) -> None:
    """A misspelt name that was ignored would do something other than what the person meant."""
    known = sorted(known)
    hint = f"Known here: {', '.join(known)}." if known else "None is known here."
    if unknown := [name for name in given if name not in known]:
        raise ValidationError(dict.fromkeys(unknown, f"Unknown {what}. {hint}"))


class Input(serializers.Serializer[Any]):
    """Checks types alone. The rules are those of the action that the values go to."""

    @classmethod
    def read(cls, data: Mapping[str, Any], **context: Any) -> dict[str, Any]:
        serializer = cls(data=data, context=context)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            refuse_unknown(data, self.fields, "field")
        return super().to_internal_value(data)


class ByName(serializers.SlugRelatedField[Any]):
    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="name", **options)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.CharField().run_validation(data))


@extend_schema_field(str)
class TeamField(ByName):
    queryset = Group.objects.all()
    default_error_messages = {"does_not_exist": "No team is named {value}."}


class OwnTeamField(TeamField):
    """For a record that a member may create, whose errors must not tell which teams exist."""

    def to_internal_value(self, data: Any) -> Any:
        require_own_teams(self.context["user"], [serializers.CharField().run_validation(data)])
        return super().to_internal_value(data)


class SearchFilter(filters.FilterSet):  # type: ignore[misc]
    """For rows that have a name, and a queryset with `matching`."""

    search = filters.CharFilter(method="matching", help_text="Every word must match.")
    name = filters.CharFilter()

    def matching(self, rows: Any, name: str, words: str) -> Any:
        return rows.matching(words)
