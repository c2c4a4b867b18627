"""What all views share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn, TypeVar, cast

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import Http404
from django.utils.cache import add_never_cache_headers
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.parsers import BaseParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from extensions.actions.errors import StaleError
from extensions.api.formats import MergePatchParser, ObjectParser
from extensions.api.inputs import refuse_unknown
from extensions.models import Cluster, Extension, ExtensionSet

Row = TypeVar("Row", bound=Model)
Declared = TypeVar("Declared", bound=Extension | ExtensionSet)


def found(rows: QuerySet[Row], **lookup: Any) -> Row:
    if not (row := rows.filter(**lookup).first()):
        name = "/".join(map(str, lookup.values()))
        raise NotFound(f"There is no {rows.model._meta.verbose_name} {name} that you may see.")
    return row


class View(GenericViewSet[Row]):
    """Shows the rows of `queryset` that the person may see. Any other is a 404."""

    identified_by: tuple[str, ...] = ("name",)  # fields of the row, and parameters of its route
    query_parameters: dict[str, tuple[str, ...]] = {}  # by action, besides a list's filters and paging
    refusals: dict[str, tuple[int, ...]] = {}  # by action: statuses besides those of its method and route
    filterset_class: Any = None
    parser_classes: Sequence[type[BaseParser]] = (ObjectParser, MergePatchParser)
    metadata_class = None

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def body(self) -> Mapping[str, Any]:
        return cast(Mapping[str, Any], self.request.data)  # the parsers let nothing else through

    @property
    def only_reads(self) -> bool:
        """Whether a read-only token may make this request."""
        return self.request.method in SAFE_METHODS

    @cached_property
    def cluster(self) -> Cluster:
        return found(Cluster.objects.visible_to(self.user), name=self.kwargs["cluster"])

    def get_queryset(self) -> QuerySet[Row]:
        rows: QuerySet[Row] = cast(Any, super().get_queryset()).visible_to(self.user)
        return rows.filter(cluster=self.cluster) if "cluster" in self.kwargs else rows

    def get_object(self) -> Row:
        return found(self.get_queryset(), **{field: self.kwargs[field] for field in self.identified_by})

    def query(self, kind: type[Serializer[Any]]) -> dict[str, Any]:
        serializer = kind(data=self.request.query_params)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def show(self, row: Row, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path:
            raise NotFound("No name holds a NUL.")
        if not self.action:
            return  # the route lacks this method, which is the first thing to say
        known = ["format", *self.query_parameters.get(self.action, ())]
        if self.action == "list":
            known += ["cursor", "limit", *(self.filterset_class.base_filters if self.filterset_class else ())]
        refuse_unknown(request.query_params, known, "query parameter")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        try:
            return super().perform_content_negotiation(request, force)
        except Http404:  # which would read as if the record were missing
            formats = ", ".join(renderer.format for renderer in self.get_renderers())
            raise ValidationError({"format": f"Choose from: {formats}."}) from None

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kwargs)


class Versioned(View[Declared]):
    """For rows with a generation, which is their ETag."""

    def show(self, row: Declared, status: int = 200) -> Response:
        response = super().show(row, status)
        response["ETag"] = f'"{row.generation}"'
        return response

    def expected_generation(self, current: Declared | None) -> int | None:
        """The generation that If-Match names. The action compares it again, under its lock."""
        if (header := self.request.headers.get("If-Match")) is None:
            return None
        if not current:
            raise StaleError(f"If-Match was sent, but there is no such {self.get_queryset().model._meta.verbose_name}.")
        # A proxy that compresses an answer marks its ETag as weak.
        tags = {tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")}
        if tags.isdisjoint({"*", str(current.generation)}):
            raise StaleError(f"{current} has changed since you read it: its generation is now {current.generation}.")
        return current.generation


class Export(View[Row]):
    pagination_class = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # the route names the format


@extend_schema(exclude=True)
class UnknownRoute(APIView):
    """Also takes a route without its last slash, since a redirect would turn a write into a GET."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> NoReturn:
        hint = "" if request.path.endswith("/") else " Every route ends with a slash."
        raise NotFound(f"There is no route {request.path}.{hint}")
