"""How one route and method becomes an operation."""

import inspect
from http import HTTPStatus
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS

from extensions.api.inputs import Input
from extensions.api.openapi.shapes import SHAPES
from extensions.api.openapi.words import NOUNS, SUMMARIES, TAGGED_WORDS

VERBS = {"retrieve": "read", "update": "put", "partial_update": "patch", "destroy": "delete"}


class Operation(AutoSchema):
    view: Any

    def get_operation_id(self) -> str:
        """From the route and the action, so that it outlives the renaming of a view: `extensions_revisions_approve`."""
        words, suffix = self._words(), []
        if words[0] == "clusters" and words[1:]:
            words, suffix = words[1:], ["in_cluster"] if self.path.endswith("/extensions/") else []
        words = [word.replace("-", "_") for word in words]
        if not words[-1].endswith(self.view.action):
            words.append(VERBS.get(self.view.action, self.view.action))
        return "_".join([*words, *suffix])

    def get_tags(self) -> list[str]:
        return [tag for tag, words in TAGGED_WORDS.items() if set(words) & set(self._words())][:1]

    def get_summary(self) -> str:
        if self.view.action not in SUMMARIES:
            return self._action_doc().partition(". ")[0].removesuffix(".")
        options = self.view.queryset.model._meta
        one = NOUNS.get(options.verbose_name)
        many = f"{one}s" if one else options.verbose_name_plural
        return SUMMARIES[self.view.action].format(one=one or options.verbose_name, many=many)

    def get_description(self) -> str:  # type: ignore[override]  # as drf-spectacular calls it
        parts = (self._action_doc(), type(self.view).__doc__)
        return "\n\n".join(inspect.cleandoc(part) for part in parts if part) or f"{self.get_summary()}."

    def _words(self) -> list[str]:
        return [word for word in self.path.removeprefix("/api/v1/").split("/") if word and "{" not in word]

    def _action_doc(self) -> str:
        return getattr(self.view, self.view.action).__doc__ or ""

    def _is_create_operation(self) -> bool:
        return bool(self.view.action == "create")

    def _resolve_path_parameters(self, variables: Any) -> list[dict[str, Any]]:
        """The generator would take each for a field of the view's model, and `cluster` for an id."""
        numbers = {name for name in variables if f"<int:{name}>" in self.path_regex}
        shapes = {name: {"type": "integer", "minimum": 0} for name in numbers}
        return [
            {
                "name": name,
                "in": OpenApiParameter.PATH,
                "required": True,
                "schema": shapes.get(name, {"type": "string"}),
            }
            for name in variables
        ]

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        answers = super()._get_response_bodies(direction)
        for status, answer in answers.items():
            answer["description"] = HTTPStatus(int(status)).phrase
        return answers | {str(status): {"$ref": f"#/components/responses/{status}"} for status in self._refusals()}

    def _refusals(self) -> list[int]:
        statuses = {400, 401, 406, 429, 500, 503, *self.view.refusals.get(self.view.action, ())}
        if "{" in self.path:
            statuses.add(404)
        if self.method not in SAFE_METHODS:
            statuses |= {403, 409}
        if self.method in ("POST", "PUT", "PATCH") and self.get_request_serializer():
            statuses |= {413, 415}
        return sorted(statuses)

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        if direction == "response":  # an answer leaves out no field
            schema["required"] = list(schema["properties"])
        elif isinstance(serializer, Input) or (inspect.isclass(serializer) and issubclass(serializer, Input)):
            schema.pop("description", None)
            schema["additionalProperties"] = False
        return schema

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        content = getattr(field, "child", field) if isinstance(field, serializers.ListField) else field
        if isinstance(content, serializers.JSONField | serializers.DictField) and (shape := _shape_of(field)):
            return shape | self._get_serializer_field_meta(field, direction)  # type: ignore[no-untyped-call]
        return super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]


def _shape_of(field: Any) -> dict[str, Any] | None:
    owner = type(field.parent).__name__.removesuffix("Serializer")
    return SHAPES.get(f"{owner}.{field.field_name}") or SHAPES.get(field.field_name)
