"""Ties between memories through the names that they share.

They are found as they are read, from the names known today. So a new entity or alias joins old
text with no pass over it, and forgetting has no links to undo.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.language.english import EVERYDAY
from thence.pipeline.language.matching import occurrences, plain_spans, tidy
from thence.pipeline.language.subjects import subjects
from thence.pipeline.ranking import weights
from thence.pipeline.ranking.goals import Goal
from thence.pipeline.ranking.scoring import text_scores
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import Found
from thence.pipeline.values.normal import name_key

if TYPE_CHECKING:
    from thence.pipeline.store import Store

_SOURCES = 3
"""The best matches whose names are followed."""


class Origin(NamedTuple):
    """A best match, and the names that lead away from it. Those in the goal lead nowhere new."""

    found: Found
    strength: float
    """1 for the best match, falling quickly for the others."""
    text: str
    subjects: list[str]
    names: dict[str, Node]
    """By the key of each spelling."""


def choose_sources(goal: Goal, matched: list[Found], store: "Store") -> list[Origin]:
    scores = _standing(matched)
    eligible = [f for f in matched if f.memory.kind not in ("call", "conclusion")]
    best = sorted(eligible, key=lambda f: (-scores[f.memory.id], f.memory.id))[:_SOURCES]
    best = [item for item in best if scores[item.memory.id] > 0]
    texts = [tidy(item.memory.content) for item in best]
    ignored = goal.names | goal.speakers | EVERYDAY
    # In a conversation, a speaker's name is mostly a form of address.
    voices = {name_key(name) for name in {f.memory.speaker for f in matched} if name}
    keys = [
        _possible_names(goal, item, text) - ignored - (voices if item.memory.speaker else set())
        for item, text in zip(best, texts, strict=True)
    ]
    nodes = store.graph.nodes(key for some in keys for key in some)
    sources = [
        Origin(
            item,
            (scores[item.memory.id] / scores[best[0].memory.id]) ** 2,
            text,
            [key for key in subjects(item.memory) if not goal.mentions(key)],
            {
                spelling: node
                for key in sorted(some)
                if (node := nodes.get(key))
                for spelling in node.spellings
            },
        )
        for item, text, some in zip(best, texts, keys, strict=True)
    ]
    return [source for source in sources if source.names or source.subjects]


def pulls(
    goal: Goal, sources: list[Origin], found: list[Found]
) -> Iterator[tuple[Origin, str, float]]:
    """Each memory tied to a source, and how far the tie draws it up towards that source."""
    if not sources:
        return
    scores = _standing(found)
    texts = {f.memory.id: f.memory.content.casefold() for f in found}
    about = {f.memory.id: subjects(f.memory) for f in found}
    for source in sources:
        strongest: dict[str, float] = {}
        for memory_id, tie in (*_named_by(goal, source, about), *_naming(source, texts)):
            strongest[memory_id] = max(strongest.get(memory_id, 0.0), tie)
        strongest.pop(source.found.memory.id, None)
        for memory_id, tie in strongest.items():
            gap = max(scores[source.found.memory.id] - scores[memory_id], 0.0)
            yield source, memory_id, source.strength * tie * gap


def _named_by(
    goal: Goal, source: Origin, about: dict[str, list[str]]
) -> Iterator[tuple[str, float]]:
    """The memories that are about something the source names."""
    sharing = Counter(key for keys in about.values() for key in keys)
    folded = source.text.casefold()
    leading = {
        key
        for key in sharing
        if (key in source.names or (key in folded and _holds(source.text, key)))
        and key not in source.subjects
        and not goal.mentions(key)
    }
    for memory_id, keys in about.items():
        for key in leading.intersection(keys):
            yield memory_id, 1 / math.sqrt(sharing[key])


def _naming(source: Origin, texts: dict[str, str]) -> Iterator[tuple[str, float]]:
    """The memories that name something the source names. The commoner it is, the less it counts."""
    for key in {*source.names, *source.subjects}:
        holders = [id_ for id_, text in texts.items() if key in text and _holds(text, key)]
        node = source.names.get(key)
        others = max(len(holders) - 1, node.memories - 1 if node else 1, 1)
        weight = weights.BACK_LINK if key in source.subjects else weights.SHARED_NAME
        for memory_id in holders:
            yield memory_id, weight / math.sqrt(others)


def _standing(found: list[Found]) -> dict[str, float]:
    scores = text_scores(found)
    for item in found:
        scores[item.memory.id] += weights.TITLE * item.signals.get("title", 0.0)
    return scores


def _possible_names(goal: Goal, item: Found, text: str) -> set[str]:
    memory, folded = item.memory, text.casefold()
    keys = {key for e in memory.mentions if (key := name_key(e.name)) in folded}
    # What a named speaker said is already the answer: it is not worth a look at every word.
    if not (goal.speakers and memory.speaker):
        whole = "\n".join(keys)
        keys |= {key for key in plain_spans(folded) if key not in whole}  # New York is not York
    stated = [entity.name for entity in memory.entities]
    stated += [name for fact in memory.relations for name in (fact.subject, fact.object)]
    return keys.union(map(name_key, stated))


def _holds(text: str, key: str) -> bool:
    return next(occurrences(text, key), None) is not None
