"""A chart's files, read and checked before Helm sees them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from extensions.bundles.files import Collector, Files, read_archive
from extensions.bundles.helm import HELM
from extensions.bundles.helm.ignoring import without_ignored
from extensions.bundles.model import LoadedBundle
from extensions.errors import InputError
from extensions.manifests.objects import is_subdomain
from extensions.manifests.shapes import Required, conform
from extensions.manifests.yaml import read_documents

METADATA = "Chart.yaml"
DEFAULTS = "values.yaml"
SCHEMA = "values.schema.json"
MAX_NESTING = 8
LONGEST_RELEASE_NAME = 53

_READMES = ("readme.md", "readme.txt")
CHART_NAME = re.compile(r"[A-Za-z0-9][-\w.]{0,252}", re.ASCII)
_SUBCHARTS = r"(?:charts/[^/]+/)*"
_PACKAGED = re.compile(rf"{_SUBCHARTS}charts/[^/]+\.tgz")
_SCHEMA = re.compile(_SUBCHARTS + re.escape(SCHEMA))
_SHAPE = {"name": Required(str), "version": Required(str), "description": str, "appVersion": str, "type": str}
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# Helm has these built in, and would fetch any other.
_DRAFT = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?")
# Should Helm not find such an `$id` where we do, its request goes to the stand-in. One for loopback would not.
_PROXIED = re.compile(r"https?://([-a-z0-9]+\.)+[a-z]+(/[-\w./]*)?", re.ASCII)


@dataclass(frozen=True)
class Chart(LoadedBundle):
    files: Files = field(default_factory=dict, repr=False)  # as Helm gets them, with packaged subcharts unpacked
    app_version: str = ""
    readme: str = field(default="", repr=False)

    @property
    def default_values(self) -> str:
        return self.text(DEFAULTS)

    def text(self, path: str) -> str:
        return self.files.get(path, b"").decode("utf-8-sig", "replace")

    def templates(self, folder: str = "") -> str:
        """The text of all templates of the chart in this folder, and of its subcharts."""
        return "\n".join(map(self.text, (p for p in self.files if p.startswith(folder) and "templates/" in p)))


def is_chart(files: Files) -> bool:
    """`helm template > Chart.yaml` makes no chart, and neither does Flux's manifest of one."""
    return METADATA in files and not re.search(rb"^kind:", files[METADATA], re.MULTILINE)


def check_release_name(name: str) -> None:
    if len(name) > LONGEST_RELEASE_NAME or not is_subdomain(name):
        raise InputError(
            f"{name[:100]!r} is no name for a release: use at most {LONGEST_RELEASE_NAME} lowercase letters, digits, "
            "'-' and '.'. Give another as the release name."
        )


def read_metadata(files: Files, folder: str = "") -> dict[str, Any]:
    """Unquoted scalars stay text, as Helm reads them: a version such as 1.10 is no number."""
    path = folder + METADATA
    documents = read_documents(files[path], path, verbatim=True)
    plain = json.loads(json.dumps(documents[0])) if documents else {}  # without the mark of being unquoted
    metadata: dict[str, Any] = conform(plain, _SHAPE, path)
    return metadata


def load_chart(files: Files) -> Chart:
    metadata = read_metadata(files)
    if not CHART_NAME.fullmatch(name := metadata["name"]):
        raise InputError(f"{METADATA}: a chart's name is letters, digits, '-', '_' and '.'.")
    if metadata.get("type") == "library":
        raise InputError(f"{METADATA}: {name} is a library chart, which only other charts can use.")
    collector = Collector(name)
    _unpack(files, "", collector, MAX_NESTING)
    schemas = {path: content for path, content in collector.files.items() if _SCHEMA.fullmatch(path)}
    if problems := [problem for path, content in schemas.items() for problem in _problems_in_schema(path, content)]:
        raise InputError(*dict.fromkeys(problems))
    is_deprecated = str(metadata.get("deprecated")).lower() == "true"
    return Chart(
        format=HELM,
        package=name,
        version=metadata["version"],
        display_name=name,
        description=metadata.get("description", ""),
        install_modes=(),
        warnings=(f"The chart {name} is deprecated.",) if is_deprecated else (),
        shipped=(),
        files=without_ignored(collector.files),
        app_version=metadata.get("appVersion", ""),
        readme=next((files[path] for path in files if path.lower() in _READMES), b"").decode("utf-8-sig", "replace"),
    )


def _unpack(files: Files, folder: str, collector: Collector, depth: int) -> None:
    """So that the limits, and the check of schemas, hold for subcharts too."""
    if not depth:
        raise InputError(f"{folder[:200]}: subcharts are nested more than {MAX_NESTING} deep.")
    for path, content in files.items():
        if _PACKAGED.fullmatch(path):
            inside = f"{folder}{path.removesuffix('.tgz')}/"
            _unpack(read_archive(content, folder + path), inside, collector, depth - 1)
        elif admitted := collector.admit(folder + path, len(content)):
            collector.add(admitted, content)


def _problems_in_schema(path: str, content: bytes) -> Iterator[str]:
    """Helm would fetch a reference from the network, or read it from this machine's disk."""
    try:
        parts = list(_mappings(json.loads(content.decode("utf-8-sig").strip() or "{}")))
    except (ValueError, RecursionError) as error:
        yield f"{path}: not a valid JSON Schema: {error}."
        return
    embedded = {part["$id"] for part in parts if _PROXIED.fullmatch(str(part.get("$id")))}
    for part in parts:
        draft = part.get("$schema") if part is parts[0] or part.keys() & {"$id", "id"} else None
        if isinstance(draft, str) and not _DRAFT.fullmatch(draft):
            yield f"{path}: $schema is {draft[:200]!r}, which is no draft of JSON Schema that Helm knows."
        for keyword in _REFERENCES:
            target = part[keyword].partition("#")[0] if isinstance(part.get(keyword), str) else ""
            if target and target not in embedded and not _DRAFT.fullmatch(target):
                yield f"{path}: {keyword} {target[:200]!r} leads out of the file. Copy that schema into its $defs."


def _mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _mappings(inner)
