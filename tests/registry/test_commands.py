from pathlib import Path

import pytest
from click.testing import CliRunner

from controlplane.cli import main
from extensions.bundles.files import read_path

EXAMPLE = min(Path(__file__).parents[2].glob("examples/**/metadata/annotations.yaml")).parents[1]


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--namespace", "operators"])


@pytest.fixture
def docker_config(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    return tmp_path / "config.json"


@pytest.mark.parametrize(
    "command",
    [
        ["render", "{}"],
        ["review", "{}", "--previous", "{}"],
        ["grant", "{}", "--previous", "{}", "--service-account=a"],
    ],
)
def test_a_private_image_gives_what_its_folder_gives(private_registry, docker_config, command):
    docker_config.write_text(private_registry.docker_config)
    image = private_registry.push("example", read_path(EXAMPLE))
    pulled, read = (run(*(word.format(bundle) for word in command)) for bundle in (image, EXAMPLE))
    assert (pulled.exit_code, pulled.stdout) == (0, read.stdout)


def test_a_credential_helper_is_mentioned_only_when_a_pull_fails(registry, private_registry, docker_config):
    docker_config.write_text('{"credsStore": "desktop"}')
    assert run("render", registry.push("example", read_path(EXAMPLE))).exit_code == 0
    refused = run("render", f"{private_registry.host}/example")
    assert refused.exit_code == 1
    assert "credential helper" in refused.stderr


@pytest.mark.parametrize("path", ["bundles/absent", "absent.tar.gz", "../absent/a", "etcd.test/absent"])
def test_a_mistyped_path_is_not_taken_for_an_image(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    Path("etcd.test").mkdir()
    assert "No such file" in run("render", path).stderr
