"""Finds who a plain note or message points to, where no edge says so."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.graph.entity_types import is_person
from thence.pipeline.graph.mentions import Mention, mentions
from thence.pipeline.graph.walker import Walker
from thence.pipeline.language import sentences
from thence.pipeline.language.matching import aligned, tidy
from thence.pipeline.language.questions.sentences import Asked, is_plain_statement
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

REFERRAL = 1.0
"""And what it is worth to be told whom to ask."""

LEAST_COVERAGE = 0.66
"""The share of a question's words that a sentence needs, to be taken as its answer."""

SENTENCE_CHARS = 400
_MEMORIES = 24
_SENTENCES = 12
_MEASURED = 6
_WORTH_MEASURING = 0.25

_REFERS = re.compile(r"(?i)\b(?:ask|contact|ping|(?:talk|speak|go|goes|out) to) $")
_OBJECT_WANTED = re.compile(r"(?i)\bwhom\b|\bwho (?:do|does|did|will|has|have) (?!the \w+ \w+\?)")


class _Said(NamedTuple):
    memory: Memory
    sentence: str
    cosine: float


def quotable(found: Sequence[Found], walker: Walker) -> list[Found]:
    """The notes and messages that may be quoted, the closest in meaning first."""
    usable = [
        item
        for item in found
        if item.memory.kind in ("note", "message")
        and item.memory.independent
        and not item.signals.get("sibling")
        and not walker.allowed.refuses_memory(item.memory)
    ]
    return sorted(usable, key=lambda item: (-item.signals.get("meaning", 0.0), item.memory.id))


def _statements(found: Sequence[Found], walker: Walker, goal: str = "") -> Iterator[_Said]:
    usable = [item for item in quotable(found, walker) if not item.signals.get("another")]
    for memory, signals in ((item.memory, item.signals) for item in usable[:_MEMORIES]):
        parts = [tidy(part) for part in sentences(own_words(memory.content))[:_SENTENCES]]
        for part in parts:
            plain = len(part) <= SENTENCE_CHARS and is_plain_statement(part, goal)
            if plain and walker.allowed.allows_quoting(memory, part):
                yield _Said(memory, part, signals.get("meaning", 0.0))


def _is_referral(said: _Said, named: Mention) -> bool:
    return bool(_REFERS.search(aligned(said.sentence)[: named.at]))


def _read_names(said: Sequence[_Said], walker: Walker) -> None:
    """Read them all in one round trip."""
    walker.nodes(name_key(e.name) for s in said for e in (*s.memory.entities, *s.memory.mentions))


def named_beside(
    topic: Topic,
    found: Sequence[Found],
    wanted: Callable[[Node, bool], bool],
    walker: Walker,
    model: "Embedder",
) -> list[Path]:
    """Whoever a sentence on the topic is about."""
    said = list(_statements(found, walker))
    # How close a memory is to the goal depends on the asking too, so the best are measured again.
    likely = [each.sentence for each in said if each.cosine >= _WORTH_MEASURING][:_MEASURED]
    vectors = model.embed([topic.text, *likely])
    cosines = dict(zip(likely, map(float, vectors[1:] @ vectors[0]), strict=True))
    judged = topic.closeness([(each.sentence, cosines.get(each.sentence, 0.0)) for each in said])
    related = [pair for pair in zip(said, judged, strict=True) if topic.accepts(pair[1])]
    _read_names([each for each, _ in related], walker)
    paths = []
    for each, closeness in related:
        for named in mentions(each.memory, each.sentence, walker):
            if wanted(named.node, named.may_be_someone and not _is_the_topic(named, topic, model)):
                central = named.leads or named.pointed_to
                weight = REFERRAL if _is_referral(each, named) else MENTION
                strength = closeness * (weight if central else weight / 2)
                quote = (each.memory.id, each.sentence)
                paths.append(Path(Candidate.of(named.node), round(strength, 2), [], quote))
    return paths


def _is_the_topic(named: Mention, topic: Topic, model: "Embedder") -> bool:
    """In "Postgres is slow", a name acts, but it is no one to ask about databases."""
    name, subject = model.embed([named.node.name, topic.text])
    return not is_person(named.node) and float(name @ subject) >= LEAST_COSINE


def said_to_be(asked: Asked, found: Sequence[Found], walker: Walker) -> list[Path]:
    """The answers to a "who" question, from sentences that say the same in nearly its words."""
    if not asked.words:
        return []
    matching = []
    for said in _statements(found, walker, asked.text):
        held = asked.held(said.sentence)
        beside = " ".join([said.sentence, said.memory.speaker or ""])
        if (
            asked.words[0] in held
            and len(held) >= LEAST_COVERAGE * len(asked.words)
            and asked.has_particulars_in(beside)
            and not has_another_head(asked.text, said.sentence)
            and not asked.is_reversed_in(said.sentence)
            and not asked.is_edge_of(said.memory)
        ):
            matching.append((len(held) / len(asked.words), held[asked.words[0]], said))
    best = max((coverage for coverage, _, _ in matching), default=0.0)
    matching = [match for match in matching if match[0] == best]
    _read_names([said for _, _, said in matching], walker)
    asked_about = {each.key for each in asked.named}
    paths: dict[str, Path] = {}
    for coverage, verb_at, said in matching:
        names = mentions(said.memory, said.sentence, walker)
        others = [each for each in names if each.node.key not in asked_about]
        for named in _in_the_asked_role(others, verb_at, asked):
            quote = (said.memory.id, said.sentence)
            strength = round(0.9 * coverage, 1)
            paths.setdefault(named.node.key, Path(Candidate.of(named.node), strength, [], quote))
    return list(paths.values())


def _in_the_asked_role(names: list[Mention], verb_at: int, asked: Asked) -> list[Mention]:
    if asked.named and _OBJECT_WANTED.search(asked.text):
        return [n for n in names if n.at > verb_at and n._replace(leads=True).may_be_someone]
    names = [named for named in names if named.may_be_someone]
    pointed_to = [named for named in names if named.pointed_to]
    doers = [named for named in names if named.leads and named.at <= verb_at]
    nearest = max((named.at for named in doers), default=0)
    together = [named for named in doers if nearest - named.at <= len(named.node.name) + 5]
    return together or pointed_to
