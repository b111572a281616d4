"""The cost of publishing and of counting, beside bare Redis; and Redis's memory for an event."""

from functools import partial
from typing import Any

import orjson

from benchmarks.report import Row
from benchmarks.rig import (
    PATIENCE_SECONDS,
    Options,
    Rig,
    fresh_rig,
    percentile,
    progress,
    publish_all,
    seconds,
    timed,
    wait_until,
)
from thence import Client, Note
from thence.pipeline.store.connection import Redis

_STREAM = "bench:bare"
_DRAIN_BATCH = 100
_STEPS_PER_RUN = 10
_MEGABYTE = 1_000_000


def measure(options: Options) -> list[Row]:
    actions = [_action(n) for n in range(options.size(10_000, 1_000))]
    with fresh_rig() as rig, rig.running():
        progress("single publish calls")
        ours, bare = _publish_times(rig, options.size(300, 50))
        progress(f"{len(actions):,} action events")
        drained = _bare_drain_rate(rig.redis(), actions)
        applied, size = _apply_rate_and_size(rig, actions)
    return [
        Row("One publish call, p50", ours, "ms", bare, "bare XADD", at_most=2, relative=True),
        Row(
            "Action events applied to counters",
            applied,
            "a second",
            drained,
            "bare XREADGROUP",
            at_least=0.2,
            relative=True,
        ),
        Row("Redis memory for a million action events", size * 1_000_000 / _MEGABYTE, "MB"),
    ]


def _action(n: int) -> dict[str, Any]:
    failed = n % 9 == 0
    call = {"name": f"tool_{n % 12}", "arguments": {"order": n}, "duration": 0.2} | (
        {"status": "error", "error": f"order {n} timed out"}
        if failed
        else {"status": "success", "output": f"order {n} is on its way"}
    )
    run = n // _STEPS_PER_RUN
    step = {"type": "action", "step_number": n % _STEPS_PER_RUN + 1, "tool_calls": [call]}
    return step | {"run_id": f"run-{run}", "actor": f"agent-{run % 5}"}


def _publish_times(rig: Rig, count: int) -> tuple[float, float]:
    """The two kinds of call alternate, so both meet the same disk and the same busy workers."""
    redis, ours, bare = rig.redis(), [], []
    with rig.client("single") as client:
        for n in range(count):
            note = Note(content=f"Order {n} left the warehouse on time")
            ours += timed(client.publish, [note])[1]
            bare += timed(partial(redis.xadd, _STREAM), [{"event": note.compact()}])[1]
        client.sync(timeout=PATIENCE_SECONDS)
    redis.delete(_STREAM)
    return percentile(ours), percentile(bare)


def _bare_drain_rate(redis: Redis, events: list[dict[str, Any]]) -> float:
    """Read and acknowledge in batches, and do nothing else."""
    redis.xgroup_create(_STREAM, "bench", mkstream=True)
    pipe = redis.pipeline(transaction=False)
    for event in events:
        pipe.xadd(_STREAM, {"event": orjson.dumps(event)})
    pipe.execute()

    def drain() -> None:
        while read := redis.xreadgroup("bench", "one", {_STREAM: ">"}, count=_DRAIN_BATCH):
            redis.xack(_STREAM, "bench", *(position for position, _ in read[0][1]))

    rate = len(events) / seconds(drain)
    redis.delete(_STREAM)
    return rate


def _apply_rate_and_size(rig: Rig, events: list[dict[str, Any]]) -> tuple[float, float]:
    """The clock starts when the events are in the stream, as it does for the bare drain."""
    redis = rig.redis()
    before = redis.info("memory")["used_memory"]
    with rig.client("actions") as client:
        with rig.paused("ingest"):
            publish_all(client, events)
        rate = len(events) / seconds(lambda: _await_calls(client, len(events)))
        client.sync(timeout=PATIENCE_SECONDS)
    return rate, (redis.info("memory")["used_memory"] - before) / len(events)


def _await_calls(client: Client, count: int) -> None:
    def counted() -> bool:
        return sum(tool.total_calls for tool in client.tool_stats()) == count

    wait_until(counted, PATIENCE_SECONDS, interval=0.05)
