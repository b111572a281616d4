"""The runs or calls that a figure is about, and the groups that they fall into."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.dates import around
from thence.pipeline.language.questions.figures.tags import error_words
from thence.pipeline.outcomes.census import census, has_words, with_task
from thence.pipeline.outcomes.runs import CountedCall, CountedRun
from thence.pipeline.store import Store
from thence.pipeline.store.ledger import MILLIONTHS
from thence.pipeline.store.work import horizon
from thence.pipeline.values.normal import name_key
from thence.schemas.base import from_micros, to_micros
from thence.schemas.figures import CALENDAR, Amount, Condition, FigureRequest, Window

MOST_RUNS = 20_000
"""Read for one figure, the latest first. That takes seconds, in which no search is served."""

_OF_CALLS = ("tool", "error")
_OUTCOMES = {True: "success", False: "failure", None: "unknown"}
_STATUSES = {"success": "success", "error": "failure", "unknown": "unknown"}
_RELATIONS = {
    "more than": operator.gt,
    "at least": operator.ge,
    "less than": operator.lt,
    "at most": operator.le,
    "exactly": operator.eq,
}


class Item(NamedTuple):
    """A run with its calls, or one call of it."""

    time: int
    run: CountedRun
    calls: Sequence[CountedCall]
    actors: Sequence[str]
    result: str
    """A run's outcome or a call's status: success, failure or unknown."""
    dated: bool
    """Whether its sender gave its time. If not, it has no place in a trend."""


class Selection:
    """The `items` that a request is about, the earliest first, and its tests of them."""

    def __init__(self, request: FigureRequest, store: Store, allowed: Constraints) -> None:
        self.request = request
        self._has_words = cache(
            lambda kind, words: has_words(error_words(kind), error_words(words))
        )
        started = _runs_to_read(request, store, allowed)
        self.capped = MOST_RUNS if len(started) > MOST_RUNS else None
        """How many runs were read, if there are more."""
        started = dict(islice(started.items(), MOST_RUNS))
        tasks = (each for each in (*request.among, *request.counted) if each.on == "task")
        self._tasked = {w: with_task(list(started), w, store) for c in tasks for w in c.values}
        self.any_recorded = bool(
            store.work.total() if request.subject == "runs" else store.tools.names()
        )
        read = (item for run in census(started, store, allowed) for item in self._items_of(run))
        items = (item for item in read if self.meets(item, request.among))
        if request.windows:
            items = (i for i in items if any(_holds(each, i.time) for each in request.windows))
        ordered = sorted(items, key=lambda item: (item.time, item.run.id))
        self.items = ordered[-(request.latest or 0) :]
        self.unknown_task = next((words for words, runs in self._tasked.items() if not runs), None)
        """Words that no task has. They may mean something else, so their count is not zero."""

    def _items_of(self, run: CountedRun) -> Iterator[Item]:
        if self.request.subject == "runs":
            yield Item(run.started, run, run.calls, run.actors, _OUTCOMES[run.success], run.dated)
            return
        for each in run.calls:
            actors = [each.actor] if each.actor else []
            yield Item(each.time, run, [each], actors, _STATUSES[each.call.status], each.dated)

    def meets(self, item: Item, conditions: Sequence[Condition]) -> bool:
        clauses: dict[int, list[Condition]] = defaultdict(list)
        for condition in conditions:
            if condition.on_calls and self.request.subject == "runs":
                clauses[condition.clause].append(condition)
            elif self._has(item, condition) == condition.negated:
                return False
        return all(self._has_call(item, clause) for clause in clauses.values())

    def _has_call(self, run: Item, clause: list[Condition]) -> bool:
        """In "no failed call of search", the denial covers the whole clause. In "search never
        failed", what comes before it must still hold."""
        denial = next((at for at, each in enumerate(clause) if each.negated), None)
        whole = any(self.calls_meeting(run, [replace(each, negated=False) for each in clause]))
        if denial is None:
            return whole
        return not whole and (not denial or any(self.calls_meeting(run, clause[:denial])))

    def calls_meeting(self, item: Item, conditions: Sequence[Condition]) -> Iterator[CountedCall]:
        on_calls = [each for each in conditions if each.on_calls]
        for call in item.calls:
            if all(self._has(item, each, call) != each.negated for each in on_calls):
                yield call

    def _has(self, item: Item, condition: Condition, call: CountedCall | None = None) -> bool:
        held = _values(item, condition.on, [call] if call else item.calls)
        return condition.on == "call" or any(self._matching(condition, held))

    def _matching(self, condition: Condition, held: Sequence[str]) -> Iterator[str]:
        """The values of a condition that stand for any of these."""
        match condition.on:
            case "task":
                return (words for words in condition.values if held[0] in self._tasked[words])
            case "error":
                return (w for w in condition.values if any(self._has_words(k, w) for k in held))
            case "actor":
                return (name for name in condition.values if name_key(name) in map(name_key, held))
        return (value for value in condition.values if value in held)

    def amount(self, item: Item, amount: Amount) -> float | None:
        """None if it was not recorded. A run's tokens are those of its model and of its tools."""
        of_run = self.request.subject == "runs"
        if amount == "calls":
            return len(list(self.calls_meeting(item, self.request.tallied)))
        if amount == "seconds" and of_run:
            return item.run.seconds
        each = (c.call.tokens if amount == "tokens" else c.call.duration for c in item.calls)
        known = [millionths / MILLIONTHS for millionths in each if millionths is not None]
        if of_run and item.run.model_tokens is not None:
            known.append(item.run.model_tokens)
        return sum(known) if known else None

    def within_bound(self, item: Item) -> bool | None:
        """None if the amount that the request bounds was not recorded."""
        if (bound := self.request.bound) is None:
            return True
        amount = self.amount(item, bound.amount)
        return None if amount is None else _RELATIONS[bound.relation](amount, bound.limit)

    def groups(self) -> dict[str | Window, list[Item]]:
        """The items by name or by period. A run is in the group of each tool that it called."""
        request, grouping = self.request, self.request.grouping
        if grouping == "period":
            return {w: [i for i in self.items if _holds(w, i.time)] for w in request.windows}
        named = [c for c in request.among if c.on == grouping and not c.negated]
        groups: dict[str | Window, list[Item]] = {name: [] for c in named for name in c.values}
        spelled: dict[str, str] = {}
        for item in self.items:
            if grouping in CALENDAR:
                start, end, _ = around(from_micros(item.time), grouping)
                groups.setdefault(Window(start, end), []).append(item)
                continue
            parts: dict[str, list[CountedCall]] = defaultdict(list)
            for calls in ([c] for c in item.calls) if grouping in _OF_CALLS else [item.calls]:
                held = _values(item, str(grouping), calls)
                if grouping == "actor":
                    held = [spelled.setdefault(name_key(name), name) for name in held]
                wanted = dict.fromkeys(name for c in named for name in self._matching(c, held))
                for name in wanted if named else held:
                    parts[name] += calls
            for name, own in parts.items():
                groups.setdefault(name, []).append(item._replace(calls=own))
        return groups


