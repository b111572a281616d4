"""What was attempted in each run, by whom, and how it ended. It outlives the raw timeline."""

from collections.abc import Iterable

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.part import Part, page


class Work(Part):
    def count(self, change: Change, entry: Entry, sign: int) -> None:
        """Add (`sign` 1) or take away (-1) a task, an outcome or an action that made calls."""
        if entry.run_id is None or not (entry.calls or entry.type in ("task", "outcome")):
            return
        members = [(self.keys.tied(key), entry.time, entry.id) for key in entry.entities]
        if entry.type == "task":
            members.append((self.keys.tasks, 0, keys.join(keys.ascending(entry.time), entry.id)))
        if sign > 0:
            change.add(("HSET", self.keys.work(entry.run_id)), entry.id, entry.encode())
            for key, score, rest in members:
                change.add(("ZADD", key), str(score), keys.join(entry.run_id, rest))
        else:
            change.do("HDEL", self.keys.work(entry.run_id), entry.id)
            for key, _, rest in members:
                change.do("ZREM", key, keys.join(entry.run_id, rest))

    def of(self, run_ids: Iterable[str]) -> dict[str, list[Entry]]:
        """Each run's tasks, actions with calls, and outcomes, in order. Empty runs are absent."""
        runs = list(dict.fromkeys(run_ids))
        stored = self._batch([("HGETALL", self.keys.work(run_id)) for run_id in runs])
        return {
            run_id: sorted(
                (Entry.decode(*item) for item in fields.items()),
                key=lambda entry: (entry.time, entry.order, entry.id),
            )
            for run_id, fields in zip(runs, stored, strict=True)
            if fields
        }

    def tied_to(self, name_keys: Iterable[str], limit: int) -> dict[str, list[str]]:
        """For each entity, the latest runs whose task lists it."""
        names = list(dict.fromkeys(name_keys))
        found = self._batch([("ZREVRANGE", self.keys.tied(key), 0, limit - 1) for key in names])
        return {
            key: list(dict.fromkeys(member.partition(keys.SEP)[0] for member in members))
            for key, members in zip(names, found, strict=True)
            if members
        }

    def latest(self, limit: int | None, offset: int = 0) -> list[str]:
        """Run ids, the most recently started first."""
        return list(self.redis.zrevrange(self.keys.runs, *page(limit, offset)))
