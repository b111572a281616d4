"""Draws lessons from the record. docs/lessons.md gives the rule for each kind.

The work is bounded, however large the namespace: see the limits here and in each kind's module.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from thence.advice.criteria import meets
from thence.pipeline.lessons import correlations
from thence.pipeline.lessons.analogies import analogy_lessons
from thence.pipeline.lessons.attempts import Attempt, read_attempts
from thence.pipeline.lessons.deliveries import delivery_lessons
from thence.pipeline.lessons.drift import HORIZON, drift_lesson
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.lessons.findings import is_suspended
from thence.pipeline.lessons.kinds_of_work import kinds_of_work
from thence.pipeline.lessons.learner import learn
from thence.pipeline.lessons.previews import outcomes_of
from thence.pipeline.lessons.proposals import Propose, proposed_conditions
from thence.pipeline.lessons.witnesses import is_shared
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.tools import LoggedCall

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_TOOLS = 200
"""The most called of those that have failed."""

CALLS_READ = 20_000
"""Shared among those tools. Each gets at least `HORIZON`."""


def draw_lessons(
    store: Store, embedder: "Embedder", propose: Propose | None = None
) -> list[StoredConclusion]:
    """Every lesson that holds now. Without `propose`, the same record gives the same lessons."""
    failing = list(islice(filter(store.tools.failure_kinds, store.tools.names()), MOST_TOOLS))
    share = max(HORIZON, CALLS_READ // max(len(failing), 1))
    logs = {tool: list(islice(store.tools.calls(tool), share)) for tool in failing}
    stored = store.conclusions.get(store.lessons.ids()).values()
    earlier = [each for each in stored if each.derived.status in ("active", "stale")]

    episodes = stored_episodes(store, _runs_to_read(store, logs, earlier))
    attempts = read_attempts(episodes, set(failing))
    rules = [each.rule for each in earlier if each.rule]
    lessons = learn(
        attempts, store.tools.names(), partial(proposed_conditions, rules, propose, store)
    )
    drawn = {lesson.id for lesson in lessons}
    for old in (each for each in earlier if each.rule and each.id not in drawn):
        lessons += _outliving_its_steps(old, attempts)
    for tool, log in logs.items():
        lessons += (_for_whom(each, attempts.get(tool, [])) for each in drift_lesson(tool, log))
    lessons += _correlations(store, earlier)
    work = kinds_of_work(store, embedder)
    return [*lessons, *delivery_lessons(work, store), *analogy_lessons(work)]


def _correlations(store: Store, earlier: list[StoredConclusion]) -> list[StoredConclusion]:
    """From the latest runs, and those that are cited: a lesson that is heeded gets no new ones."""
    own = (each for each in earlier if each.rule and each.rule.kind == "correlation")
    cited = store.memories.as_stored(
        [id_ for each in own for id_ in each.derived.source_memory_ids]
    )
    latest = store.work.started(None, None, correlations.RUNS_READ, 0)
    outcomes = outcomes_of(store, {*latest, *(m.run_id for m in cited.values() if m.run_id)})
    if not correlations.is_worth_searching(outcomes):
        return []
    return correlations.correlations(stored_episodes(store, sorted(outcomes)), outcomes)


def _runs_to_read(
    store: Store, logs: dict[str, list[LoggedCall]], earlier: list[StoredConclusion]
) -> list[str]:
    """The latest, and those that lessons cite: a lesson that is heeded gets no new failures."""
    times = {call.run_id: call.time for log in logs.values() for call in log}
    cited = [id_ for each in earlier for id_ in each.derived.source_memory_ids]
    for memory in store.memories.as_stored(cited).values():
        if memory.run_id and memory.tool in logs:
            times.setdefault(memory.run_id, 0)
    return sorted(times, key=lambda run_id: (times[run_id], run_id))


def _for_whom(trend: StoredConclusion, attempts: list[Attempt]) -> StoredConclusion:
    """One user's trouble with a tool is no news for the others."""
    cited = set(trend.derived.source_memory_ids)
    is_general = is_shared(each for each in attempts if each.id in cited)
    return trend if is_general else trend.model_copy(update={"private": True})


def _outliving_its_steps(
    old: StoredConclusion, attempts: dict[str, list[Attempt]]
) -> Iterator[StoredConclusion]:
    """Raw steps are dropped in time. A precondition then stands until a call contradicts it."""
    rule, sources = old.rule, old.derived.source_memory_ids
    if not rule or rule.kind != "precondition" or rule.tool == "*":
        return
    calls = attempts.get(rule.tool, [])
    at_hand = {each.id for run in {a.run_id: a.run for a in calls}.values() for each in run}
    if old.derived.status != "active" or at_hand.issuperset(sources):
        return
    own = [
        each
        for each in calls
        if each.nature in (None, "mistake") and old.user_id in (None, each.user_id)
    ]
    if not is_suspended(rule, [each for each in own if meets(rule.condition, each.situation)], own):
        yield old
