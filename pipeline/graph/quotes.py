"""Finds who a plain note or message points to, where no edge says so."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.graph.entity_types import is_person
from thence.pipeline.graph.mentions import Mention, mentions
from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.matching import tidy
from thence.pipeline.language.passages import LONGEST_STATEMENT, sentences
from thence.pipeline.language.questions.sentences import (
    Asked,
    is_only_edges,
    is_plain_statement,
    states_edges,
)
from thence.pipeline.language.questions.topic import LEAST_COSINE, Topic
from thence.pipeline.language.quoting import own_words
from thence.pipeline.language.siblings import has_another_head
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import Candidate, Found, Path
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MENTION = 0.55
"""What being named beside a topic is worth, against an edge that shows ability."""

LEAST_COVERAGE = 0.66
"""The share of a question's words that a sentence needs, to be taken as its answer."""

_MEMORIES = 24
_SENTENCES = 12
_MEASURED = 6
_WORTH_MEASURING = 0.25

_OBJECT_WANTED = re.compile(r"(?i)\bwhom\b|\bwho (?:do|does|did|will|has|have) (?!the \w+ \w+\?)")


class _Said(NamedTuple):
    memory: Memory
    sentence: str
    cosine: float


def _statements(found: Sequence[Found], walker: Walker, goal: str = "") -> list[_Said]:
    """The plain sentences of the closest notes and messages, with their names read in one go.

    The graph has had its say on a note that only spells out the edges that it states.
    """
    usable = [
        item
        for item in found
        if item.memory.kind in ("note", "message") and item.memory.independent
        if not (item.signals.get("sibling") or item.signals.get("another"))
        if not (states_edges(item.memory) and is_only_edges(item.memory))
        if not walker.allowed.refuses_memory(item.memory)
    ]
    usable.sort(key=lambda item: (-item.signals.get("meaning", 0.0), item.memory.id))
    said = [
        _Said(item.memory, part, item.signals.get("meaning", 0.0))
        for item in usable[:_MEMORIES]
        for part in map(tidy, sentences(own_words(item.memory.content))[:_SENTENCES])
        if len(part) <= LONGEST_STATEMENT and is_plain_statement(part, goal)
        if walker.allowed.allows_quoting(item.memory, part)
    ]
    walker.nodes(name_key(e.name) for s in said for e in (*s.memory.entities, *s.memory.mentions))
    return said


def named_beside(
    topic: Topic,
    found: Sequence[Found],
    wanted: Callable[[Node, bool], bool],
    walker: Walker,
    model: "Embedder",
) -> list[Path]:
    """Whoever a sentence on the topic is about."""
    said = _statements(found, walker)
    # How close a memory is to the goal depends on the asking too, so the best are measured again.
    likely = [each.sentence for each in said if each.cosine >= _WORTH_MEASURING][:_MEASURED]
    vectors = model.embed([topic.text, *likely])
    cosines = dict(zip(likely, map(float, vectors[1:] @ vectors[0]), strict=True))
    judged = topic.closeness([(each.sentence, cosines.get(each.sentence, 0.0)) for each in said])
    return [
        _path(each, named, closeness * MENTION)
        for each, closeness in zip(said, judged, strict=True)
        if topic.accepts(closeness)
        for named in mentions(each.memory, each.sentence, walker)
        if wanted(named.node, named.may_be_someone and not _is_the_topic(named, topic, model))
    ]


def _is_the_topic(named: Mention, topic: Topic, model: "Embedder") -> bool:
    """In "Postgres is slow", a name acts, but it is no one to ask about databases."""
    name, subject = model.embed([named.node.name, topic.text])
    return not is_person(named.node) and float(name @ subject) >= LEAST_COSINE


def said_to_be(asked: Asked, found: Sequence[Found], walker: Walker) -> list[Path]:
    """The answers to a "who" question, from sentences that say the same in nearly its words."""
    if not asked.words or _OBJECT_WANTED.search(asked.text):
        return []
    paths, known = dict[str, Path](), {each.key for each in asked.named}
    for said in _statements(found, walker, asked.text):
        verb_at = asked.held(said.sentence).get(asked.words[0])
        coverage = asked.coverage(said.sentence)
        if (
            verb_at is not None
            and coverage >= LEAST_COVERAGE
            and asked.has_particulars_in(f"{said.sentence} {said.memory.speaker or ''}")
            and not has_another_head(asked.text, said.sentence)
            and not asked.is_reversed_in(said.sentence)
        ):
            names = mentions(said.memory, said.sentence, walker)
            names = [n for n in names if n.may_be_someone and n.node.key not in known]
            doers = sorted((n for n in names if n.leads and n.at <= verb_at), key=lambda n: n.at)
            together = [n for n in doers if doers[-1].at - n.at <= len(f"{n.node.name} and ")]
            for named in together or [each for each in names if each.pointed_to]:
                paths.setdefault(named.node.key, _path(said, named, 0.9 * coverage))
    return list(paths.values())


def _path(said: _Said, named: Mention, strength: float) -> Path:
    return Path(Candidate.of(named.node), round(strength, 2), [], (said.memory.id, said.sentence))
