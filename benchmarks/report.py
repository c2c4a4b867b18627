"""What a measure is given, what it yields, and how that is printed."""

import sys
from dataclasses import dataclass
from pathlib import Path

HEADING = "| Measure | Result | Must | Aim | Verdict | From |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Options:
    scratch: Path  # an empty folder, removed after the measure
    repeats: int = 5
    bundle: Path | None = None
    catalog: Path | None = None
    render: Path | None = None
    seeds: tuple[int, ...] = (1,)
    extensions: int = 2000
    chart: Path | None = None


@dataclass(frozen=True)
class Row:
    """One figure. `must` and `aim` are upper limits in the same unit; a row without them only informs."""

    title: str
    value: float
    unit: str = ""
    must: float | None = None
    aim: float | None = None
    detail: str = ""
    failed: bool = False  # for a check that no limit expresses

    @property
    def missed(self) -> bool:
        return self.failed or (self.must is not None and self.value > self.must)

    @property
    def verdict(self) -> str:
        if self.missed:
            return "MISSED"
        if self.aim is not None and self.value <= self.aim:
            return "aim met"
        return "" if self.must is None else "holds"

    def __str__(self) -> str:
        result = f"{figure(self.value)} {self.unit}".strip()
        cells = (self.title, result, figure(self.must), figure(self.aim), self.verdict, self.detail)
        return f"| {' | '.join(cells)} |"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show(line: object) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def progress(message: str) -> None:
    """On standard error, so that standard output is only the table."""
    sys.stderr.write(f"... {message}\n")
