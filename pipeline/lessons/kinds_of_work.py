"""Sorts the latest runs into kinds of task."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.phrasing import wording_of
from thence.pipeline.outcomes.runs import CountedRun, read_runs
from thence.pipeline.outcomes.wordings import leading_wordings
from thence.pipeline.store import Store
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningConstraints

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

RUNS_READ = 2_000
"""The most recently started."""

MOST_KINDS = 50
"""The largest."""


class Done(NamedTuple):
    run: CountedRun
    task: Memory


class KindOfWork(NamedTuple):
    """Runs with alike tasks, earliest first."""

    key: str
    """The wording of the first, which later runs do not change."""
    runs: list[Done]


class KindsOfWork(NamedTuple):
    kinds: list[KindOfWork]
    complete: bool
    """False if there are older runs than those read."""


def kinds_of_work(store: Store, embedder: "Embedder") -> KindsOfWork:
    run_ids = store.work.latest(RUNS_READ)
    runs = read_runs(run_ids, store, Constraints(ReasoningConstraints()), Counter())
    tasks = store.memories.tasks_of(run.id for run in runs)
    done = [Done(run, tasks[run.id]) for run in runs if run.id in tasks]
    done.sort(key=lambda each: (each.task.time, each.task.id))
    wordings = [wording_of(each.task.content) for each in done]
    leaders = leading_wordings(wordings, embedder)
    kinds: dict[str, KindOfWork] = {}
    for each, wording in zip(done, wordings, strict=True):
        key = leaders.get(wording, wording)
        kinds.setdefault(key, KindOfWork(key, [])).runs.append(each)
    largest = sorted(kinds.values(), key=lambda kind: (-len(kind.runs), kind.key))
    return KindsOfWork(largest[:MOST_KINDS], len(run_ids) < RUNS_READ)
