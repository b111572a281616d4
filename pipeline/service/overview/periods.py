"""The figures of some runs, and whether those of two periods differ by more than chance."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from thence.pipeline.outcomes.runs import CountedRun
from thence.pipeline.values.rates import margin
from thence.schemas.base import from_micros
from thence.schemas.overview import PeriodChange, PeriodFigures, RunFigures, RunMeasure

_MEASURES: dict[RunMeasure, Callable[[CountedRun], int | None]] = {
    "success_rate": lambda run: run.success,
    "failed_calls_per_run": lambda run: run.failures,
    "tokens_per_run": lambda run: run.model_tokens,
}
_STEPS = range(30, 11, -2)
"""The numbers of steps that a chart may have. Each is even, so none straddles the two periods."""


def figures(runs: Sequence[CountedRun]) -> RunFigures:
    samples = {measure: _sample(runs, measure) for measure in _MEASURES}
    means = {str(name): statistics.fmean(values) for name, values in samples.items() if values}
    return RunFigures(
        runs=len(runs),
        judged=len(samples["success_rate"]),
        succeeded=sum(samples["success_rate"]),
        calls=sum(len(run.calls) for run in runs),
        failed_calls=sum(samples["failed_calls_per_run"]),
        **means,
    )


def period(runs: Sequence[CountedRun], start: datetime, end: datetime) -> PeriodFigures:
    return PeriodFigures(start=start, end=end, **dict(figures(runs)))


def chart(runs: Sequence[CountedRun], start: datetime, end: datetime) -> list[PeriodFigures]:
    """In steps of whole days where the length allows it. Empty if there are no runs."""
    steps = next((n for n in _STEPS if (end - start).days % n == 0), _STEPS[3])
    width = (end - start) / steps
    placed = defaultdict(list)
    for run in runs:
        placed[min((from_micros(run.started) - start) // width, steps - 1)].append(run)
    spans = ((n, start + n * width) for n in range(steps if runs else 0))
    return [period(placed[n], begins, begins + width) for n, begins in spans]


def changes(
    current: Sequence[CountedRun], previous: Sequence[CountedRun]
) -> dict[RunMeasure, PeriodChange]:
    samples = ((name, _sample(current, name), _sample(previous, name)) for name in _MEASURES)
    return {name: _change(name, new, old) for name, new, old in samples if new and old}


def _sample(runs: Sequence[CountedRun], measure: RunMeasure) -> list[int]:
    return [int(value) for value in map(_MEASURES[measure], runs) if value is not None]


def _change(measure: RunMeasure, new: list[int], old: list[int]) -> PeriodChange:
    difference = statistics.fmean(new) - statistics.fmean(old)
    if min(len(new), len(old)) < 2 or abs(difference) <= math.hypot(margin(new), margin(old)):
        return PeriodChange(difference=difference, verdict="unclear")
    better = (difference > 0) == (measure == "success_rate")
    return PeriodChange(difference=difference, verdict="better" if better else "worse")
