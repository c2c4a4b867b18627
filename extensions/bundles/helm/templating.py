"""Running `helm template` on a chart that nobody vouches for."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from extensions.bundles.documents import objects_in, up_to_date
from extensions.bundles.helm.chart import Chart
from extensions.bundles.helm.standin import Answer, StandIn
from extensions.bundles.model import Api, RenderOptions, Shipped, defined_apis
from extensions.errors import InputError
from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.objects import MAX_LABEL_LENGTH, Manifest
from extensions.manifests.schemas.builtin import served_apis
from extensions.manifests.values import copied, digest
from extensions.manifests.yaml import read_documents, write_documents
from extensions.manifests.yaml.builder import Budget
from extensions.programs import HELM
from extensions.programs.confinement import MIB, LimitError, Limits, run_confined, scratch_folder
from extensions.rbac.lookups import Lookup

DEFAULT_KUBE_VERSION = "v1.34.0"  # that of the built-in table of kinds
LIMITS = Limits()
MEMORY_BESIDE = 384 * MIB  # of a run that goes beside another

Output = dict[str, bytes]  # by template

_LIKELY_CAUSE = "Does a template loop, or print without end?"
_CRDS = re.compile(r"(?:charts/[^/]+/)*crds/.+\.(?:ya?ml|json)")
_SOURCE_LINE = re.compile(rb"\A---\n# Source: .*\n")
# To begin with `\b` would make the search of megabytes many times slower.
_LITERAL_LOOKUP = re.compile(r'lookup(?<!\wlookup)\s+"(?:([^"/]+)/)?([^"/]+)"\s+"(\w+)"')
_ADVICE = re.compile(r"\s*Use --debug flag to render out invalid YAML\s*")


class Templater:
    """One chart, unpacked for as many runs as a render takes. Two may be under way at once."""

    def __init__(self, chart: Chart, options: RenderOptions, folder: Path) -> None:
        self._chart, self._options, self._folder = chart, options, folder
        self._parsed: dict[bytes, list[Shipped]] = {}
        self._parsing = threading.Lock()
        self._runs = count(1)
        self._looked_up = set(_LITERAL_LOOKUP.findall(chart.templates()))
        self.crds = self._crds_in(chart.files)  # those of `crds/`

    def run(
        self, values: Mapping[str, Any], answer: Answer, *, is_upgrade: bool, checked: bool = True, beside: bool = False
    ) -> Output:
        """Its errors may quote any value."""
        flags = [*(["--is-upgrade"] if is_upgrade else []), *([] if checked else ["--skip-schema-validation"])]
        limits = replace(LIMITS, memory=min(LIMITS.memory, MEMORY_BESIDE)) if beside else LIMITS
        output = self._template(values, answer, flags, assumed := self.crds, limits)
        installed = self._crds_in({path.partition("/")[2]: content for path, content in output.items()})
        if defined_apis(installed) == defined_apis(assumed):
            return output
        self.crds = installed  # some were those of a subchart that is switched off
        return self._template(values, answer, flags, installed, limits)

    def objects(self, output: Output) -> list[Shipped]:
        """They share nothing with those of another call."""
        budget = Budget()
        parsed = (item for path, content in output.items() for item in self._parse(path, content, budget))
        return [Shipped(item.source, copied(item.manifest)) for item in parsed]

    def _template(
        self, values: Mapping[str, Any], answer: Answer, flags: list[str], crds: list[Shipped], limits: Limits
    ) -> Output:
        options, target = self._options, self._folder / f"output-{next(self._runs)}"
        with self._stand_in(answer, crds).serving() as (origin, path):
            arguments = [
                *("template", options.release_name or options.name, "./chart", f"--namespace={options.namespace}"),
                *("--include-crds", "--skip-tests", "--values=-", *flags),
                *(f"--set={assignment}" for assignment in options.set_values),
                *(f"--set-string={assignment}" for assignment in options.set_strings),
                # Only against a server does `lookup` work. Given a folder, Helm asks it nothing about the objects.
                *("--dry-run=server", f"--kube-apiserver={origin}{path}", "--disable-openapi-validation"),
                *("--qps=1000", "--burst-limit=1000", f"--output-dir={target}"),
            ]
            proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), origin)  # it forwards nothing
            stdin = write_documents([dict(values)]).encode()
            try:
                done = run_confined(
                    HELM, arguments, folder=self._folder, stdin=stdin, environment=proxies, limits=limits
                )
            except LimitError as error:
                raise LimitError(f"{self._chart.package}: {error} {_LIKELY_CAUSE}") from None
        if done.returncode:
            raise InputError(_complaint(done.stderr.replace(path, "").replace(str(self._folder), "")))
        files = sorted(file for file in target.rglob("*") if file.is_file())
        if sum(file.stat().st_size for file in files) > LIMITS.output:
            raise LimitError(f"{self._chart.package}: its templates print more than {LIMITS.output // MIB} MiB.")
        return {file.relative_to(target).as_posix(): _SOURCE_LINE.sub(b"", file.read_bytes()) for file in files}

    def _stand_in(self, answer: Answer, crds: list[Shipped]) -> StandIn:
        """As under Helm, the kinds of `crds/` are served by the time that the templates are rendered."""
        options = self._options
        kinds = options.kinds.with_crds(item.manifest for item in crds)
        served = {*(served_apis() if options.served is None else options.served), *defined_apis(crds)}
        unlisted = self._looked_up - served

        def answer_if_served(lookup: Lookup) -> Manifest | None:
            """A cluster has no object of a kind that it lacks. With no cluster, the lookup is still listed."""
            group, _, version = lookup.api_version.rpartition("/")
            return None if options.cluster.exists and (group, version, lookup.kind) in unlisted else answer(lookup)

        version = options.kube_version or DEFAULT_KUBE_VERSION
        return StandIn(version, _resources(served, kinds), _resources(unlisted, kinds), answer_if_served)

    def _crds_in(self, files: Mapping[str, bytes]) -> list[Shipped]:
        crds, budget = [], Budget()
        for path in filter(_CRDS.fullmatch, files):
            with suppress(InputError):  # Helm may be told to ignore the file; if not, `objects` reports it
                crds += [up_to_date(item, []) for item in self._parse(path, files[path], budget)]
        return crds

    def _parse(self, path: str, content: bytes, budget: Budget) -> list[Shipped]:
        """Remembered, since CRDs take megabytes and most files are the same in each run."""
        with self._parsing:
            if (known := content.rstrip(b"\n")) not in self._parsed:
                documents = filter(None, read_documents(content, path, budget))
                self._parsed[known] = [item for each in documents for item in objects_in(_named(each, path), path)]
        return [Shipped(path, item.manifest) for item in self._parsed[known]]


@contextmanager
def templater(chart: Chart, options: RenderOptions) -> Iterator[Templater]:
    with scratch_folder(chart.files, under="chart") as folder:
        yield Templater(chart, options, folder)


def _resources(apis: set[Api], kinds: Kinds) -> dict[Api, Resource]:
    return {api: kinds.resource({"apiVersion": "/".join(api[:2]), "kind": api[2]}) for api in apis}


def _named(document: Any, path: str) -> Any:
    """A grant goes by names, so a hook with a `generateName` gets a lasting one."""
    match document:
        case {"metadata": {"generateName": str(prefix)} as metadata} if not metadata.get("name"):
            del metadata["generateName"]
            metadata["name"] = prefix[: MAX_LABEL_LENGTH - 5] + digest([path, prefix])[-5:]
    return document


def _complaint(stderr: str) -> str:
    """Helm's error without its warnings, which print whole tables of values."""
    error = re.split(r"^Error: ", stderr, maxsplit=1, flags=re.MULTILINE)[1:] or ["helm failed, and did not say why."]
    return _ADVICE.sub("", error[0]).strip()
