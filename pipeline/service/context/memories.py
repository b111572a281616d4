"""The memories in a context: what stands of its user, and whatever else bears on the task."""

from collections.abc import Iterator
from itertools import islice
from typing import get_args

from thence.advice.block import LINE_CHARS, Block
from thence.pipeline.constraints import Constraints
from thence.pipeline.index.resources import Resources
from thence.pipeline.language.dates import with_dates
from thence.pipeline.language.names import find_names
from thence.pipeline.language.revisions import reports_events
from thence.pipeline.language.standing import standing_sentences
from thence.pipeline.language.voices import is_statement
from thence.pipeline.ranking import find_memories, rank_hits
from thence.pipeline.ranking.updates import closest_later, later_statements
from thence.pipeline.stages.filter import apply_filters
from thence.pipeline.stages.retrieve import retrieve
from thence.pipeline.stages.score import score
from thence.pipeline.stages.traverse import traverse
from thence.pipeline.values.evidence import Found
from thence.schemas.events import MemoryType
from thence.schemas.memories import Hit, Memory
from thence.schemas.queries import ReasoningQuery
from thence.schemas.users import NOBODY

USER = "This user, the latest first:"
OTHER = "Memories:"

MOST_HITS = 15
MOST_SAID = 200
"""More than this cannot fit a prompt whole."""
MOST_STANDING = 40
"""Each costs a search for what was said later."""
MOST_NEWS = 40
"""More than the default budget has room for. Some are given already, as updates."""
WHOLE_CHARS = 160
"""A message no longer than this is never cut down to its lasting sentences."""
KEPT_FOR_HITS = 0.25
"""The share of the budget that standing facts leave to later news and what bears on the task."""

_STANDING_TYPES: tuple[MemoryType, ...] = ("profile", "behavior")
_NOT_SEARCHED = ("tool", "derived")


def add_memories(block: Block, query: ReasoningQuery, own: Resources, whole: Resources) -> None:
    """`own` has the reader's view of the store, and `whole` the operator's."""
    hits: list[Memory] = [each for each in _bearing(query, own) if _is_worth_telling(each, query)]
    user, news, told = query.constraints.user_id, [], _Lines(hits)
    if user not in (None, NOBODY):
        others = [each for each in hits if each.user_id != user]
        said = own.store.memories.latest(["said"], MOST_SAID, own=True)
        leaving = KEPT_FOR_HITS * bool(others)
        if everything := _all_that_was_said(block, query, own, said, hits, leaving):
            block.add(USER, [everything])
            hits = others
        else:
            standing = _standing(query, own)
            given = [each for each in (*standing, *hits) if each.user_id == user]
            news = _news_since(given, said, query, own)
            lines = map(told.of, _with_updates(standing, query, own))
            block.add("About this user:", lines, leaving=KEPT_FOR_HITS * bool(hits or news))
    block.add(OTHER, map(told.of, _with_updates(hits, query, own)))
    block.add(OTHER, ([text] for text in _added_conclusions(query, own, whole)))
    block.add("This user's later news:", (told.of([each]) for each in news))


class _Lines:
    """Words each memory in one way only, so that it cannot be given twice, in part and whole."""

    def __init__(self, hits: list[Memory]) -> None:
        self._lines = {each.id: _dated(each) for each in hits}

    def of(self, memories: list[Memory]) -> list[str]:
        return [self._lines.setdefault(each.id, _dated(each)) for each in memories]


def _all_that_was_said(
    block: Block,
    query: ReasoningQuery,
    own: Resources,
    said: list[Memory],
    hits: list[Memory],
    leaving: float,
) -> list[str]:
    """If it all fits, nothing need be chosen. Of earlier tasks, only what may still matter."""
    memories, allowed = own.store.memories, Constraints(query.constraints)
    if query.constraints.as_of or memories.count(["said"], own=True) > MOST_SAID:
        return []
    tasks = [
        *(_standing_part(each) for each in memories.latest(["standing"], MOST_SAID, own=True)),
        *(each for each in hits if each.user_id == query.constraints.user_id),
    ]
    tasks = [each for each in tasks if each.kind == "task"]
    updates = later_statements(tasks, query.constraints, own).values()
    said = [*(later.memory for some in updates for later in some), *tasks, *said]
    latest = sorted({m.id: m for m in said}.values(), key=lambda m: m.time, reverse=True)
    lines = [_dated(each) for each in latest if not allowed.refuses_memory(each)]
    return lines if block.fits(USER, lines, leaving=leaving) else []


