import json

import pytest
import yaml

from extensions.catalogs.versions import Version, parse_chart_range
from extensions.errors import InputError
from extensions.programs.confinement import scratch_folder
from tests.sources.support import chart_from, versions
from tests.support.chart_repositories import helm
from tests.support.charts import chart_files

VERSIONS = [
    *("0.0.0", "0.0.3", "0.0.4", "0.1.0", "0.2.3", "0.3.0", "1", "1.0.0-rc.1"),
    *("1.0.0", "1.2", "v1.2.0", "1.2.3-alpha", "1.2.3-beta.2", "1.2.3-beta.11", "1.2.3", "1.2.3+build.5"),
    *("1.2.4-0", "1.2.9", "1.3.0-rc.1", "1.3.0", "1.4.7", "1.10.0", "2.0.0-0", "2.0.0"),
    *("2.1.0", "3.0.0", "2024.01.05"),
]
SIGNS = ["", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^", ">= "]
OPERANDS = [
    *("0", "0.0", "0.0.0", "0.0.3", "0.2", "0.2.3", "1", "1.x"),
    *("1.2", "1.2.x", "v1.2.3", "1.2.3-beta.2", "1.2.3+other", "1.2.0-0", "1.X.X", "2024.01"),
]
RANGES = [
    *(sign + operand for sign in SIGNS for operand in OPERANDS),
    *("*", "x", ">=*", "~*", "1.2 - 1.4", "1.2.3 - 2", "v1.0.0-rc.1 - v1.2.3", "0.1 - 0.2 || 1.3 - 2.0.0"),
    *(">=1.2, <2", ">=1.2 <2", ">= 1.2.3-0, < 2", ">1.0.0 <2.0.0-0", "1.x || >=3", "^1.2 !=1.3.0", ">=0.0.0-0"),
    *("1.2 - 1.4, !=1.3.0", "~1.2.x-0", "^1.x-0", " 1.2.x "),
]
COMPARE = """
apiVersion: v1
kind: ConfigMap
matches:
{{- range $range := .Values.ranges }}
- [{{ range $.Values.versions }}{{ if semverCompare $range . }}{{ quote . }},{{ end }}{{ end }}]
{{- end }}
"""


def test_a_range_holds_the_versions_that_it_holds_for_helm(servers):
    files = chart_files(COMPARE, files={"values.yaml": json.dumps({"ranges": RANGES, "versions": VERSIONS})})
    with scratch_folder(files) as folder:
        expected = dict(zip(RANGES, yaml.safe_load(helm("template", folder))["matches"], strict=True))
    ours = {text: [each for each in VERSIONS if Version.of_chart(each) in parse_chart_range(text)] for text in RANGES}
    assert {text: set(ours[text]) ^ set(expected[text]) for text in RANGES if ours[text] != expected[text]} == {}


def test_the_version_that_is_taken_is_the_one_that_helm_takes(charts):
    charts.publish(*versions("1.2", "1.2.5", "v1.9.0", "1.10.0+b1", "1.10.0+b2", "1.11.0", "2.0.0-rc.1"))
    for wanted in ("", "1.2", "1.2.x", "1.9.0", "1.10.0+b1", "1.2 - 1.9", ">=1.0.0-0"):
        shown = yaml.safe_load(helm("show", "chart", "widgets", "--repo", charts.url, "--version", wanted))
        assert chart_from(charts.url, wanted).version == shown["version"]


@pytest.mark.parametrize("text", ["latest", "1.2.3.4", ">=", "1.0 -", "1.x | 2.x", "==1.0.0"])
def test_what_is_no_range_is_refused(text):
    with pytest.raises(InputError, match="is not a version range"):
        parse_chart_range(text)
