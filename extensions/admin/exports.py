"""Downloads of an admin list, as it is filtered."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, ClassVar

from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, re_path

from extensions.admin.base import ViewOnlyAdmin, refuse_nul
from extensions.events.exports import csv_response, json_response

FORMAT = r"\.(?P<suffix>csv|json)$"


def download(name: str, suffix: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> HttpResponseBase:
    if suffix == "csv":
        return csv_response(f"{name}.csv", header, rows)
    return json_response(f"{name}.json", (dict(zip(header, row, strict=True)) for row in rows))


class ExportingAdmin(ViewOnlyAdmin):
    change_list_template = "admin/reviews/list.html"
    exported: ClassVar[dict[str, str]]  # each column's heading, and the dotted path to its value

    def get_urls(self) -> list[URLPattern]:
        return [self.route(f"^export{FORMAT}", self.export_view, "export"), *super().get_urls()]

    def route(self, pattern: str, view: Callable[..., HttpResponseBase], name: str) -> URLPattern:
        return re_path(pattern, self.admin_site.admin_view(view), name=f"extensions_{self.opts.model_name}_{name}")

    def export_view(self, request: HttpRequest, suffix: str) -> HttpResponseBase:
        refuse_nul(request)
        try:
            records = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            raise BadRequest("This list has no such filter.") from None
        rows = ([_value(record, path) for path in self.exported.values()] for record in records.iterator(200))
        return download(str(self.opts.verbose_name_plural).replace(" ", "-"), suffix, list(self.exported), rows)


def _value(record: Any, path: str) -> Any:
    """None where the path leads through an empty relation."""
    relation, _, _ = path.rpartition(".")
    return None if relation and attrgetter(relation)(record) is None else attrgetter(path)(record)
