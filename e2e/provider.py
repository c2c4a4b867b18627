"""npm's `oidc-provider`, which the OpenID Foundation has certified. provider.mjs sets it up."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from controlplane.local.host import StartError, cache_dir, cached, free_port
from controlplane.local.programs import Programs
from controlplane.local.supervisor import Service

NODE = Programs("Node.js", ("nodejs 24.*",), "The end-to-end tests run an OpenID provider with it.")
PACKAGE = "oidc-provider@9.16.1"


def fetch():
    """The folder with its node_modules, after installing it there if need be."""
    NODE.path("node")
    return cached(PACKAGE, install)


def install(folder):
    npm = NODE.path("npm")
    sys.stderr.write(f"Downloading {PACKAGE} from npm into {cache_dir()} (once)\n")
    with tempfile.TemporaryDirectory() as downloads:
        plainly = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        command = [npm, "install", *plainly, f"--cache={downloads}", f"--prefix={folder}", PACKAGE]
        if subprocess.call(command, env=os.environ | {"PATH": f"{npm.parent}:{os.defpath}"}):
            raise StartError(f"Could not download {PACKAGE} from npm. The output above says why.")


class Provider:
    def __init__(self, supervisor, folder, host, pair, leastwise_url):
        self._supervisor = supervisor
        self.issuer = f"https://{host}:{free_port()}"
        self.client_id, self.client_secret = "leastwise", f"{secrets.token_hex()}+/ %="  # these need encoding
        client = {
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "redirect_uris": [f"{leastwise_url}/accounts/oidc/callback/"],
        }
        settings = {"issuer": self.issuer, "client": client, "certificate": pair[0], "key": pair[1]}
        (folder / "settings.json").write_text(json.dumps(settings))
        command, env = [NODE.path("node"), Path(__file__).with_suffix(".mjs")], {"PACKAGES": str(fetch())}
        supervisor.start(Service("provider", command, folder, env, is_ready=lambda: "listening" in self.log()))
        supervisor.wait_until_ready("provider")

    def log(self):
        return self._supervisor.log("provider").read_text()
