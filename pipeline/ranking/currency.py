"""Brings what a question retrieved up to date, before any of it is taken for an answer."""

from collections.abc import Iterator, Sequence

from thence.pipeline.constraints import Constraints
from thence.pipeline.index.resources import Resources
from thence.pipeline.language.changes import News, find_news
from thence.pipeline.language.questions.sentences import asks_of_the_past
from thence.pipeline.language.revisions import Said
from thence.pipeline.language.voices import is_statement
from thence.pipeline.language.words import terms
from thence.pipeline.ranking.scoring import bears_on_goal, totals
from thence.pipeline.ranking.updates import Later, lapsing_sentences, updates_to
from thence.pipeline.values.evidence import Found, Path, Update
from thence.schemas.memories import Fact, Memory
from thence.schemas.queries import ReasoningQuery

_CHECKED = 4
"""The best matches, for which later statements are searched. Every path's memories are, too."""

_MOST_CHECKED = 24
_SENTENCES = 3


def with_updates(
    query: ReasoningQuery, found: Sequence[Found], resources: Resources
) -> list[Found]:
    """`found` and its updates, with each fact that one of them ends marked as replaced.

    It may be called again when more has been found, and then looks only at what is new.
    """
    due = _due(found)
    said = [each for item in due for each in _telling(item.memory, query.goal)]
    # A story is not outdated by the next one, but a plan is by its cancellation.
    later = updates_to(said, query.constraints, resources, by_words=asks_of_the_past(query.goal))
    items = {item.memory.id: item for item in found}
    for item in due:
        updates = [Update(e.memory.id, e.earlier, e.force) for e in later.get(item.memory.id, ())]
        signals = item.signals | {"checked": 1.0}
        items[item.memory.id] = Found(memory=_ended(item, later), signals=signals, updates=updates)
    for earlier in due:
        bears = {"update": 1.0} if bears_on_goal(earlier) else {}
        for memory in (each.memory for each in later.get(earlier.memory.id, ())):
            item = items.get(memory.id) or Found(memory=memory)
            items[memory.id] = item.with_signals(item.signals | bears)
    return _with_news(list(items.values()), Constraints(query.constraints))


def is_outdated(path: Path, found: Sequence[Found]) -> bool:
    """Whether an answer rests on words that were later put in doubt."""
    ends = {name for step in path.steps for name in (step.subject, step.object)}
    ends |= set(path.quote or ())
    return any(
        update.force != "adds" and _is_used(update.earlier, item.memory, ends)
        for item in found
        if item.memory.id in path.memory_ids
        for update in item.updates
        if update.force == "replaces" or update.memory_id not in path.memory_ids
    )


def _is_used(sentence: str, memory: Memory, ends: set[str]) -> bool:
    used = (fact.object for fact in memory.relations if {fact.subject, fact.object} <= ends)
    return sentence in ends or sentence == memory.content or any(name in sentence for name in used)


def _due(found: Sequence[Found]) -> list[Found]:
    score = totals(found)
    bearing = [f for f in found if is_statement(f.memory) and bears_on_goal(f)]
    own = [f for f in bearing if "meaning" in f.signals]
    best = sorted(own, key=lambda item: -score[item.memory.id])[:_CHECKED]
    # A refusal shows the nearest, and a model reads them.
    near = (f for f in found if is_statement(f.memory) and "meaning" in f.signals)
    best += sorted(near, key=lambda item: -score[item.memory.id])[: _CHECKED - 1]
    wanted = {f.memory.id: f for f in (*best, *(f for f in bearing if "path" in f.signals))}
    return [item for item in wanted.values() if "checked" not in item.signals][:_MOST_CHECKED]


def _telling(memory: Memory, goal: str) -> list[Said]:
    """The sentences that have most of the goal's words, or else the first."""
    asked = set(terms(goal))
    ranked = sorted(lapsing_sentences(memory), key=lambda each: -len(asked & set(terms(each))))
    sharing = [each for each in ranked if not asked.isdisjoint(terms(each))]
    return [Said(memory, each) for each in (sharing or ranked)[:_SENTENCES]]


def _ended(item: Found, later: dict[str, list[Later]]) -> Memory:
    plain = [each for each in later.get(item.memory.id, ()) if each.force == "replaces"]
    ends = [
        [each.memory for each in plain if fact.origin != "stated" and fact.object in each.earlier]
        for fact in item.memory.relations
    ]
    return _with_ends(item.memory, ends)


def _with_news(found: list[Found], allowed: Constraints) -> list[Found]:
    """A sentence may state several facts, and news of one of them ends that one alone."""
    if not any(item.memory.relations for item in found):
        return found
    news = [(item.memory, each) for item in found for each in _news(item.memory, allowed)]

    def enders(memory: Memory, fact: Fact) -> list[Memory]:
        return [
            other
            for other, each in news
            if other.time >= memory.time and other.id != memory.id and each.ends(fact)
            if other.user_id in (memory.user_id, None)
        ]

    def ended(memory: Memory) -> Memory:
        return _with_ends(memory, [enders(memory, fact) for fact in memory.relations])

    return [item.model_copy(update={"memory": ended(item.memory)}) for item in found]


def _news(memory: Memory, allowed: Constraints) -> Iterator[News]:
    if memory.kind != "task" and is_statement(memory) and not allowed.refuses_memory(memory):
        yield from find_news(memory.content, memory.speaker or memory.user_id, memory.relations)


def _with_ends(memory: Memory, enders: list[list[Memory]]) -> Memory:
    """`enders` has, for each of its facts, the memories that end it."""
    if not any(enders):
        return memory
    facts = [
        fact.model_copy(update={"replaced_at": min(each.time for each in some)})
        if some and fact.replaced_at is None
        else fact
        for fact, some in zip(memory.relations, enders, strict=True)
    ]
    return memory.model_copy(update={"relations": facts})
