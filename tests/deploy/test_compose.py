"""What can be held true without a container runtime."""

import base64
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import yaml
from cryptography.fernet import Fernet

from controlplane.cli import main
from controlplane.environment import Environment
from controlplane.local.supervisor import python
from extensions.programs import COSIGN, GIT, HELM, KUSTOMIZE

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())


def test_the_commands_parse_and_the_made_secrets_are_valid_settings(tmp_path):
    script = shutil.copy(DEPLOY / "make-secrets", tmp_path)
    subprocess.run([script], check=True, capture_output=True)
    assert subprocess.run([script], check=False, capture_output=True).returncode, "it must not replace the keys"
    assert {secret["file"] for secret in COMPOSE["secrets"].values()} == {
        str(path.relative_to(tmp_path)) for path in (tmp_path / "secrets").iterdir()
    }

    def local(text):
        default = text.removesuffix("}").split(":-")[-1]
        return default.replace("/run/secrets", str(tmp_path / "secrets"))

    for service in (service for service in COMPOSE["services"].values() if "build" in service):
        name, *arguments = map(local, service["command"])
        main.get_command(None, name).make_context(name, arguments).close()
        files = {Path(path).name for variable, path in service["environment"].items() if variable.endswith("_FILE")}
        assert files <= set(service["secrets"])
    env = {name: local(value) for name, value in COMPOSE["x-settings"].items()}
    loaded = subprocess.run(python("controlplane.settings"), env=env, capture_output=True, text=True, check=False)
    assert loaded.returncode == 0, loaded.stderr


def test_the_image_is_given_all_that_the_wheel_needs():
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    given = {line[1:] for line in (DEPLOY.parent / ".dockerignore").read_text().split() if line.startswith("!")}
    assert {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]} <= given
    assert yaml.safe_load((DEPLOY / "chart" / "Chart.yaml").read_text())["appVersion"] == project["project"]["version"]


def test_the_image_holds_each_program_where_it_was_installed():
    words = shlex.split((DEPLOY / "Dockerfile").read_text(), comments=True)
    prefix, *specs = words[words.index("/opt/leastwise/bin/python") + 2 :][:5]
    assert specs == [tool.spec for tool in (HELM, KUSTOMIZE, GIT, COSIGN)]
    assert {f"{tool.setting}={prefix}/bin/{tool.name}" for tool in (HELM, KUSTOMIZE, GIT, COSIGN)} <= set(words)


def test_a_key_may_hold_any_character_that_openssl_writes(monkeypatch):
    key = bytes(range(224, 256))
    written = base64.b64encode(key).decode()
    assert {"+", "/"} <= set(written)
    monkeypatch.setenv("KEYS", written)
    (read,) = Environment().encryption_keys("KEYS")
    assert Fernet(read).decrypt(Fernet(base64.urlsafe_b64encode(key)).encrypt(b"text")) == b"text"
