"""How long `run.check` takes, in a long run and with many lessons."""

import itertools
from functools import partial
from typing import Any

from benchmarks import world
from benchmarks.report import Row
from benchmarks.rig import (
    PATIENCE_SECONDS,
    Options,
    Rig,
    fresh_rig,
    percentile,
    progress,
    publish_all,
    timed,
)
from thence import ActionStep, Client, Run, ToolCall, timeline
from thence.pipeline.store.connection import Redis

COPIES, STEPS = 8, 500
"""Each copy of the simulated world has tools of its own, and teaches some 25 lessons."""
_CHECKS = 200


def measure(options: Options) -> list[Row]:
    with fresh_rig() as rig, rig.running():
        return _check_time(rig, options)


def _check_time(rig: Rig, options: Options) -> list[Row]:
    """Each of many tools has a precondition, of each kind in turn."""
    client, redis = rig.client("checking"), rig.redis()
    copies = range(options.size(COPIES, 1))
    publish_all(client, [_renamed(e.dict(), n) for n in copies for e in world.simulate(200, n)])
    client.reflect(timeout=None)
    progress(f"checking against {len(client.lessons())} lessons")
    steps = (e for e in world.simulate(STEPS, "long") if isinstance(e, ActionStep))
    medians = {}
    with client.run("A long run") as run:
        found = ToolCall(name="find_cases_0", status="success", output='[{"case_id": "CASE-0"}]')
        run.record(found)
        for number, step in enumerate(itertools.islice(steps, STEPS), 1):
            run.append(ActionStep(tool_calls=step.tool_calls))
            if number in (10, STEPS):
                client.sync()
                times = (_check_us(run, client, redis, f"{number}{n}") for n in range(_CHECKS))
                warned = list(filter(None, times))
                if len(warned) < 0.9 * _CHECKS:
                    raise RuntimeError("check let more calls through than its trials allow")
                medians[number] = [percentile(side) for side in zip(*warned, strict=True)]
    (_, early, _), (ping, late, warning) = medians[10], medians[STEPS]
    row = partial(Row, unit="µs", relative=True)
    label = f"run.check at step {STEPS}, p50"
    return [
        row(label, late, baseline=ping, baseline_name="PING", at_most=5),
        row(label, late, baseline=early, baseline_name="at step 10", at_most=1.5),
        row(
            "  where it warns, and records that",
            warning,
            baseline=ping,
            baseline_name="PING",
            at_most=5,
        ),
    ]


def _check_us(run: Run, client: Client, redis: Redis, made_up: str) -> list[float]:
    """A PING, a sound call and a doomed one, with no delivery of earlier advice under way.

    Empty if the doomed one was let through, as a trial.
    """
    calls = [
        ToolCall(name="close_case_0", arguments={"case_id": case, "note": "amber"})
        for case in ("CASE-0", f"CASE-{made_up}")
    ]
    timeline.flush(client, PATIENCE_SECONDS)
    _, (_, ping) = timed(redis.execute_command, ["PING"] * 2)  # the first wakes Redis
    (sound, doomed), times = timed(run.check, calls)
    if sound:
        raise RuntimeError("check was wrong about a call, so its time would mean nothing")
    return [1e3 * each for each in (ping, *times)] if doomed else []


def _renamed(event: dict[str, Any], copy: int) -> dict[str, Any]:
    calls = [call | {"name": f"{call['name']}_{copy}"} for call in event.get("tool_calls", ())]
    return event | {"tool_calls": calls} if calls else event
