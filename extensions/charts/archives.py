"""A chart as `helm package` writes it."""

from extensions.bundles.files import Files, unpack
from extensions.bundles.helm.chart import METADATA
from extensions.errors import InputError


def unpack_chart(data: bytes, source: str) -> Files:
    """Its files, less the folder that wraps them, whatever that is called."""
    files = {path.partition("/")[2]: content for path, content in unpack(data, source).items() if "/" in path}
    if METADATA not in files:
        raise InputError(f"{source}: not a chart: the archive has no folder with a {METADATA}.")
    return files
