"""`make chaos`: publishes and asks while processes are killed, then checks an independent tally.

Each round sends a share of the load from two threads, kills one process of a real local stack
with SIGKILL at a random moment, and waits until all of that round's work is done.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

from thence import BacklogFullError, Client, Job, Settings, UnavailableError
from thence.pipeline.index import open_index
from thence.workers import local

_T = TypeVar("_T")
VICTIMS = ("redis", "ingest", "embed", "index", "reason", "beat")
RESUME_SECONDS = 15
PATIENCE_SECONDS = 120
BATCH = 50


@dataclass
class Tally:
    """What was acknowledged, counted here and not by Thence."""

    events: int = 0
    calls: Counter[tuple[str, str]] = field(default_factory=Counter)
    indexable: set[str] = field(default_factory=set)
    jobs: list[Job] = field(default_factory=list)


@dataclass
class Report:
    events: int
    jobs: int
    pauses: list[tuple[str, float]]
    faults: list[str]


def persist(attempt: Callable[[], _T]) -> _T:
    """Retry as a careful sender would. A try that seemed to fail may have been stored."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except (UnavailableError, BacklogFullError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def make_event(number: int, rng: random.Random) -> dict[str, Any]:
    event = {"id": f"e{number}", "run_id": f"r{number // 25}", "actor": f"Actor{number // 25 % 7}"}
    if number % 25 == 0:
        return event | {"type": "task", "task": f"Tune the {rng.choice(['cache', 'index'])}"}
    if number % 25 == 1:
        return event | {"type": "note", "content": f"Actor{number % 7} owns shard-{number}"}
    error = f"lock {number} timed out" if rng.random() < 0.2 else None
    call = {"name": f"tool{number % 5}", "status": "error" if error else "success", "error": error}
    return event | {"type": "action", "tool_calls": [call]}


def send_events(client: Client, tally: Tally, count: int, rng: random.Random) -> None:
    events = [make_event(number, rng) for number in range(tally.events, tally.events + count)]
    for start in range(0, count, BATCH):
        batch = events[start : start + BATCH]
        tally.indexable.update(persist(lambda batch=batch: client.publish(batch)))
        tally.events += len(batch)
        tally.calls.update((c["name"], c["status"]) for e in batch for c in e.get("tool_calls", ()))
        time.sleep(0.02)


def send_jobs(client: Client, tally: Tally, count: int) -> list[Job]:
    jobs = []
    for number in range(len(tally.jobs), len(tally.jobs) + count):
        jobs.append(persist(lambda n=number: client.submit(f"Who owns shard-{25 * n + 1}?")))
        time.sleep(0.04)
    tally.jobs += jobs
    return jobs


def kill(settings: Settings, role: str) -> None:
    """SIGKILL one of the stack's own processes, once the supervisor has it running."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for process in local.processes(settings):
            if process.role == role:
                os.kill(process.pid, signal.SIGKILL)
                return
        time.sleep(0.1)
    raise RuntimeError(f"{role} was not restarted")


def run(home: Path, *, events: int, jobs: int, kills: int, seed: int) -> Report:
    settings = Settings(
        home=home, redis_url=None, qdrant_url=None, reasoner="evidence", http_port=0
    )
    rng, tally, pauses = random.Random(seed), Tally(), []
    victims = [VICTIMS[n % len(VICTIMS)] for n in range(kills)]
    rng.shuffle(victims)
    local.start(settings, tethered=True)
    try:
        client = Client("chaos", settings=settings)
        with ThreadPoolExecutor(2) as pool:
            for number, role in enumerate(victims, 1):
                load = random.Random(rng.random())
                sending = pool.submit(send_events, client, tally, -(-events // kills), load)
                asking = pool.submit(send_jobs, client, tally, -(-jobs // kills))
                time.sleep(rng.uniform(0.05, 0.5))
                kill(settings, role)
                killed = time.monotonic()
                sending.result()
                for job in asking.result():
                    job.result(PATIENCE_SECONDS)
                client.sync(PATIENCE_SECONDS)
                pauses.append((role, time.monotonic() - killed))
                print(f"kill {number}/{kills}: {role}, {pauses[-1][1]:.1f} s", file=sys.stderr)
        faults = compare(client, tally)
    finally:
        local.stop(settings)
    return Report(tally.events, len(tally.jobs), pauses, faults + compare_index(settings, tally))


def compare(client: Client, tally: Tally) -> list[str]:
    counted: Counter[tuple[str, str]] = Counter()
    for stats in client.tool_stats():
        counted.update(
            {(stats.tool, "success"): stats.successes, (stats.tool, "error"): stats.failures}
        )
    status = client.status()
    # A submit that was stored but not acknowledged, and so sent again, is one more job.
    jobs = client._store.jobs.fields("status", "purpose")
    done = [job_id for job_id, fields in jobs if fields == ["done", "ask"]]
    written = client.metrics()["done_jobs"]["ask"]
    checks = {
        f"the ledger has {status.events} events, not {tally.events}": status.events == tally.events,
        f"the counters differ: {counted - tally.calls}, {tally.calls - counted}": +counted
        == tally.calls,
        "a job is not done": {job.id for job in tally.jobs} <= set(done),
        f"WRITE BACK ran {written} times for {len(done)} jobs": written == len(done),
        f"there are {status.dead_letters} dead letters": not status.dead_letters,
    }
    return [fault for fault, holds in checks.items() if not holds]


def compare_index(settings: Settings, tally: Tally) -> list[str]:
    """Beat may be storing lessons to the last, so conclusions are left out."""
    index = open_index(settings)
    indexed = {each for each in index.memory_ids("chaos") if not each.startswith("d-")}
    index.close()
    differing = indexed ^ tally.indexable
    return [f"the index and the tally differ in {len(differing)} memories"] if differing else []


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    for name, default in {"events": 50_000, "jobs": 500, "kills": 60, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory(prefix="thence-chaos-") as home:
        report = run(Path(home), **vars(parser.parse_args()))
    print(f"{report.events:,} events, {report.jobs} jobs, {len(report.pauses)} kills")
    print("From a kill until all the work sent around it is done, by what was killed:")
    for victim in VICTIMS:
        if seconds := [pause for role, pause in report.pauses if role == victim]:
            print(f"{victim:>7}: done in {median(seconds):.1f} s, at most {max(seconds):.1f} s")
    slow = [
        f"work took {s:.1f} s to finish after {role} was killed"
        for role, s in report.pauses
        if s > RESUME_SECONDS
    ]
    print(
        "\n".join(report.faults + slow)
        or "Nothing was lost or counted twice, and the index agrees."
    )
    sys.exit(1 if report.faults or slow else 0)


if __name__ == "__main__":
    main()