def _standing(query: ReasoningQuery, own: Resources) -> list[Memory]:
    """Notes about the user first; then what they said, the nearest to the task and the latest."""
    memories, allowed = own.store.memories, Constraints(query.constraints)
    notes = memories.latest(_STANDING_TYPES, MOST_STANDING, own=True)
    said = memories.latest(["standing"], 10 * MOST_STANDING, own=True)
    if len(notes) + len(said) > MOST_STANDING // 2:
        wide = query.model_copy(update={"max_results": 2 * MOST_STANDING})
        near = {hit.id: at for at, hit in enumerate(rank_hits(wide, find_memories(wide, [], own)))}
        said.sort(key=lambda each: near.get(each.id, len(near)))
    parts = [*notes, *(_standing_part(m) for m in said if m.memory_type not in _STANDING_TYPES)]
    return [each for each in parts if not allowed.refuses_memory(each)][:MOST_STANDING]


def _news_since(
    given: list[Memory], said: list[Memory], query: ReasoningQuery, own: Resources
) -> list[Memory]:
    """The events that the user told of after the statements given: the most like one of those
    first, and then the latest.

    "Handed the plot back" ends "I have an allotment", which a model sees and no cosine shows.
    """
    if not given:
        return []
    since, allowed = min(each.time for each in given), Constraints(query.constraints)
    ids = closest_later(given, query.constraints, own)
    alike = own.store.memories.get(ids)
    later = {m.id: m for m in (*(alike[id_] for id_ in ids if id_ in alike), *said)}.values()
    fresh = (m for m in later if m.time > since and not allowed.refuses_memory(m))
    short = (m for m in fresh if len(m.content) <= LINE_CHARS and is_statement(m))
    return list(islice((m for m in short if reports_events(m.content)), MOST_NEWS))


def _standing_part(memory: Memory) -> Memory:
    """Of a task, the rest was for that day alone. A short message may need all its sentences."""
    if memory.kind != "task" and len(memory.content) <= WHOLE_CHARS:
        return memory
    lasting = " ".join(standing_sentences(memory.content))
    return memory.model_copy(update={"content": lasting or memory.content})


def _with_updates(
    memories: list[Memory], query: ReasoningQuery, own: Resources
) -> Iterator[list[Memory]]:
    """Each memory after what the same person later said of it, so that it never stands alone."""
    any_type = query.constraints.model_copy(update={"memory_types": None})
    updates = later_statements(memories, any_type, own)
    for memory in memories:
        later = updates.get(memory.id, [])
        replaced = any(e.force == "replaces" and e.earlier == memory.content for e in later)
        yield [*(each.memory for each in later), *[memory] * (not replaced)]


def _bearing(query: ReasoningQuery, resources: Resources, *types: MemoryType) -> list[Hit]:
    """The first four stages, as for a question. But a task has names and numbers of its own, and
    a note that names nothing bears on it although it lacks them."""
    allowed = query.constraints.memory_types or get_args(MemoryType)
    wanted = [t for t in allowed if (t in types if types else t not in _NOT_SEARCHED)]
    if not wanted:
        return []
    constraints = query.constraints.model_copy(update={"memory_types": wanted})
    narrowed = query.model_copy(update={"constraints": constraints, "max_results": MOST_HITS})
    retrieved = retrieve(narrowed, resources)
    retrieved = retrieved.model_copy(
        update={"found": list(map(_whatever_it_names, retrieved.found))}
    )
    return score(apply_filters(traverse(retrieved, resources), resources.store)).hits


def _whatever_it_names(item: Found) -> Found:
    memory = item.memory
    if memory.kind != "note" or memory.entities or find_names(memory.content):
        return item
    return Found(memory=memory, signals={k: v for k, v in item.signals.items() if k != "unnamed"})


def _is_worth_telling(memory: Memory, query: ReasoningQuery) -> bool:
    the_task_itself = memory.kind == "task" and memory.content.strip() == query.goal
    return memory.independent and memory.kind != "outcome" and not the_task_itself


def _added_conclusions(query: ReasoningQuery, own: Resources, whole: Resources) -> Iterator[str]:
    """Those that a program stored on purpose, if the reader may see all that they rest on.

    What a question gave is left out: asking must not change what agents are told.
    """
    anyones = query.constraints.model_copy(update={"user_id": None})
    hits = _bearing(query.model_copy(update={"constraints": anyones}), whole, "derived")
    for each in whole.store.conclusions.get(hit.id for hit in hits).values():
        sources = each.derived.source_memory_ids
        readable = len(own.store.memories.as_stored(sources)) == len(sources)
        if each.origin == "user" and readable and each.user_id in (None, own.store.user_id):
            yield each.derived.content


def _dated(memory: Memory) -> str:
    who = f" {memory.speaker}:" if memory.speaker else " In a task:" * (memory.kind == "task")
    return f"[{memory.time.date()}]{who} {with_dates(memory.content, memory.time)}"
