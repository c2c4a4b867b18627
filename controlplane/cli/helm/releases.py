"""Reads a release with the real `helm`, in the user's own environment, so that every kind of login works."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from extensions.bundles.files import Files
from extensions.errors import InputError
from extensions.manifests.objects import Manifest
from extensions.manifests.yaml import read_documents, write_documents
from extensions.programs import HELM

Values = dict[str, Any]

SECONDS = 180  # a login may wait for a person in a browser

# No command of Helm's prints the stored chart, and these templates have no toJson. What %q writes is valid YAML.
RECORD = """
{{- define "any" }}{{ $type := printf "%.2s" (printf "%T" .) }}
  {{- if eq $type "ma" }}{ {{ range $key, $it := . }}? {{ printf "%q" $key }} : {{ template "any" $it }}, {{ end }}}
  {{- else if eq $type "[]" }}[{{ range . }}{{ template "any" . }}, {{ end }}]
  {{- else if eq $type "st" }}{{ printf "%q" . }}
  {{- else if eq $type "<n" }}null
  {{- else }}{{ . }}{{ end }}
{{- end }}
{{- define "files" }}{ {{ range . }}? {{ printf "%q" .Name }} : "{{ printf "%x" .Data }}", {{ end }}}{{ end }}
{{- with .Release }}
name: {{ printf "%q" .Name }}
namespace: {{ printf "%q" .Namespace }}
revision: {{ .Version }}
status: {{ printf "%q" .Info.Status }}
values: {{ template "any" .Config }}
manifest: {{ printf "%q" .Manifest }}
hooks: [{{ range .Hooks }}{{ printf "%q" .Manifest }}, {{ end }}]
{{- with .Chart }}
defaults: {{ template "any" .Values }}
schema: "{{ printf "%x" .Schema }}"
templates: {{ template "files" .Templates }}
files: {{ template "files" .Files }}
{{- with .Metadata }}
dependencies: [{{ range .Dependencies }}{{ printf "%q" .Name }}, {{ end }}]
chart:
  apiVersion: {{ printf "%q" .APIVersion }}
  name: {{ printf "%q" .Name }}
  version: {{ printf "%q" .Version }}
  appVersion: {{ printf "%q" .AppVersion }}
  kubeVersion: {{ printf "%q" .KubeVersion }}
  type: {{ printf "%q" .Type }}
  description: {{ printf "%q" .Description }}
  home: {{ printf "%q" .Home }}
  icon: {{ printf "%q" .Icon }}
  deprecated: {{ .Deprecated }}
  keywords: {{ template "any" .Keywords }}
  sources: {{ template "any" .Sources }}
  annotations: {{ template "any" .Annotations }}
  maintainers: [{{ range .Maintainers }}{{ printf "{name: %q, email: %q, url: %q}" .Name .Email .URL }}, {{ end }}]
{{- end }}{{ end }}{{ end }}
"""


@dataclass(frozen=True)
class Release:
    name: str
    namespace: str
    revision: int
    status: str
    values: Values  # those that the user supplied
    objects: list[Manifest]
    hooks: list[Manifest]
    chart: Values  # its Chart.yaml
    defaults: Values
    files: Files  # without Chart.yaml and values.yaml, which Helm stores parsed
    subcharts: list[str]  # Helm stores none of their files

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def rebuilt_chart(self, defaults: Values) -> Files:
        parsed = {"Chart.yaml": self.chart, "values.yaml": defaults}
        return self.files | {path: write_documents([content]).encode() for path, content in parsed.items()}


@dataclass(frozen=True)
class Helm:
    kubeconfig: str | None = None
    context: str | None = None

    def release(self, name: str, namespace: str | None) -> Release:
        output = self.run("get", "all", f"--template={RECORD}", "--", name, namespace=namespace)
        [record] = read_documents(output, f"The record of the release {name}")
        files = record["files"] | record["templates"]
        files |= {"values.schema.json": record["schema"]} if record["schema"] else {}
        return Release(
            **{field: record[field] for field in ("name", "namespace", "revision", "status", "values", "defaults")},
            objects=objects_in([record["manifest"]], f"The manifest of the release {name}"),
            hooks=objects_in(record["hooks"], f"A hook of the release {name}"),
            chart={field: value for field, value in record["chart"].items() if value},
            files={path: bytes.fromhex(content) for path, content in files.items()},
            subcharts=sorted({*record["dependencies"], *_rendered_subcharts(record)}),
        )

    def run(self, *arguments: str, namespace: str | None, stdin: bytes | None = None) -> bytes:
        flags = {"kubeconfig": self.kubeconfig, "kube-context": self.context, "namespace": namespace}
        command = [str(HELM.path()), *(f"--{flag}={value}" for flag, value in flags.items() if value), *arguments]
        try:
            # Where Helm only reads, what it and a login plugin have to say goes straight to the person.
            errors = None if stdin is None else subprocess.PIPE
            done = subprocess.run(
                command, input=stdin, stdout=subprocess.PIPE, stderr=errors, timeout=SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"Helm did not finish within {SECONDS} seconds.") from None
        if done.returncode:
            said = (done.stderr or b"").decode(errors="replace").partition("Error: ")[2].strip()
            raise InputError(said or "Helm could not read the release. `helm list --all-namespaces` lists them.")
        return done.stdout


def objects_in(manifests: Iterable[bytes | str], source: str) -> list[Manifest]:
    documents = [item for text in manifests for item in read_documents(text, source) if isinstance(item, dict)]
    items = [item for each in documents for item in ((each["items"] or ()) if "items" in each else [each])]
    return [item for item in items if "kind" in item and "name" in (item.get("metadata") or {})]


def _rendered_subcharts(record: Values) -> Iterable[str]:
    """A chart in charts/ need not be declared."""
    prefix = f"# Source: {record['chart']['name']}/charts/"
    lines = record["manifest"].splitlines()
    return (line.removeprefix(prefix).partition("/")[0] for line in lines if line.startswith(prefix))
