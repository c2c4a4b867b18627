"""How the time and the memory of reading a catalog grow with its size."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.processes import timed
from benchmarks.report import Options, Row, progress, show
from extensions.catalogs.model import Package
from extensions.catalogs.reading import read_catalog
from extensions.manifests.yaml import read_documents, write_documents

FACTOR = 10
MARK = "-copy-number"
SUFFIXES = (".yaml", ".yml", ".json")


class Reading(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    packages: int


def measure(options: Options) -> Iterator[Row]:
    from benchmarks.specimens import write_catalog  # the reading process should not load the tests' helpers

    small, large = options.scratch / "small", options.scratch / "large"
    progress(f"Copying the catalog {FACTOR} times")
    for number, (suffix, text) in enumerate(marked_files(options.catalog or write_catalog(options.scratch / "own"))):
        for folder, copies in ((small, 1), (large, FACTOR)):
            folder.mkdir(exist_ok=True)
            for copy in range(copies):
                (folder / f"{copy}-{number}{suffix}").write_text(text.replace(MARK, f"-{copy}"))

    def read(folder: Path) -> Reading:
        return Reading(*json.loads(timed([sys.executable, "-m", __name__, folder], options.scratch)[1]))

    _warm_up, before, tenfold, *after = map(read, (small, small, large, small, small))
    once = Reading(*map(median, zip(before, *after, strict=True)))
    if not once.packages or tenfold.packages != FACTOR * once.packages:
        raise RuntimeError(
            f"{once.packages} packages were read from the catalog, and {tenfold.packages} from its copies."
        )
    title = f"Reading {tenfold.packages:,} packages instead of {once.packages:,}"
    times = (
        f"{tenfold.seconds:.2f} s against {once.seconds:.2f} s; {tenfold.cpu_seconds / once.cpu_seconds:.1f} x the CPU"
    )
    peaks = f"{tenfold.peak_mib:.0f} MiB against {once.peak_mib:.0f} MiB"
    yield Row(title, tenfold.seconds / once.seconds, "x the time", must=12, detail=times)
    yield Row(title, tenfold.peak_mib / once.peak_mib, "x the memory", must=1.5, detail=peaks)


def marked_files(folder: Path) -> Iterator[tuple[str, str]]:
    """The suffix and text of each file of a file-based catalog, with MARK after the name of each package."""
    for path in sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES):
        documents = [_marked(document) for document in read_documents(path.read_bytes(), str(path))]
        yield (
            path.suffix,
            "\n".join(map(json.dumps, documents)) if path.suffix == ".json" else write_documents(documents),
        )


def _marked(document: dict[str, Any]) -> dict[str, Any]:
    if (field := "name" if document.get("schema") == "olm.package" else "package") in document:
        document[field] += MARK
    for item in document.get("properties") or ():
        if item["type"] == "olm.package":
            item["value"]["packageName"] += MARK
    return document


def read_here(folder: Path) -> Reading:
    began, cpu_before = time.perf_counter(), time.process_time()
    packages = sum(isinstance(found, Package) for found in read_catalog(folder))
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_before
    # Not getrusage, whose peak is inherited from the parent.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return Reading(seconds, cpu_seconds, int(peak) / 1024, packages)


if __name__ == "__main__":
    show(json.dumps(read_here(Path(sys.argv[1]))))
