"""Runs `kustomize build` on checked files, where it could reach nothing even if the check had missed a reference."""

from posixpath import dirname

from extensions.bundles.kustomize.failures import explain
from extensions.bundles.kustomize.references import Walk
from extensions.errors import InputError
from extensions.manifests.yaml import decode
from extensions.programs import KUSTOMIZE
from extensions.programs.confinement import LimitError, run_confined, scratch_folder

_FOLDER = "bundle"


def build(walk: Walk, root: str) -> bytes:
    # kustomize splits documents before it decodes them, and would drop all but the first of a file in UTF-16.
    files = {path: data if path in walk.data else decode(data, path).encode() for path, data in walk.files.items()}
    with scratch_folder(files, under=_FOLDER) as folder:
        top = (folder / _FOLDER).resolve()
        # By default it runs neither plugins nor Helm, and reads no file outside a kustomization's folder.
        arguments = ["build", str(top / dirname(root))]
        try:
            finished = run_confined(KUSTOMIZE, arguments, folder=folder, offline=True)
        except LimitError as error:
            raise LimitError(f"{root}: {error}") from None
    if finished.returncode:
        raise InputError(explain(finished.stderr.replace(f"{top}/", "").replace(str(top), "."), files, root))
    return finished.stdout
