"""The second look: from the best matches to the turns around them and the memories they link to.

Links are found as they are read, from the names known today. So a new entity or alias joins old
text with no pass over it, and forgetting has no links to undo.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.context import Resources
from thence.pipeline.evidence import Found
from thence.pipeline.index import payload
from thence.pipeline.index.keywords import query_keywords
from thence.pipeline.index.probes import OneOf, Probe, Scope
from thence.pipeline.ranking import weights
from thence.pipeline.ranking.candidates import Candidates
from thence.pipeline.ranking.goals import Goal
from thence.pipeline.ranking.scoring import bears_on_goal, leads, text_scores
from thence.pipeline.store.graph import Node
from thence.pipeline.text.english import EVERYDAY
from thence.pipeline.text.matching import located_spans, occurrences, tidy
from thence.pipeline.text.normal import name_key
from thence.pipeline.text.subjects import subjects
from thence.pipeline.text.words import terms
from thence.schemas.queries import ReasoningQuery

_TURNS_FOLLOWED = 10
"""The best turns whose neighbours are fetched. Lesser ones have too little to pass on."""

_SOURCES = 3
"""The best matches whose names are followed."""

_LINKED = 6
"""Memories that one probe for links may bring."""

_PLAIN_NAME_WORDS = 3
"""The longest known name that is recognised in a source without capitals to mark it."""


class _Source(NamedTuple):
    """A best match, and the names that lead away from it."""

    found: Found
    strength: float
    text: str
    subjects: list[str]
    names: dict[str, Node]
    """By each spelling's key."""


def follow_links(
    query: ReasoningQuery, named: Sequence[Node], found: list[Found], resources: Resources
) -> list[Found]:
    """`found` and the memories that it leads to, with what each gains from the others."""
    matched = [item for item in found if "meaning" in item.signals]
    if not matched:
        return found
    goal = Goal.read(query, named)
    scope = Scope.of(query.constraints)
    candidates = Candidates(goal, scope, resources)
    lead = leads(matched)
    turns = [f for f in matched if f.memory.id in lead and f.memory.kind == "message"]
    turns.sort(key=lambda item: -lead[item.memory.id])
    around = resources.store.timelines.neighbours([f.memory for f in turns], reach=2)
    sources = _sources(goal, matched, resources) if query.reasoning_depth > 1 else []

    nearby = [
        (other, 0)
        for turn in turns[:_TURNS_FOLLOWED]
        for other in around.get(turn.memory.id, {}).values()
    ]
    linked = candidates.suggest([p for s in sources for p in _probes(s, scope, candidates)])
    known = {item.memory.id for item in found}
    fresh = candidates.measure({p: None for p in (*nearby, *linked) if p[0] not in known})

    everything = [*found, *fresh]
    gains: dict[str, dict[str, float]] = {item.memory.id: {} for item in everything}
    _pass_to_neighbours(turns, around, lead, gains)
    _pass_along_names(goal, sources, everything, gains)
    return [
        Found(memory=item.memory, signals=item.signals | gain) if gain else item
        for item in everything
        if (gain := gains[item.memory.id]) or item.memory.id in known
    ]


def _pass_to_neighbours(
    turns: list[Found],
    around: dict[str, dict[int, str]],
    lead: dict[str, float],
    gains: dict[str, dict[str, float]],
) -> None:
    for turn in turns:
        asks = any(mark in turn.memory.content for mark in "?？؟")
        for offset, other in around.get(turn.memory.id, {}).items():
            if (gain := gains.get(other)) is None:
                continue
            replies = asks and offset == 1
            share = weights.NEIGHBOURS[offset] + weights.REPLY * replies
            gain["neighbours"] = gain.get("neighbours", 0.0) + share * lead[turn.memory.id]
            if replies and bears_on_goal(turn):
                gain["answers"] = 1.0


def _sources(goal: Goal, matched: list[Found], resources: Resources) -> list[_Source]:
    scores = _standing(matched)
    eligible = [f for f in matched if f.memory.kind not in ("call", "conclusion")]
    best = sorted(eligible, key=lambda f: (-scores[f.memory.id], f.memory.id))[:_SOURCES]
    best = [item for item in best if scores[item.memory.id] > 0]
    texts = [tidy(item.memory.content) for item in best]
    keys = [_possible_names(item, text) for item, text in zip(best, texts, strict=True)]
    ignored = goal.names | goal.speakers | EVERYDAY
    nodes = resources.store.graph.nodes(key for some in keys for key in some - ignored)
    return [
        _Source(
            item,
            (scores[item.memory.id] / scores[best[0].memory.id]) ** 2,
            text,
            [key for key in subjects(item.memory) if not goal.mentions(key)],
            {
                spelling: node
                for key in sorted(some)
                if (node := nodes.get(key)) and not (node.speaks and item.memory.speaker)
                for spelling in node.spellings
            },
        )
        for item, text, some in zip(best, texts, keys, strict=True)
    ]


def _standing(found: list[Found]) -> dict[str, float]:
    scores = text_scores(found)
    for item in found:
        scores[item.memory.id] += weights.TITLE * item.signals.get("title", 0.0)
    return scores


def _possible_names(item: Found, text: str) -> set[str]:
    memory = item.memory
    folded = text.casefold()
    keys = {key for e in memory.mentions if (key := name_key(e.name)) in folded}
    plain = {
        key
        for key, start, end in located_spans(text, _PLAIN_NAME_WORDS)
        if not any(key in longer for longer in keys)  # "New York" is not about York
    }
    return keys | plain | {name_key(entity.name) for entity in memory.entities}


def _probes(source: _Source, scope: Scope, candidates: Candidates) -> Iterator[Probe]:
    if source.names:
        about = OneOf(payload.TAGS, [payload.tag("about", key) for key in source.names])
        yield Probe(candidates.meaning, _LINKED, scope.only(about))
    names = " ".join([*source.names, *source.subjects])
    if words := terms(names):
        yield Probe(query_keywords(words) | candidates.keywords, _LINKED, scope)


def _pass_along_names(
    goal: Goal, sources: list[_Source], everything: list[Found], gains: dict[str, dict[str, float]]
) -> None:
    sources = [source for source in sources if source.names or source.subjects]
    if not sources:
        return
    texts = {f.memory.id: " ".join(f.memory.content.casefold().split()) for f in everything}
    about = {f.memory.id: subjects(f.memory) for f in everything}
    scores = _standing(everything)
    sharing = Counter(key for keys in about.values() for key in keys)
    for source in sources:
        holders = {
            key: {id_ for id_, text in texts.items() if key in text and _holds(text, key)}
            for key in (*source.names, *source.subjects)
        }
        for memory_id, gain in gains.items():
            if memory_id == source.found.memory.id:
                continue
            ties = [
                1 / math.sqrt(sharing[key])
                for key in about[memory_id]
                if key not in source.subjects
                and not goal.mentions(key)
                and (key in source.names or _holds(source.text, key))
            ]
            for key, ids in holders.items():
                if memory_id in ids:
                    node = source.names.get(key)
                    rarity = 1 / math.sqrt(max(len(ids) - 1, node.memories - 1 if node else 1, 1))
                    own = key in source.subjects
                    ties.append(rarity * (weights.BACK_LINK if own else weights.SHARED_NAME))
            if ties:
                gap = max(scores[source.found.memory.id] - scores[memory_id], 0.0)
                gain["link"] = max(gain.get("link", 0.0), source.strength * max(ties) * gap)
                if bears_on_goal(source.found):
                    gain["follows"] = 1.0


def _holds(text: str, key: str) -> bool:
    return next(occurrences(text, key), None) is not None
