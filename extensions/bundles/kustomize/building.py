"""Runs `kustomize build` on checked files, where it could reach nothing even if the check had missed a reference."""

import sys
from pathlib import Path
from posixpath import dirname

from extensions.bundles.kustomize.failures import explain
from extensions.bundles.kustomize.references import Walk
from extensions.errors import InputError
from extensions.manifests.yaml import decode
from extensions.programs import KUSTOMIZE, Tool
from extensions.programs.confinement import LimitError, run_confined, scratch_folder

_FOLDER = "bundle"
_WITHOUT_NETWORK = str(Path(__file__).with_name("without_network.py"))
_NO_WAY_OUT = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:0")  # nothing can listen there


class _Launcher(Tool):
    """This Python, which becomes the tool once it has given up the network."""

    def path(self) -> Path:
        return Path(sys.executable)


def build(walk: Walk, root: str) -> bytes:
    # kustomize splits documents before it decodes them, and would drop all but the first of a file in UTF-16.
    files = {path: data if path in walk.data else decode(data, path).encode() for path, data in walk.files.items()}
    launcher = _Launcher(KUSTOMIZE.name, KUSTOMIZE.spec, KUSTOMIZE.setting)
    with scratch_folder(files, under=_FOLDER) as folder:
        top = (folder / _FOLDER).resolve()
        # By default it runs neither plugins nor Helm, and reads no file outside a kustomization's folder.
        arguments = ["-I", "-S", _WITHOUT_NETWORK, str(KUSTOMIZE.path()), "build", str(top / dirname(root))]
        try:
            finished = run_confined(launcher, arguments, folder=folder, environment=_NO_WAY_OUT)
        except LimitError as error:
            raise LimitError(f"{root}: {error}") from None
    if finished.returncode:
        raise InputError(explain(finished.stderr.replace(f"{top}/", "").replace(str(top), "."), files, root))
    return finished.stdout
