"""The examples in a context: the few that are close to its task, and the project's commands."""

from thence.pipeline.examples.conclusions import stored_examples
from thence.pipeline.examples.fitting import TASK_CHARS, closest
from thence.pipeline.examples.habits import PURPOSES
from thence.pipeline.examples.paths import words_of
from thence.pipeline.examples.ways import Way
from thence.pipeline.index.probes import Probe, Scope
from thence.pipeline.index.resources import Resources
from thence.pipeline.ranking import similar_work
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.examples import MARK, Example
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery
from thence.schemas.users import NOBODY

HABITS = "Commands that work in this project:"

CANDIDATES = 24
RELATED = 0.25
"""The cosine below which two tasks have nothing to do with each other, whatever their values."""
LIKE_RUNS = 10


def what_worked(query: ReasoningQuery, whole: Resources) -> tuple[list[Way], list[str]]:
    """The close examples, and the habits as lines. While a withdrawal is under way, there are none.

    `whole` has the operator's store.
    """
    given = query.constraints
    wanted = not given.memory_types or {"derived", "tool", "skill"} & set(given.memory_types)
    if not wanted or given.as_of or whole.store.lessons.revision() is None:
        return [], []
    user_id = given.user_id or NOBODY
    reader = ReasoningConstraints(user_id=user_id, min_confidence=given.min_confidence)
    chosen = closest(query.goal, _near(query.goal, reader, whole), whole.embedder)
    return [Way(each.task, each.calls) for each in chosen], _habits(query.goal, reader, whole)


def _near(task: str, reader: ReasoningConstraints, whole: Resources) -> list[Example]:
    scope = Scope.of(reader.model_copy(update={"metadata": MARK}))
    probe = Probe(whole.embedder.embed([task[:TASK_CHARS]])[0].tolist(), CANDIDATES, scope)
    matches = whole.index.search(whole.store.namespace, [probe])[0]
    stored = whole.store.conclusions.get(m.memory_id for m in matches if m.score >= RELATED)
    return [each for each in _given_to(reader, [*stored.values()]) if each.kind != "habit"]


def _habits(task: str, reader: ReasoningConstraints, whole: Resources) -> list[str]:
    """Those whose purpose the task names, or all if runs of like tasks have used the shell."""
    habits = _given_to(reader, stored_examples(whole.store, ["habit"]))
    tools, words = _tools_of_like_runs(task, whole) if habits else set(), words_of(task)
    return [
        f"To {each.task}: `{command}` (worked in {each.runs} runs)"
        for each in sorted(habits, key=lambda each: (each.task, -each.runs))
        if each.calls[0].name in tools or any(map(PURPOSES[each.task].fullmatch, words))
        for command in each.calls[0].arguments.values()
    ]


def _tools_of_like_runs(task: str, whole: Resources) -> set[str]:
    found = similar_work(task, ReasoningConstraints(), whole, LIKE_RUNS)
    tasks = whole.store.memories.as_stored([id_ for id_, cosine, _ in found if cosine >= RELATED])
    work = whole.store.work.of(each.run_id for each in tasks.values() if each.run_id)
    return {call.tool for entries in work.values() for entry in entries for call in entry.calls}


def _given_to(reader: ReasoningConstraints, stored: list[StoredConclusion]) -> list[Example]:
    return [
        each.example
        for each in stored
        if each.example and each.user_id in (None, reader.user_id)
        if each.derived.confidence_score >= reader.min_confidence
    ]
