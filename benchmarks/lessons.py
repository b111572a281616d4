"""Lessons: what they stop in real runs and in a simulated world, and what they cost."""

import gzip
import itertools
import json
import time
from collections.abc import Iterator
from typing import Any

from benchmarks import world
from benchmarks.report import Row
from benchmarks.rig import (
    Options,
    Rig,
    fresh_rig,
    progress,
    publish_all,
)
from thence import ActionStep, Client
from thence.advice.arguments import identity
from thence.pipeline.lessons import backtest
from thence.pipeline.lessons.episodes import Episode
from thence.schemas.parsing import parse_event

TARGETS = {"sql": 0.55, "office": 0.85, "shell": 0.17, "coding": 4 / 127, "airline": None}
RIGHT_WARNINGS = 0.95
TRIALS = 20


def measure(options: Options) -> list[Row]:
    with fresh_rig() as rig, rig.running():
        rows = [row for name in TARGETS for row in _replay(name, rig, options)]
    return [*rows, *_world(), _noise(), _scaling(options)]


def _replay(name: str, rig: Rig, options: Options) -> Iterator[Row]:
    progress(f"replaying {name}")
    client = rig.client(name)
    learn = _events(options, f"{name}-learn")
    publish_all(client, learn)
    client.reflect(timeout=None)
    runs = backtest.episodes(map(parse_event, _events(options, f"{name}-test")))
    seen = _always_failed(learn)
    tries = [
        (
            call.status == "error",
            bool(client.check(call.model_dump(include={"name", "arguments"}), history=trail)),
            identity(call.name, call.arguments) in seen,
        )
        for run in runs
        for call, trail in backtest.first_tries(run)
    ]
    failures, warnings, recalled = (sum(column) for column in zip(*tries, strict=True))
    stopped, by_recall = (sum(each[0] and each[at] for each in tries) for at in (1, 2))
    label = f"{name}: failures stopped, {stopped} of {failures}"
    yield Row(label, stopped / failures, at_least=TARGETS[name])
    if warnings:
        label = f"  warnings that were right, of {warnings} in {len(tries)} calls"
        yield Row(label, stopped / warnings, at_least=RIGHT_WARNINGS)
    label = f"  baseline: {by_recall} stopped, with {recalled - by_recall} false alarms"
    yield Row(label, by_recall / failures)
    if name == "office":
        named = [each for run in runs for each in _remedies(client, run)]
        label = f"{name}: remedies that name the real fix, of {len(named)}"
        yield Row(label, sum(named) / len(named), at_least=0.85)
        start = time.perf_counter()
        client.reflect()
        yield Row("Reflecting on an unchanged namespace", (time.perf_counter() - start) * 1e3, "ms")


def _always_failed(events: list[dict[str, Any]]) -> set[str]:
    """The baseline is a memory that only stores: it stops a call that has only ever failed."""
    steps = (each for each in map(parse_event, events) if isinstance(each, ActionStep))
    ended = {(identity(c.name, c.arguments), c.status) for step in steps for c in step.tool_calls}
    return {call for call, status in ended if status == "error" and (call, "success") not in ended}


def _remedies(client: Client, run: Episode) -> Iterator[bool]:
    """The real fix is what succeeded before the tool next did, and the arguments that changed."""
    calls = [
        call for step in run.events if isinstance(step, ActionStep) for call in step.tool_calls
    ]
    for call, trail in backtest.first_tries(run):
        later = list(itertools.dropwhile(lambda each, call=call: each is not call, calls))
        worked = [each for each in later if each.status == "success"]
        mended = next((each for each in worked if each.name == call.name), None)
        if call.status == "error" and mended:
            old, new = (
                c.arguments if isinstance(c.arguments, dict) else {} for c in (call, mended)
            )
            fix = {name for name in {*old, *new} if old.get(name) != new.get(name)}
            fix |= {each.name for each in worked[: worked.index(mended)]}
            advice = client.remedy(call, history=trail)
            unquoted = (
                "".join(part.rpartition("”")[2] for part in advice.text.split("“"))
                if advice
                else ""
            )
            yield any(name in unquoted for name in fix)


def _world() -> list[Row]:
    rules = backtest.learn(backtest.episodes(world.simulate(400, "learn")))
    runs = backtest.episodes(world.simulate(400, "test", noise=0))
    result = backtest.replay(runs, rules)
    stopped = len(result.stopped)
    return [
        Row(f"Simulated world: failures stopped, of {result.failures}", stopped / result.failures),
        Row(
            "Simulated world: warnings that were right",
            stopped / (stopped + len(result.false_alarms)),
        ),
    ]


def _noise() -> Row:
    trials = (world.simulate(30 + 15 * seed, seed, [world.flaky]) for seed in range(TRIALS))
    learned = (backtest.learn(backtest.episodes(events)) for events in trials)
    fooled = sum(
        any(rule.kind == "precondition" for rule in backtest.rules_for(each)) for each in learned
    )
    return Row(
        f"A tool that fails at random: trials of {TRIALS} with a precondition",
        fooled,
        "trials",
        at_most=1,
    )


def _scaling(options: Options) -> Row:
    def cpu(calls: int) -> float:
        runs = backtest.episodes(world.simulate(calls // 5, calls))
        sizes = itertools.accumulate(len(run.events) - 1 for run in runs)
        kept = [run for run, size in zip(runs, sizes, strict=True) if size <= calls]
        start = time.process_time()
        backtest.learn(kept)
        return time.process_time() - start

    few = options.size(10_000, 1_000)
    label = f"CPU to learn from {10 * few:,} calls"
    base = min(cpu(few), cpu(few))
    return Row(label, cpu(10 * few), "s", base, f"{few:,} calls", at_most=12, relative=True)


def _events(options: Options, name: str) -> list[dict[str, Any]]:
    with gzip.open(options.data / "replay" / f"{name}.jsonl.gz", "rt") as lines:
        return [json.loads(line) for line in lines]
