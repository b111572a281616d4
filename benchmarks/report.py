"""A measured figure beside its baseline and target, and how the table is printed."""

import operator
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Row:
    measure: str
    figure: float
    unit: str = ""
    baseline: float | None = None
    baseline_name: str = ""
    at_least: float | None = None
    at_most: float | None = None
    relative: bool = False
    """The bound is a multiple of the baseline, and cannot be judged without one."""

    @property
    def met(self) -> bool | None:
        bound = self.at_most if self.at_least is None else self.at_least
        if bound is None or (self.relative and self.baseline is None):
            return None
        compare = operator.le if self.at_least is None else operator.ge
        return compare(self.figure, bound * ((self.baseline or 0) if self.relative else 1))

    def cells(self) -> list[str]:
        baseline = f"{self.baseline_name}: not run" if self.baseline_name else ""
        if self.baseline is not None:
            baseline = f"{self.baseline_name}: {_amount(self.baseline, self.unit)}"
            if self.relative and self.baseline:
                baseline += f" (×{self.figure / self.baseline:.2f})"
        bound = self.at_most if self.at_least is None else self.at_least
        target = ""
        if bound is not None:
            size = f"×{bound:g}" if self.relative else f"{bound:g} {self.unit}"
            target = f"{'≤' if self.at_least is None else '≥'} {size}".strip()
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return [self.measure, _amount(self.figure, self.unit), baseline, target, verdict]


def show(title: str, rows: list[Row]) -> None:
    table = Table("Measure", "Thence", "Baseline", "Target", "", title=title, title_justify="left")
    for row in rows:
        table.add_row(*row.cells())
    console = Console(markup=False)
    if not console.is_terminal:
        console.width = 160
    console.print(table)


def _amount(value: float, unit: str) -> str:
    digits = 3 if not unit else 0 if value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{digits}f} {unit}".strip()
