"""The sample team's runs: tasks, tool calls and outcomes, the same on every machine."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from thence.demo.team import entity
from thence.schemas.base import now
from thence.schemas.events import Event, Outcome
from thence.schemas.steps import ActionStep, FinalAnswerStep, PlanningStep, TaskStep, ToolCall
from thence.schemas.usage import Timing, TokenUsage


@dataclass(frozen=True)
class _Work:
    """A kind of task. Its tools are called in order, and a run that fails does so at the last."""

    service: str
    tasks: list[str]
    plan: str
    tools: dict[str, str]
    """Each tool, with what it says when it works."""
    failure: str


_BACKEND = _Work(
    service="Orders API",
    tasks=[
        "Improve the backend performance of the order history endpoint",
        "Cut backend latency on the order search endpoint",
        "Fix the backend performance regression in the stock query",
        "Speed up the slow database query behind the backend's sales report",
    ],
    plan="Profile the endpoint, change the slowest query, then confirm it under load.",
    tools={
        "profile_endpoint": "one query takes {n} ms of each request",
        "run_migration": "index built in {n} ms",
        "load_test": "latency is {n} ms, within budget",
    },
    failure="latency is {slow} ms, over the budget of 300 ms",
)
_FRONT_END = _Work(
    service="Checkout page",
    tasks=[
        "Fix the layout of the checkout form on phones",
        "Make the basket's React components usable by keyboard",
        "Restyle the front-end delivery options",
    ],
    plan="Change the components, build, then run the browser tests.",
    tools={"build_bundle": "bundle is {n} KB", "browser_test": "{n} checks passed"},
    failure="screenshot {n} differs from its baseline",
)
_RELEASE = _Work(
    service="Billing",
    tasks=["Release the new version of Billing", "Roll out the Billing configuration change"],
    plan="Run the tests, then deploy.",
    tools={"run_tests": "{n} tests passed", "deploy": "build {n} is live"},
    failure="release lock is held by job {n}",
)

_SNAGS = {"run_migration": ("lock timeout after {slow} ms on table orders", "drain_connections")}
"""Tools that sometimes fail on the way: the error, and the tool that lets a retry succeed."""
_SNAG_RATE = 0.25
_SUCCESS = "+"


def first_weeks() -> list[Event]:
    """Three weeks of runs. In each record, + is a run that succeeded and - one that failed."""
    records = [
        ("John", _BACKEND, "+++++-++++++"),
        ("Priya", _BACKEND, "++"),
        ("Marek", _BACKEND, "-+--"),
        ("Marek", _FRONT_END, "++++-+++++"),
        ("Ilka", _RELEASE, "+++++++++++++++++++-+--+---+--"),
    ]
    return _runs("early", records, from_days_ago=26, to_days_ago=5)


def latest_days() -> list[Event]:
    records = [("John", _BACKEND, "--+---"), ("Priya", _BACKEND, "++++++++++++")]
    return _runs("late", records, from_days_ago=4, to_days_ago=0)


def _runs(
    period: str, records: list[tuple[str, _Work, str]], from_days_ago: int, to_days_ago: int
) -> list[Event]:
    dice = random.Random(period)
    first = now() - timedelta(days=from_days_ago)
    span = timedelta(days=from_days_ago - to_days_ago)
    events: list[Event] = []
    number = 0
    for actor, work, results in records:
        for index, result in enumerate(results):
            number += 1
            run_id = f"{period}-{number}"
            start = first + span * (index + dice.uniform(0, 0.8)) / len(results)
            steps = _run(work, work.tasks[index % len(work.tasks)], result == _SUCCESS, start, dice)
            events += (
                step.model_copy(update={"id": f"{run_id}.{at}", "run_id": run_id, "actor": actor})
                for at, step in enumerate(steps)
            )
    return events


def _run(
    work: _Work, task: str, success: bool, clock: datetime, dice: random.Random
) -> Iterator[Event]:
    yield TaskStep(time=clock, task=task, entities=[entity(work.service)])
    clock += timedelta(seconds=2)
    yield PlanningStep(time=clock, plan=work.plan)
    for number, call in enumerate(_calls(work, success, dice), 1):
        began, clock = clock, clock + timedelta(seconds=1 + (call.duration or 0))
        yield ActionStep(
            time=clock,
            step_number=number,
            tool_calls=[call],
            timing=Timing(start_time=began.timestamp(), end_time=clock.timestamp()),
            token_usage=TokenUsage(input_tokens=900 * number, output_tokens=dice.randint(40, 160)),
        )
    answer = "Done, and checked." if success else "Rolled back: the last step did not pass."
    yield FinalAnswerStep(time=clock + timedelta(seconds=1), output=answer)
    yield Outcome(time=clock + timedelta(seconds=2), success=success)


def _calls(work: _Work, success: bool, dice: random.Random) -> Iterator[ToolCall]:
    def call(tool: str, says: str, worked: bool) -> ToolCall:
        text = says.format(n=dice.randint(80, 280), slow=dice.randint(400, 2_000))
        return ToolCall(
            name=tool,
            arguments={"service": work.service},
            status="success" if worked else "error",
            output=text if worked else None,
            error=None if worked else text,
            duration=round(dice.uniform(0.2, 1) * len(tool), 2),
        )

    *preparation, (last, says_last) = work.tools.items()
    for tool, says in preparation:
        if tool in _SNAGS and dice.random() < _SNAG_RATE:
            error, remedy = _SNAGS[tool]
            yield call(tool, error, worked=False)
            yield call(remedy, "done in {n} ms", worked=True)
        yield call(tool, says, worked=True)
    yield call(last, says_last if success else work.failure, success)