def _values(item: Item, on: str, calls: Sequence[CountedCall]) -> Sequence[str]:
    """What a run or a call has for a dimension. A task is found by the id of its run."""
    match on:
        case "tool":
            return [each.call.tool for each in calls]
        case "status":
            return list({_STATUSES[each.call.status] for each in calls})
        case "error":
            return [each.call.error_kind for each in calls if each.call.error_kind]
        case "actor":
            return item.actors
        case "user":
            return [item.run.user_id] if item.run.user_id else []
    return [_OUTCOMES[item.run.success] if on == "outcome" else item.run.id]


def _holds(window: Window, time: int) -> bool:
    begun = window.start is None or to_micros(window.start) <= time
    return begun and (window.end is None or time < to_micros(window.end))


def _runs_to_read(request: FigureRequest, store: Store, allowed: Constraints) -> dict[str, int]:
    """The runs that may hold what is counted, the latest first, and one more than are read."""
    starts = [each.start for each in request.windows]
    since = min(filter(None, starts)) if starts and all(starts) else None
    until = from_micros(horizon(allowed.given.as_of) + 1)
    ends = [each.end for each in request.windows]
    until = min(until, max(filter(None, ends))) if ends and all(ends) else until
    named = [t for c in request.among if c.on == "tool" and not c.negated for t in c.values]
    if request.subject == "runs" or not (since or named):
        return store.work.started(since, until, MOST_RUNS + 1)
    # A call may come long after its run began, so the tools' own logs say which runs to read.
    times: dict[str, int] = {}
    for tool in named or store.tools.names():
        own: dict[str, int] = {}
        for logged in store.tools.calls(tool, since=since, until=until):
            own.setdefault(logged.run_id, logged.time)
            if len(own) > MOST_RUNS:
                break
        times |= {run_id: max(time, times.get(run_id, time)) for run_id, time in own.items()}
    return dict(sorted(times.items(), key=lambda pair: -pair[1]))
