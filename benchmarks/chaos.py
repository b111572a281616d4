"""`make chaos`: publishes and asks while processes are killed, then checks an independent tally.

Each round sends a share of the load from three threads, kills one process of a real local stack
with SIGKILL at a random moment, and waits until all of that round's work is done. In a last
round Redis fills, a worker is killed meanwhile, and the load waits for a `forget` to make room.
"""

import argparse
import logging
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import chaos_full
from benchmarks import chaos_load as load
from benchmarks.chaos_load import PATIENCE_SECONDS, Tally
from benchmarks.rig import isolated
from thence import Client, Settings
from thence.pipeline.index import open_index
from thence.workers import local

VICTIMS = ("redis", "ingest", "embed", "index", "reason", "beat", "http")
RESUME_SECONDS = 15
_REFLECT_SECONDS = 5
"""So that lessons are being learned when a kill comes."""


@dataclass
class Report:
    events: int
    jobs: int
    pauses: list[tuple[str, float]]
    faults: list[str]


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
    settings = isolated(home, reflect_every_seconds=_REFLECT_SECONDS)
    rng, tally, pauses = random.Random(seed), Tally(), []
    victims = [VICTIMS[n % len(VICTIMS)] for n in range(kills)]
    rng.shuffle(victims)
    local.start(settings, tethered=True)
    try:
        client = Client("chaos", settings=settings)
        remote = Client("chaos", url=settings.http_url_file.read_text(), settings=settings)
        clients = (client, remote)
        with ThreadPoolExecutor(3) as pool:
            for number, role in enumerate(victims, 1):
                dice = random.Random(rng.random())
                sending = pool.submit(load.send_events, clients, tally, -(-events // kills), dice)
                asking = pool.submit(load.send_jobs, clients, tally, -(-jobs // kills))
                acting = pool.submit(load.act_as_users, clients, tally)
                time.sleep(rng.uniform(0.05, 0.5))
                kill(settings, role)
                killed = time.monotonic()
                sending.result()
                for job in asking.result():
                    job.result(PATIENCE_SECONDS)
                client.sync(PATIENCE_SECONDS)
                pauses.append((role, time.monotonic() - killed))
                acting.result()
                print(f"kill {number}/{kills}: {role}, {pauses[-1][1]:.1f} s", file=sys.stderr)
            faults = fill_up(pool, clients, tally, -(-events // kills), rng)
        faults += compare(client, tally) + compare_users(remote, tally)
    finally:
        local.stop(settings)
    return Report(tally.events, len(tally.jobs), pauses, faults + compare_index(settings, tally))


def fill_up(
    pool: ThreadPoolExecutor,
    clients: Sequence[Client],
    tally: Tally,
    events: int,
    rng: random.Random,
) -> list[str]:
    client = clients[0]
    client.reflect(PATIENCE_SECONDS)
    with chaos_full.limited(client, events):
        faults = chaos_full.fill(client)
        sending = pool.submit(load.send_events, clients, tally, events, rng)
        kill(client.settings, "ingest")
        faults += chaos_full.find_the_way_out(clients)
        sending.result()
        client.sync(PATIENCE_SECONDS)
    print("Redis filled, and a forget made room", file=sys.stderr)
    return faults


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


def compare_users(client: Client, tally: Tally) -> list[str]:
    client.reflect(PATIENCE_SECONDS)
    agent = Client(client.namespace, settings=client.settings).for_user("newcomer")
    checks = {
        f"{tally.leaks} contexts held another user's word": not tally.leaks,
        "no context held its own user's word": tally.contexts,
        "a forgotten user's word is still stored": load.LEAVER_WORD not in "".join(client.export()),
        "a call that always fails draws no warning": agent.check(load.BAD_CALL),
        "a call that always works draws a warning": not agent.check(load.GOOD_CALL),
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
    logging.getLogger("thence").setLevel(logging.ERROR)  # agents warn of each outage
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    for name, default in {"events": 50_000, "jobs": 500, "kills": 70, "seed": 1}.items():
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
        or "Nothing was lost, counted twice or leaked; the index agrees; the lesson was learned; "
        "a full Redis recovered."
    )
    sys.exit(1 if report.faults or slow else 0)


if __name__ == "__main__":
    main()
