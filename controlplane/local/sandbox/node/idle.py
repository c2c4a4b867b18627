"""An image that does nothing, as each pod needs one to hold its namespaces."""

import hashlib
import io
import json
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from controlplane.local.programs import CONTAINER_RUNTIME

# The first process of a container ignores every signal that it does not handle.
COMMAND = ["/bin/busybox", "sh", "-c", "trap exit TERM INT; /bin/busybox sleep inf & wait"]


def write_idle_image(archive: Path, names: Sequence[str]) -> None:
    """In the form that `docker save` writes. It holds busybox alone."""
    busybox = next(CONTAINER_RUNTIME.root().glob("**/bin/busybox"))
    layer = _tar({"bin/busybox": busybox.read_bytes()})
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Cmd": COMMAND, "User": "65534"},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": list(names), "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    archive.parent.mkdir(exist_ok=True)
    archive.write_bytes(_tar({"layer.tar": layer, **documents}))


def _tar(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
