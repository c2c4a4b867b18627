import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from controlplane.cli import main
from extensions.manifests.yaml import read_documents
from tests.support.bundles import as_zip, bundle_files, config_map, write_folder


@pytest.fixture
def folder(tmp_path):
    return write_folder(bundle_files(config_map(city="東京", answer="y")), tmp_path / "widgets")


def run(bundle, *options):
    return CliRunner().invoke(main, ["render", str(bundle), "--namespace", "ops", *map(str, options)])


def test_yaml_and_json_hold_the_same_objects(folder):
    listed = json.loads(run(folder, "-o", "json").stdout)
    assert listed["kind"] == "List"
    assert config_map(namespace="ops", city="東京", answer="y") in listed["items"]
    assert read_documents(run(folder).stdout, "output") == listed["items"]


def test_the_options_reach_the_objects(tmp_path):
    archive, config = tmp_path / "widgets.zip", tmp_path / "config.yaml"
    archive.write_bytes(as_zip(bundle_files()))
    config.write_text("deploymentConfig: {nodeSelector: {pool: system}}")
    result = run(archive, "--name", "mine", "--watch-namespace", "team", "--config", config)
    *_, binding, deployment = read_documents(result.stdout, "output")
    assert binding["metadata"] == {"name": "extension:mine:widgets-operator", "namespace": "team"}
    assert deployment["spec"]["template"]["spec"]["nodeSelector"] == {"pool": "system"}


def test_warnings_go_to_standard_error(folder):
    before = run(folder).stdout
    (folder / "manifests/README").write_text("Read me.")
    result = run(folder)
    assert (result.exit_code, result.stdout) == (0, before)
    assert result.stderr.startswith("Warning: manifests/README is left out")


def test_a_missing_bundle_exits_1_with_its_path(tmp_path):
    result = run(tmp_path / "absent")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "absent: No such file or directory" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("a: b: c", "line 1"),
        ("deployment: {}", "unknown key"),
        ("a: 1\n---\nb: 2", "2 documents"),
    ],
)
def test_a_bad_config_exits_1_with_its_path_and_the_cause(folder, tmp_path, content, cause):
    config = tmp_path / "config.yaml"
    if content:
        config.write_text(content)
    result = run(folder, "--config", config)
    assert result.exit_code == 1
    assert str(config) in result.stderr
    assert cause in result.stderr


def test_a_usage_error_exits_2(folder):
    assert run(folder, "-o", "xml").exit_code == 2


def test_rendering_imports_neither_django_nor_celery(folder):
    command = [sys.executable, "-X", "importtime", "-m", "controlplane.cli", "render", folder, "--namespace", "ops"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "yaml" in packages
    assert not packages & {"django", "celery"}
