import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from controlplane.cli import main
from extensions.manifests.yaml import read_documents
from tests.support.bundles import bundle_files, csv, rule, write_folder


@pytest.fixture
def folder(tmp_path):
    return lambda name, *rules, **spec: write_folder(bundle_files(csv(rules=list(rules), **spec)), tmp_path / name)


def run(*arguments):
    return CliRunner().invoke(main, ["review", *map(str, arguments)], catch_exceptions=False)


def test_it_says_what_amounts_to_admin_and_which_mode_removes_that(folder):
    result = run(folder("a", rule("secrets")))
    assert result.exit_code == 0
    assert "The operator amounts to admin" in result.stdout
    assert "The installer amounts to admin" in result.stdout
    assert "may get, list, watch secrets cluster-wide" in result.stdout
    assert "In OwnNamespace the operator does not amount to admin. It removes:\n    - Can read Secrets" in result.stdout


def test_json_and_yaml_hold_the_same_review(folder):
    options = [folder("a", rule("secrets")), "--namespace", "ops", "--watch-namespace", "ops", "-o"]
    report = json.loads(run(*options, "json").stdout)
    assert [risk["code"] for risk in report["operator"]["risks"]] == ["read-secrets-in-namespace"]
    assert read_documents(run(*options, "yaml").stdout, "output") == [report]


@pytest.mark.parametrize(("severity", "status"), [("low", 3), ("medium", 3), ("high", 0), ("critical", 0)])
def test_it_fails_at_the_chosen_severity(folder, severity, status):
    assert run(folder("a", rule("secrets"), modes=["OwnNamespace"]), "--fail-on", severity).exit_code == status


def test_a_comparison_fails_only_on_new_risks(folder):
    narrow, wide = folder("a", rule("secrets")), folder("b", rule("secrets"), rule("pods/exec", ["create"]))
    assert run(narrow, "--previous", wide, "--fail-on", "low").exit_code == 0
    result = run(wide, "--previous", narrow, "--fail-on", "critical", "-o", "json")
    assert result.exit_code == 3
    comparison = json.loads(result.stdout)["comparison"]
    assert {risk["code"] for risk in comparison["operator"]["risks"]} == {"exec", "exec-in-namespace"}
    assert [gain["rule"]["resources"] for gain in comparison["gained"]] == [["pods/exec"]]


@pytest.mark.parametrize("output", ["text", "json", "yaml"])
def test_a_bundle_cannot_write_to_the_terminal(folder, output):
    hostile = folder("b", rule("secrets", resourceNames=["key\x1b]0;x\x07\x9b2J\u202e\nforged"]))
    printed = run(hostile, "--previous", folder("a"), "-o", output).output
    assert "forged" in printed
    assert "\nforged" not in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e")


def test_a_missing_bundle_is_a_refused_input(tmp_path):
    result = run(tmp_path / "gone\x07")
    assert result.exit_code == 1
    assert "gone\\x07" in result.stderr


def test_it_never_loads_django(folder):
    script = "import sys; sys.modules['django'] = None; from controlplane.cli import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", script, "review", folder("a")], text=True)
    assert "The operator does not amount to admin" in printed
