"""How an agent is doing against the period before, and what to fix first."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from thence.schemas.base import Model, Name, Time
from thence.schemas.lessons import Holdout
from thence.schemas.memories import Memory

RunMeasure = Literal["success_rate", "failed_calls_per_run", "tokens_per_run"]
FailureNature = Literal["mistake", "outage", "report"]
"""The call was refused for how it was made; or the service was away; or the call ran, and reported
what it was asked to, as a red test does."""


class OverviewScope(Model):
    """What an overview covers."""

    days: int = Field(default=7, ge=1, le=3_650)
    until: Time | None = None
    """When the period ends. By default now or, if it would then be empty, with the latest run."""
    actor: Name | None = None
    causes: int = Field(default=10, ge=0, le=200)
    """How many to give."""


class RunFigures(Model):
    """Of some runs. A measure is None if none of them has it."""

    runs: int = 0
    judged: int = 0
    """The runs that have an outcome."""
    succeeded: int = 0
    calls: int = 0
    failed_calls: int = 0
    success_rate: float | None = None
    failed_calls_per_run: float | None = None
    tokens_per_run: float | None = None
    """Over the runs that recorded their model's tokens."""


class PeriodFigures(RunFigures):
    """Of the runs that started from `start`, up to but not including `end`."""

    start: datetime
    end: datetime


class PeriodChange(Model):
    """A measure in this period, less the same in the one before."""

    difference: float
    verdict: Literal["better", "worse", "unclear"]
    """Unclear if the difference may be chance, at the 95% level."""


class SuggestedFix(Model):
    """An instruction, to be written down where every run reads it."""

    text: str
    place: Literal["tool", "prompt"]
    """The description of the tool that failed, or the agent's prompt."""
    share: float | None
    """Of the cause's calls, those that broke this instruction and none listed before it. None
    for one that only mends the failure, or warns of it."""
    lesson_id: str | None
    """None if no lesson explains the failure, and the text only warns of its error."""


class FailureCause(Model):
    """One kind of error of one tool, and what it wasted."""

    tool: str
    error: str
    nature: FailureNature
    calls: int
    runs: int
    failed_runs: int
    """Those of `runs` whose outcome was failure."""
    tokens: int | None
    """Spent on the failed calls, where that was recorded."""
    previous_calls: int | None
    """In the period before. None if the two cannot be compared."""
    fixes: list[SuggestedFix]
    examples: list[Memory]
    """Calls from different runs, with their arguments: the latest that the first fix covers."""


class Overview(Model):
    current: PeriodFigures
    previous: PeriodFigures
    changes: dict[RunMeasure, PeriodChange]
    """For each measure that both periods have."""
    chart: list[PeriodFigures]
    """Both periods in equal steps, the earliest first."""
    undated: RunFigures
    """Runs with no time of their own that arrived in this period. They show no trend, so they
    count only here and among the causes."""
    holdout: Holdout | None
    causes: list[FailureCause]
    """In this period, the most wasteful first. Reports waste nothing, and are last."""
    total_causes: int
    one_run_in: int = 1
    """Above 1, there were too many runs to read, and all counts are of an even sample."""
