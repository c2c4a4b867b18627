"""`python -m extensions.programs PREFIX SPEC...` installs packages of conda-forge into a folder."""

import asyncio
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def _download(prefix: Path, specs: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        gateway = Gateway(cache_dir=Path(scratch, "index"))
        records = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_download(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:  # noqa: BLE001 (rattler's errors share no base class)
        sys.exit(str(error))
