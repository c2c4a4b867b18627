"""Measure Leastwise and print a table. The exit status is 1 if a "must" is missed or a measure fails."""

import argparse
import os
import signal
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.report import HEADING, Options, show

# Each is a module here with `def measure(options: Options) -> Iterator[Row]`. False: it runs only when asked for.
MEASURES = {
    "peers": True,
    "scale": True,
    "rollouts": True,
    "pages": True,
    "catalog": True,
    "render": True,
    "locks": True,
    "usage": True,
    "limits": False,
    "faults": False,
}


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    usual = ", ".join(name for name, by_default in MEASURES.items() if by_default)
    add = parser.add_argument
    add("bundle", nargs="?", type=folder, metavar="BUNDLE", help="the bundle to install (default: a generated one)")
    add("--only", action="append", choices=MEASURES, help=f"a measure to run; may be repeated (default: {usual})")
    add("--chart", type=folder, metavar="FOLDER", help="the chart to install (default: a generated one)")
    add("--catalog", type=folder, metavar="FOLDER", help="the catalog to read (default: a generated one)")
    add("--render", type=folder, metavar="BUNDLE", help="the bundle to render (default: a generated one)")
    add("--repeats", type=count, default=Options.repeats, metavar="N", help="runs behind each median (default: 5)")
    add("--extensions", type=count, default=Options.extensions, metavar="N", help="the largest fleet (default: 2000)")
    add("--seed", action="append", type=int, metavar="N", help="of a fault run; may be repeated (default: 1)")
    return parser.parse_args()


def holds(name: str, given: argparse.Namespace) -> bool:
    missed = False
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        Path(scratch).chmod(0o711)  # under root, Postgres runs as another user
        seeds, inputs = tuple(given.seed or Options.seeds), (given.bundle, given.catalog, given.render)
        options = Options(Path(scratch), given.repeats, *inputs, seeds, given.extensions, given.chart)
        try:
            for row in import_module(f"benchmarks.{name}").measure(options):
                show(row)
                missed |= row.missed
        except Exception:  # noqa: BLE001 (the other measures still run)
            traceback.print_exc()
            show(f"| {name} | | | | FAILED | The error is on standard error |")
            return False
    return not missed


def main() -> int:
    given = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers stop, and its folders go
    show(f"{os.cpu_count()} cores, at a load average of {os.getloadavg()[0]:.1f} beforehand\n\n{HEADING}")
    names = given.only or [name for name, by_default in MEASURES.items() if by_default]
    results = [holds(name, given) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
