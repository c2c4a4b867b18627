"""The `kubernetes` package takes as long to import as a command takes to run."""

import subprocess
import sys
from pathlib import Path

import pytest

CATALOG = Path(__file__).parents[2] / "examples/catalog"
BUNDLE = CATALOG / "greeter/1.1.0"
WITHOUT_KUBERNETES = "import sys; sys.modules['kubernetes'] = None; from controlplane.cli import main; main()"


@pytest.mark.parametrize(
    "arguments",
    [
        ["render", BUNDLE, "-n", "ops"],
        ["grant", BUNDLE, "-n", "ops", "--service-account", "installer"],
        ["review", BUNDLE],
        ["resolve", CATALOG, "greeter"],
        ["--help"],  # loads every command, those of the REST client too
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_runs_without_the_kubernetes_package(arguments):
    subprocess.run([sys.executable, "-c", WITHOUT_KUBERNETES, *arguments], check=True)
