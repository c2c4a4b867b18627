"""Runs the user's own kubectl, so that every kind of login works, and none passes through Leastwise."""

import json
import shlex
import shutil
import subprocess
import tempfile
from contextlib import suppress
from typing import Any

from controlplane.cli.terminal import Failure, Unreachable

SECONDS = 180  # a login may wait for a person in a browser


class KubectlRunner:
    def __init__(self, kubeconfig: str | None, context: str | None = None) -> None:
        if not (program := shutil.which("kubectl")):
            raise Failure("kubectl is not on the PATH. This command reaches the cluster through it.")
        flags = {"kubeconfig": kubeconfig, "context": context}
        self._command = [program, *(f"--{flag}={value}" for flag, value in flags.items() if value)]
        self.context = context

    @property
    def command(self) -> str:
        """For a shell."""
        return shlex.join(self._command)

    def reach(self) -> str:
        """The cluster's version. Call it first: what a login plugin has to say goes straight to the person."""
        if (done := self.run("get", "--raw", "/version", errors=None)).returncode:
            of_context = f" of the context {self.context}" if self.context else ""
            raise Unreachable(f"kubectl could not reach the cluster{of_context}. Check the kubeconfig and its context.")
        return str(parsed(done.stdout).get("gitVersion", ""))

    def output(self, *arguments: str, stdin: str | None = None) -> str:
        if (done := self.run(*arguments, stdin=stdin)).returncode:
            raise Failure(f"`kubectl {' '.join(arguments[:2])}` failed: {done.stderr.strip()}")
        return done.stdout

    def run(
        self, *arguments: str, stdin: str | None = None, errors: int | None = subprocess.PIPE
    ) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [*self._command, *arguments],
                input=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unreachable(f"kubectl did not finish within {SECONDS} seconds.") from None


def run_script(text: str, **options: Any) -> subprocess.CompletedProcess[str]:
    """From a file, since a grant can be larger than an argument, and a login may need standard input."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="leastwise-grant-") as script:
        script.write(text)
        script.flush()
        return subprocess.run(["/bin/sh", script.name], encoding="utf-8", errors="replace", check=False, **options)


def parsed(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(answer := json.loads(text), dict):
            return answer
    raise Unreachable("What answers kubectl is not an API server of Kubernetes.")
