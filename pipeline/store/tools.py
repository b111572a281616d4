"""Counters and a log of calls for each tool."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import orjson

from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import MILLIONTHS, Call, Entry, memory_id
from thence.pipeline.store.part import Part
from thence.pipeline.store.work import Work, horizon
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.rates import wilson
from thence.schemas.base import from_micros, to_micros
from thence.schemas.reports import ErrorCount, ToolStats, TrendPoint

RECENT_CALLS = 20
COMMON_ERRORS = 10
TREND_CALLS = 5_000
"""A trend covers this many of the latest calls."""
_CREDITED_PAGE = 500
_KIND = "!"  # marks the counter of a kind of error
_UNCREDITED = "uncredited"  # counts the calls whose own event names no actor
_AMOUNTS = ("duration", "tokens", "score")


class LoggedCall(NamedTuple):
    time: int
    memory_id: str
    run_id: str
    actor_key: str | None
    call: Call
    dated: bool = True
    """Whether its sender gave its time. If not, its place among the others means nothing."""


def _counts(call: Call) -> Iterator[tuple[str, int]]:
    yield call.status, 1
    if call.error_kind is not None:
        yield _KIND + call.error_kind, 1
    for name, amount in zip(_AMOUNTS, (call.duration, call.tokens, call.score), strict=True):
        if amount is not None:
            yield name, amount
            yield f"{name}_calls", 1


class Tools(Part):
    def count(self, change: Change, entry: Entry, sign: int) -> None:
        """Add (`sign` 1) or take away (-1) an event's calls."""
        actor = name_key(entry.actor) if entry.actor else None
        for index, call in enumerate(entry.calls):
            change.rank(self.keys.tools, call.tool, sign)
            tallies = {self.keys.tally(call.tool), self.keys.tally(call.tool, actor)}
            for field, amount in _counts(call):
                for tally in tallies:
                    change.tally(tally, field, sign * amount)
            if actor is None:
                change.tally(self.keys.tally(call.tool), _UNCREDITED, sign)
            # Its first three parts order the calls that share a time.
            row = (entry.order, entry.id, f"{index:03}", entry.run_id, actor, int(entry.dated))
            member = orjson.dumps([*row, *call.packed()[1:]]).decode()
            if sign > 0:
                change.add(("ZADD", self.keys.calls(call.tool)), str(entry.time), member)
            else:
                change.do("ZREM", self.keys.calls(call.tool), member)

    def names(self) -> list[str]:
        """Every tool, the most called first."""
        counts = self.redis.zrange(self.keys.tools, 0, -1, withscores=True)
        return [name for name, _ in sorted(counts, key=lambda pair: (-pair[1], pair[0]))]

    def totals(self, tools: Sequence[str]) -> list[int]:
        """How often each was called."""
        return [int(n or 0) for n in self.redis.zmscore(self.keys.tools, tools)] if tools else []

    def calls(
        self, tool: str, *, since: datetime | None = None, until: datetime | None = None
    ) -> Iterator[LoggedCall]:
        """A tool's calls up to `until` or now, latest first, fetched as they are consumed."""
        return self._logged(tool, "-inf" if since is None else to_micros(since), horizon(until))

    def _logged(self, tool: str, oldest: int | str, newest: float | str) -> Iterator[LoggedCall]:
        key = self.keys.calls(tool)
        seen, size = 0, 2 * RECENT_CALLS  # `seen` counts the calls already given at `newest`
        while True:
            rows = self.redis.zrevrangebyscore(key, newest, oldest, seen, size, withscores=True)
            for member, time in rows:
                _, event_id, index, run_id, actor, dated, *call = orjson.loads(member)
                cited, counted = memory_id(event_id, int(index)), Call.unpack(tool, *call)
                yield LoggedCall(int(time), cited, run_id, actor, counted, bool(dated))
                newest, seen = time, seen + 1 if time == newest else 1
            if len(rows) < size:
                return
            size = min(size * 4, 2_000)

    def credited(self, calls: Iterator[LoggedCall]) -> Iterator[LoggedCall]:
        """A call that names no actor is by whoever took its run's tasks, if just one did.

        That is worked out on reading, since the task may come later or be forgotten.
        """
        work = Work(self.redis, self.namespace, self.keys, self.user_id)
        takers: dict[str, str | None] = {}
        while page := list(islice(calls, _CREDITED_PAGE)):
            runs = {call.run_id for call in page if call.actor_key is None} - takers.keys()
            for run_id, entries in work.of(runs).items():
                names = {name_key(e.actor) for e in entries if e.type == "task" and e.actor}
                takers[run_id] = names.pop() if len(names) == 1 else None
            for call in page:
                yield call._replace(actor_key=call.actor_key or takers.get(call.run_id))

    def stats(
        self, tool: str, *, actor: str | None = None, since: datetime | None = None
    ) -> ToolStats | None:
        """None if there is no such call."""
        actor_key = None if actor is None else name_key(actor)
        logged = self.calls(tool, since=since)
        inherits = actor is not None and self.redis.hexists(self.keys.tally(tool), _UNCREDITED)
        logged = self.credited(logged) if inherits else logged
        calls = (c.call for c in logged if actor_key in (None, c.actor_key))
        if inherits or since is not None:
            return summarise(tool, calls)
        counts = self._tally(tool, actor_key)
        known = min(counts["success"] + counts["error"], RECENT_CALLS)
        return _stats(tool, counts, list(islice(_known(calls), known)))

    def failure_kinds(self, tool: str) -> list[ErrorCount]:
        """Every kind of failure of a tool, the commonest first."""
        return _kinds(self._tally(tool, None))

    def _tally(self, tool: str, actor_key: str | None) -> Counter[str]:
        """The counters take in every call as it arrives, so those dated ahead are taken off."""
        stored = self.redis.hgetall(self.keys.tally(tool, actor_key))
        counts = Counter({field: int(amount) for field, amount in stored.items()})
        for logged in self._logged(tool, horizon() + 1, "+inf"):
            if actor_key in (None, logged.actor_key):
                counts.subtract(dict(_counts(logged.call)))
        return Counter({field: amount for field, amount in counts.items() if amount})

    def trend(self, tool: str, points: int) -> list[TrendPoint]:
        """The latest dated calls in about `points` groups of equal size, earliest first.

        If none has a time of its own they have no order, and make one group.
        """
        latest = islice(self.calls(tool), TREND_CALLS)
        known = [c for c in latest if c.call.status != "unknown"][::-1]
        dated = [c for c in known if c.dated]
        calls = dated or known
        points = min(points if dated else 1, len(calls))
        trend = []
        for point in range(points):
            group = calls[point * len(calls) // points : (point + 1) * len(calls) // points]
            successes = sum(c.call.status == "success" for c in group)
            start, end = from_micros(group[0].time), from_micros(group[-1].time)
            trend.append(
                TrendPoint(
                    start=start, end=end, successes=successes, failures=len(group) - successes
                )
            )
        return trend


def summarise(tool: str, latest_first: Iterable[Call]) -> ToolStats | None:
    """The statistics of some of a tool's calls, or None if there are none."""
    counts: Counter[str] = Counter()
    recent: list[bool] = []
    for call in latest_first:
        counts.update(dict(_counts(call)))
        if call.status != "unknown" and len(recent) < RECENT_CALLS:
            recent.append(call.status == "success")
    return _stats(tool, counts, recent)


def _known(calls: Iterable[Call]) -> Iterator[bool]:
    return (call.status == "success" for call in calls if call.status != "unknown")


def _kinds(counts: Counter[str]) -> list[ErrorCount]:
    kinds = sorted((-n, field[1:]) for field, n in counts.items() if field.startswith(_KIND))
    return [ErrorCount(kind=kind, count=-negated) for negated, kind in kinds]


def _stats(tool: str, counts: Counter[str], recent: list[bool]) -> ToolStats | None:
    successes, failures, unknown = counts["success"], counts["error"], counts["unknown"]
    known = successes + failures
    if not known + unknown:
        return None

    def mean(name: str) -> float | None:
        calls = counts[f"{name}_calls"]
        return counts[name] / (calls * MILLIONTHS) if calls else None

    return ToolStats(
        tool=tool,
        total_calls=known + unknown,
        successes=successes,
        failures=failures,
        unknown=unknown,
        success_rate=successes / known if known else None,
        success_interval=wilson(successes, known),
        recent_success_rate=sum(recent) / len(recent) if recent else None,
        avg_time_cost=mean("duration"),
        avg_token_cost=mean("tokens"),
        avg_score=mean("score"),
        common_errors=_kinds(counts)[:COMMON_ERRORS],
    )
