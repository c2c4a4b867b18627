import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from controlplane.cli import main
from tests.support.catalogs import fbc, fbc_deprecations, json_lines, write_catalog

DEMO = fbc("demo", "1.0.0", "1.1.0", "2.0.0")


@pytest.fixture
def catalog(tmp_path):
    return write_catalog(tmp_path, DEMO)


def run(*arguments):
    return CliRunner().invoke(main, ["resolve", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("options", "version", "path"),
    [
        ("", "2.0.0", ["2.0.0"]),
        ("--channel stable --version 1.x", "1.1.0", ["1.1.0"]),
        ("--installed 1.0.0", "2.0.0", ["1.1.0", "2.0.0"]),
        ("--installed 2.0.0", "2.0.0", []),
        ("--installed 2.0.0 --version 1.0.0 --self-certified", "1.0.0", ["1.0.0"]),
    ],
)
def test_json_gives_the_bundle_and_each_hop(catalog, options, version, path):
    result = run(catalog, "demo", "-o", "json", *options.split())
    assert json.loads(result.stdout) == {"name": f"demo.v{version}", "version": version, "path": path}


def test_text_says_why_and_keeps_escapes_off_the_terminal(catalog):
    write_catalog(catalog, [fbc_deprecations("demo", message="\x1b]0;gone")], "notices.json")
    result = run(catalog, "demo", "--version", "1.x")
    assert result.stdout.startswith("demo.v1.1.0\n")
    assert "Not 2.0.0: outside the range 1.x." in result.stdout
    assert "gone" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demos", "Did you mean demo?"),
        ("bad", "bad.json, line 3: 'one' is not a semantic version"),
        ("demo --version 1.Y", "not a version range"),
        ("demo --installed new", "not a semantic version"),
    ],
)
def test_a_refusal_exits_with_1_and_names_the_cause(catalog, arguments, cause):
    result = run(write_catalog(catalog, fbc("bad", "one"), "bad.json"), *arguments.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_stray_file_is_only_a_warning(catalog):
    (catalog / "README").write_text("Operators\n")
    result = run(catalog, "demo")
    assert result.exit_code == 0
    assert "Warning: README" in result.stderr


def test_it_reads_an_image(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    labels = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    image = registry.push("team/resolve:v1", {"configs/demo.json": json_lines(DEMO).encode()}, labels=labels)
    assert run(image, "demo").stdout.startswith("demo.v2.0.0\n")


def test_it_reads_a_pipe_and_imports_neither_django_nor_celery():
    command = [sys.executable, "-X", "importtime", "-m", "controlplane.cli", "resolve", "/dev/stdin", "demo"]
    result = subprocess.run(command, input=json_lines(DEMO), capture_output=True, text=True, check=True)
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert result.stdout.startswith("demo.v2.0.0\n")
    assert "yaml" in packages
    assert not packages & {"django", "celery"}
