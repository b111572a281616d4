"""Replays recorded runs against rules that are not in force, to show what they would have done."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from thence.advice import Rulebook, Trail
from thence.advice.rulebook import is_about
from thence.pipeline.lessons.episodes import Episode, stored_episodes
from thence.pipeline.store import Store
from thence.schemas.base import to_micros
from thence.schemas.lessons import Rule
from thence.schemas.rules import MetCall, RulePreview
from thence.schemas.steps import ActionStep, ToolCall

RUNS_READ = 1_000
"""Shared among the rules' tools. A person is waiting."""
_LEAST_RUNS, _CALLS_A_RUN = 50, 20
_SAMPLES = 5
_ERROR_CHARS = 300


@dataclass
class _Tally:
    rule: Rule
    since: int
    runs: set[str] = field(default_factory=set)
    calls: int = 0
    met: list[tuple[str, ToolCall]] = field(default_factory=list)

    def preview(self, outcomes: Mapping[str, bool]) -> RulePreview:
        calls = Counter(call.status for _, call in self.met)
        runs = Counter(map(outcomes.get, {run_id for run_id, _ in self.met}))
        return RulePreview(
            id=self.rule.lesson_id,
            runs=len(self.runs),
            calls=self.calls,
            met=len(self.met),
            failed=calls["error"],
            succeeded=calls["success"],
            runs_met=runs.total(),
            runs_failed=runs[False],
            runs_succeeded=runs[True],
            samples=[each for status in sorted(calls) for each in self._latest(status)],
        )

    def _latest(self, status: str) -> Iterator[MetCall]:
        ended = (each for each in reversed(self.met) if each[1].status == status)
        for run_id, call in islice(ended, _SAMPLES):
            brief = {"output": None, "error": call.error and call.error[:_ERROR_CHARS]}
            yield MetCall(run_id=run_id, call=call.model_copy(update=brief))


def preview(
    store: Store,
    rules: Sequence[Rule],
    since: Mapping[str, int] | None = None,
    binds: Mapping[str, str | None] | None = None,
) -> list[RulePreview]:
    """By a rule's id, `since` has the time from which calls count, and `binds` its only user."""
    tallies = {r.lesson_id: _Tally(r, (since or {}).get(r.lesson_id, 0)) for r in rules}
    tools = {tool: [r for r in rules if is_about(r, tool)] for tool in store.tools.names()}
    run_ids = _latest_runs(store, [tool for tool, about in tools.items() if about])
    rulebook, only = Rulebook(rules), binds or {}
    for run in stored_episodes(store, run_ids):
        for call, time, trail in _calls(run):
            about = [tallies[rule.lesson_id] for rule in tools.get(call.name, ())]
            broken = {rule.lesson_id for rule in rulebook.broken(call, trail)} if about else ()
            for tally in about:
                id_ = tally.rule.lesson_id
                if time >= tally.since and only.get(id_, run.user_id) == run.user_id:
                    tally.runs.add(run.run_id)
                    tally.calls += 1
                    tally.met += [(run.run_id, call)] * (id_ in broken)
    outcomes = outcomes_of(store, run_ids)
    return [tally.preview(outcomes) for tally in tallies.values()]


def outcomes_of(store: Store, run_ids: Iterable[str]) -> dict[str, bool]:
    """Whether each run succeeded, for those that have an outcome. The latest counts."""
    return {
        run_id: bool(entry.success)
        for run_id, entries in store.work.of(run_ids).items()
        for entry in entries
        if entry.type == "outcome"
    }


def _latest_runs(store: Store, tools: Sequence[str]) -> list[str]:
    """The earliest first."""
    share, times = max(_LEAST_RUNS, RUNS_READ // max(len(tools), 1)), dict[str, int]()
    for tool in tools:
        calls = islice(store.tools.calls(tool), share * _CALLS_A_RUN)
        times |= islice({call.run_id: call.time for call in calls}.items(), share)
    return sorted(times, key=times.__getitem__)[-2 * RUNS_READ :]


def _calls(run: Episode) -> Iterator[tuple[ToolCall, int, Trail]]:
    """Each with its time and its run so far."""
    trail = Trail.of(run.earlier)
    for event in run.events:
        if not isinstance(event, ActionStep):
            trail.add(event)
            continue
        for call in event.tool_calls:
            yield call, to_micros(event.time) if event.time else 0, trail
            trail.add_call(call, event)
