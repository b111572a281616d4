"""Whether an example's later use goes with failure.

A run has used an example if it began once the example was stored, was not held out, and had a
task so close that `context` would have given it. That needs no report from the agent.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.examples.fitting import closest, likeness
from thence.pipeline.examples.paths import Trip
from thence.pipeline.examples.ways import Way
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.examples import Example

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

RUNS_TRACED = 200
"""The latest with an outcome. Each is compared with its nearest few examples."""
NEAREST = 3
FEWEST_FAILURES = 2
"""Of runs that made the example's very calls. One may be a slip of the run, or of its judge."""
BY_CHANCE = 0.05


class Track(NamedTuple):
    """How the runs went that were close to one example. Each list holds whether they succeeded."""

    before: list[bool]
    after: list[bool]
    followed: list[bool]
    """Those after that made its calls. A run in which one of those failed counts as a failure."""

    @property
    def misleads(self) -> bool:
        """Following it mostly fails, or like tasks have gone worse since than chance explains."""
        if self.followed.count(False) >= max(FEWEST_FAILURES, self.followed.count(True) + 1):
            return True
        runs, rate = len(self.after), (sum(self.before) + 1) / (len(self.before) + 2)
        as_bad = sum(
            math.comb(runs, won) * rate**won * (1 - rate) ** (runs - won)
            for won in range(sum(self.after) + 1)
        )
        return 2 * sum(self.after) < runs and as_bad < BY_CHANCE


def records(
    stored: Sequence[StoredConclusion],
    latest_first: Sequence[Trip],
    succeeded: Mapping[str, bool],
    embedder: "Embedder",
) -> defaultdict[str, Track]:
    """By example."""
    found: defaultdict[str, Track] = defaultdict(lambda: Track([], [], []))
    examples = [each.example for each in stored if each.example]
    since = {each.id: each.derived.created_at for each in stored}
    judged = [(t, t.asked) for t in latest_first if t.asked and t.run_id in succeeded][:RUNS_TRACED]
    rows = likeness([task.task for _, task in judged], [each.task for each in examples], embedder)
    for (trip, task), row in zip(judged, rows, strict=True):
        allowed = (at for at, each in enumerate(examples) if each.user_id in (None, trip.user_id))
        nearest = [examples[at] for at in heapq.nlargest(NEAREST, allowed, key=row.__getitem__)]
        for example in closest(task.task, nearest, embedder):
            record, success = found[example.id], succeeded[trip.run_id]
            if task.held_out or task.time is None or task.time < since[example.id]:
                record.before.append(success)
                continue
            record.after.append(success)
            if (worked := _as_made(example, task.task, trip)) is not None:
                record.followed.append(success and worked)
    return found


def _as_made(example: Example, task: str, trip: Trip) -> bool | None:
    """Whether the example's calls all worked in this run. None if it did not make them all."""
    shown = Way(example.task, example.calls).blanked().calls
    made = Way(task, [step.asked for step in trip.steps]).blanked().calls
    worked = [call for call, step in zip(made, trip.steps, strict=True) if step.worked]
    return all(call in worked for call in shown) if all(call in made for call in shown) else None
