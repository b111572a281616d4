"""Compares the runs that were advised with those that were chosen at random to get no advice."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from thence.pipeline.lessons.effects import RUNS_READ
from thence.pipeline.store import Store
from thence.pipeline.store.change import chunks
from thence.pipeline.store.ledger import MILLIONTHS, Entry
from thence.pipeline.values.rates import margin
from thence.schemas.lessons import Gap, Holdout, HoldoutGroup


class Result(NamedTuple):
    """Of one run. What it did not report is None, and counts in neither group."""

    failed_calls: int
    calls: int
    success: bool | None = None
    tokens: int | None = None


def holdout(store: Store) -> Holdout | None:
    """None if no run has taken part in a trial."""
    results: dict[bool, list[Result]] = {False: [], True: []}
    for part in chunks(store.lessons.advised_runs(RUNS_READ), 200):
        work = store.work.of(part)
        tasks = [entry for run in work.values() for entry in run if entry.type == "task"]
        steps = store.timelines.steps(tasks)
        for run in work.values():
            groups = (steps.get(entry.id, {}).get("held_out") for entry in run)
            if (held_out := next((g for g in groups if g is not None), None)) is not None:
                results[held_out].append(_result(run))
    return compare(results[False], results[True]) if any(results.values()) else None


def compare(advised: Sequence[Result], held_out: Sequence[Result]) -> Holdout:
    def on(measure: str) -> Gap | None:
        return _difference(*(_reported(group, measure) for group in (advised, held_out)))

    failed = on("failed_calls")
    return Holdout(
        advised=_group(_reported(advised, "failed_calls")),
        held_out=_group(_reported(held_out, "failed_calls")),
        difference=failed.difference if failed else None,
        interval=failed.interval if failed else None,
        success=on("success"),
        calls=on("calls"),
        tokens=on("tokens"),
    )


def _result(run: list[Entry]) -> Result:
    calls = [call for entry in run for call in entry.calls]
    tokens = [entry.tokens for entry in run if entry.tokens is not None]
    tokens += [call.tokens // MILLIONTHS for call in calls if call.tokens is not None]
    return Result(
        failed_calls=sum(call.status == "error" for call in calls),
        calls=len(calls),
        success=next((entry.success for entry in reversed(run) if entry.type == "outcome"), None),
        tokens=sum(tokens) if tokens else None,
    )


def _reported(group: Sequence[Result], measure: str) -> list[int]:
    return [int(value) for result in group if (value := getattr(result, measure)) is not None]


def _difference(advised: list[int], held_out: list[int]) -> Gap | None:
    if not (advised and held_out):
        return None
    first, second, interval = statistics.fmean(advised), statistics.fmean(held_out), None
    if len(advised) > 1 and len(held_out) > 1:
        spread = math.hypot(margin(advised), margin(held_out))
        interval = (first - second - spread, first - second + spread)
    return Gap(advised=first, held_out=second, difference=first - second, interval=interval)


def _group(failures: list[int]) -> HoldoutGroup:
    mean, interval = statistics.fmean(failures) if failures else None, None
    if mean is not None and len(failures) > 1:
        interval = (max(mean - margin(failures), 0), mean + margin(failures))
    return HoldoutGroup(
        runs=len(failures), failed_calls=sum(failures), failed_calls_per_run=mean, interval=interval
    )
