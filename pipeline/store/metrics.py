"""Running totals for monitoring."""

from typing import Literal

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part

Metric = Literal[
    "calls",  # by status, as they arrive: forgetting takes none away
    "advice",  # by what it did: stop, warning or remedy
    "webhooks",  # tries, by how they ended: delivered, retried or dropped
    "answers",  # to those who asked, by how it came: stored, reused or inferred
    "stage_runs",  # by stage
    "stage_microseconds",  # by stage
    "rejections",  # by rule
    "tokens",  # input or output
    "done_jobs",  # by purpose
    "failed_jobs",  # by stage
    "dropped_events",  # forgotten: late for a `forget`. Two processes may each count the same one.
]


class Metrics(Part):
    def count(self, change: Change, name: Metric, label: str, amount: int = 1) -> None:
        change.tally(self.keys.metrics, keys.join(name, label), amount)

    def read(self) -> dict[str, dict[str, int]]:
        """Each metric's total for each label."""
        totals: dict[str, dict[str, int]] = {}
        for field, total in self.redis.hgetall(self.keys.metrics).items():
            name, _, label = field.partition(keys.SEP)
            totals.setdefault(name, {})[label] = int(total)
        return totals
