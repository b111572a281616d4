"""What was attempted in each run, by whom, and how it ended. It outlives the raw timeline."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.part import Part, page
from thence.pipeline.store.timelines import is_only_said
from thence.schemas.base import now, to_micros
from thence.schemas.memories import CLOCK_SKEW, NOTE_SKEW

_ENTRIES_AT_ONCE = 5_000
_MICROSECOND = timedelta(microseconds=1)


def horizon(until: datetime | None = None) -> int:
    """The latest time that counts: `until`, or else now. What is dated later has yet to happen."""
    return to_micros(until or now() + CLOCK_SKEW)


def _is_work(entry: Entry) -> bool:
    return bool(entry.calls) or entry.tokens is not None or entry.type in ("task", "outcome")


class Work(Part):
    def count(self, change: Change, entry: Entry, sign: int) -> None:
        """Add (`sign` 1) or take away (-1) an event: its work, and its date if that lies ahead."""
        due = entry.time - (NOTE_SKEW if entry.type == "note" else CLOCK_SKEW) // _MICROSECOND
        if due > entry.arrival and sign > 0:
            change.add(("ZADD", self.keys.ahead), str(due), entry.id)
        elif due > entry.arrival:
            change.do("ZREM", self.keys.ahead, entry.id)
        if entry.run_id is None or not _is_work(entry):
            return
        if entry.actor:
            change.rank(self.keys.actors, entry.actor, sign)
        members = [(self.keys.tied(key), entry.time, entry.id) for key in entry.entities]
        if entry.type == "task":
            members.append((self.keys.tasks, 0, keys.join(keys.ascending(entry.time), entry.id)))
        if sign > 0:
            for key, score, rest in members:
                change.add(("ZADD", key), str(score), keys.join(entry.run_id, rest))
        else:
            for key, _, rest in members:
                change.do("ZREM", key, keys.join(entry.run_id, rest))

    def of(
        self, run_ids: Iterable[str], *, until: datetime | None = None
    ) -> dict[str, list[Entry]]:
        """Each run's tasks, outcomes, and steps with calls or tokens, in order, up to `until` or
        now. Empty runs are absent."""
        runs, latest = list(dict.fromkeys(run_ids)), horizon(until)
        members = self._batch([("ZRANGEBYSCORE", self.keys.run(r), "-inf", latest) for r in runs])
        ids = [m.partition(keys.SEP)[2] for run in members for m in run if not is_only_said(m)]
        work: dict[str, list[Entry]] = {}
        for part in chunks(ids, _ENTRIES_AT_ONCE):
            for item in self._fields(self.keys.ledger, part).items():
                entry = Entry.decode(*item)
                if entry.counted and _is_work(entry) and self.owns(entry.user_id):
                    work.setdefault(entry.run_id or "", []).append(entry)
        return work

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

    def started(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> dict[str, int]:
        """When each run began, the latest first, from `since` up to but not including `until`."""
        first, last = _bounds(since, until)
        count = -1 if limit is None else limit
        rows = self.redis.zrevrangebyscore(
            self.keys.runs, last, first, offset, count, withscores=True
        )
        return {run_id: int(time) for run_id, time in rows}

    def start_of(
        self, run_id: str, since: datetime | None = None, until: datetime | None = None
    ) -> dict[str, int]:
        """As `started`, for one run."""
        time = self.redis.zscore(self.keys.runs, run_id)
        if time is None or (since and time < to_micros(since)):
            return {}
        return {} if until and time >= to_micros(until) else {run_id: int(time)}

    def total(self, since: datetime | None = None, until: datetime | None = None) -> int:
        """How many runs `started` would give."""
        return int(self.redis.zcount(self.keys.runs, *_bounds(since, until)))

    def actors(self) -> list[str]:
        """Whoever acted in a run, the busiest first."""
        return list(self.redis.zrevrange(self.keys.actors, 0, -1))

    def next_due(self) -> int | None:
        """When the next event that is dated in the future begins to count."""
        after = f"({to_micros(now())}"
        rows = self.redis.zrangebyscore(self.keys.ahead, after, "+inf", 0, 1, withscores=True)
        return int(rows[0][1]) if rows else None


def _bounds(since: datetime | None, until: datetime | None) -> tuple[str, str]:
    return str(to_micros(since)) if since else "-inf", f"({to_micros(until)}" if until else "+inf"
