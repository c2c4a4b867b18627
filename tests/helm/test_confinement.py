"""A chart is untrusted input."""

import pytest

from extensions.bundles.files import read_path
from extensions.bundles.helm import templating
from extensions.bundles.render import load_bundle
from extensions.errors import InputError
from extensions.programs import Tool
from extensions.programs.confinement import MIB, LimitError, Limits, run_confined
from tests.helm.support import config_map, named, rendered
from tests.support.bundles import as_tar, write_folder
from tests.support.charts import chart_files

FOREVER = "{{ range until 100000 }}{{ range until 100000 }}%s{{ end }}{{ end }}"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (FOREVER % "", "took more than 2 seconds of processor time"),
        (FOREVER % ("x" * 1000), "needed more than 400 MiB of memory"),
        ('{{ $a := "xxxxxxxx" }}{{ range until 60 }}{{ $a = cat $a $a }}{{ end }}', "needed more than 400 MiB"),
        (config_map(long='{{ repeat 2000000 "x" }}'), "wrote more than 1 MiB"),
        ('{{ define "again" }}{{ include "again" . }}{{ end }}{{ include "again" . }}', "nested reference"),
        ('{{ range until 300 }}{{ $_ := lookup "v1" "Secret" "a" (toString .) }}{{ end }}', "more than 200 lookups"),
    ],
    ids=["loops", "prints", "grows", "is long", "recurses", "looks up"],
)
def test_a_template_without_an_end_is_stopped(monkeypatch, template, cause):
    monkeypatch.setattr(templating, "LIMITS", Limits(cpu_seconds=2, memory=400 * MIB, output=MIB))
    with pytest.raises(InputError, match=cause):
        rendered(template)


def test_a_program_that_only_waits_is_stopped_too(monkeypatch, tmp_path):
    monkeypatch.setenv("THE_PROGRAM", "sleep")
    with pytest.raises(LimitError, match=r"did not finish within 0\.2 seconds"):
        run_confined(Tool("sleep", "", "THE_PROGRAM"), ["60"], folder=tmp_path, limits=Limits(seconds=0.2))


def test_a_program_gets_nothing_of_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("THE_PROGRAM", "env")
    printed = run_confined(Tool("env", "", "THE_PROGRAM"), [], folder=tmp_path).stdout.decode()
    names = {line.partition("=")[0] for line in printed.splitlines()} - {"PWD", "SHLVL", "_"}  # the shell's own
    assert names == {"HOME", "TMPDIR", "PATH", "GOGC", "GOMEMLIMIT", "GOMAXPROCS"}


def test_a_template_reads_no_file_outside_the_chart_and_resolves_no_name(tmp_path):
    (outside := tmp_path / "outside").write_text("private")
    paths = {"a": outside, "b": f"../../../../../../..{outside}"}
    reads = {key: f'"{{{{ .Files.Get "{path}" }}}}"' for key, path in paths.items()}
    found = rendered(config_map(**reads, c='"{{ getHostByName "localhost" }}"'))
    assert named(found, "settings")["data"] == {"a": "", "b": "", "c": ""}


def test_a_link_out_of_the_chart_is_refused(tmp_path):
    (tmp_path / "outside").write_text("private")
    write_folder(chart_files(), tmp_path / "chart")
    (tmp_path / "chart/stolen").symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="stolen' is a link that leaves"):
        read_path(tmp_path / "chart")


@pytest.mark.parametrize("packaged", [False, True], ids=["own", "of a packaged subchart"])
@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "https://schemas.example/a.json"},
        {"properties": {"a": {"items": [{"$ref": "file:///etc/passwd"}]}}},
        {"$defs": {"a": {"$dynamicRef": "../other.json#a"}}},
        {"$id": "file:///etc/", "$ref": "passwd"},
        {"$schema": "https://schemas.example/meta.json"},
    ],
)
def test_a_schema_that_leads_out_of_its_file_is_refused_before_helm_runs(schema, packaged):
    files = chart_files(files={"values.schema.json": schema})
    if packaged:
        files = chart_files(files={"charts/part.tgz": as_tar({f"part/{path}": data for path, data in files.items()})})
    with pytest.raises(InputError, match=r"values\.schema\.json: \$\w+ .*(leads out of the file|no draft)"):
        load_bundle(files)


def test_a_schema_may_refer_to_its_own_parts():
    parts = {"text": {"type": "string"}, "short": {"$id": "https://schemas.example/short", "maxLength": 5}}
    greeting = {"allOf": [{"$ref": "#/$defs/text"}, {"$ref": "https://schemas.example/short"}]}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": parts}
    chart = {"files": {"values.schema.json": schema | {"properties": {"greeting": greeting}}}}
    assert rendered(chart=chart).objects
    with pytest.raises(InputError, match="maxLength"):
        rendered(chart=chart, values={"greeting": "good morning"})
