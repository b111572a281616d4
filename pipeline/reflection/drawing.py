"""Draws lessons from the record. docs/lessons.md gives the rule for each kind.

The work is bounded, however large the namespace: see the limits here and in each kind's module.
"""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from thence.advice.conditions import meets
from thence.pipeline.lessons.analogies import analogy_lessons
from thence.pipeline.lessons.attempts import Attempt, read_attempts
from thence.pipeline.lessons.deliveries import delivery_lessons
from thence.pipeline.lessons.drift import HORIZON, drift_lesson
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.lessons.induction import Search, has_lapsed
from thence.pipeline.lessons.kinds_of_work import kinds_of_work
from thence.pipeline.lessons.preconditions import precondition_lessons
from thence.pipeline.lessons.proposals import Propose, proposed_lessons
from thence.pipeline.lessons.remedies import failure_lessons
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

    lessons = [lesson for tool, log in logs.items() for lesson in drift_lesson(tool, log)]
    episodes = stored_episodes(store, _runs_to_read(store, logs, earlier))
    attempts = read_attempts(episodes, set(failing))
    for tool in failing:
        own = [each for each in earlier if each.rule and each.rule.tool == tool]
        lessons += _about(tool, attempts.get(tool, []), own, propose, store)
    work = kinds_of_work(store, embedder)
    return [*lessons, *delivery_lessons(work, store), *analogy_lessons(work)]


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


def _about(
    tool: str,
    attempts: list[Attempt],
    earlier: list[StoredConclusion],
    propose: Propose | None,
    store: Store,
) -> Iterator[StoredConclusion]:
    search = Search(attempts)
    lessons = list(precondition_lessons(tool, search))
    rules = [each.rule for each in earlier if each.rule]
    lessons += proposed_lessons(tool, search, rules, propose, store)
    lessons = [*lessons, *failure_lessons(tool, attempts, lessons)]
    yield from lessons
    drawn = {lesson.rule.lesson_id for lesson in lessons if lesson.rule}
    for old in (each for each in earlier if each.id not in drawn):
        yield from _outliving_its_steps(old, attempts)


def _outliving_its_steps(
    old: StoredConclusion, attempts: list[Attempt]
) -> Iterator[StoredConclusion]:
    """Raw steps are dropped in time. A precondition then stands until calls contradict it."""
    rule, sources = old.rule, old.derived.source_memory_ids
    if not (rule and rule.condition) or {each.id for each in attempts}.issuperset(sources):
        return
    if not has_lapsed([each for each in attempts if meets(rule.condition, each.situation)]):
        yield old.with_derived(status="active", status_reason=None)
