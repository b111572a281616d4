"""Takes a goal apart into whom it is about, when, and the rest, which is matched as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from thence.pipeline.index.keywords import term_id
from thence.pipeline.ranking import weights
from thence.pipeline.store.graph import Node
from thence.pipeline.text.dates import Period, find_periods
from thence.pipeline.text.matching import occurrences, tidy
from thence.pipeline.text.normal import name_key
from thence.pipeline.text.words import is_mostly_latin, terms
from thence.schemas.base import now
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningQuery

_POSSESSIVE = re.compile(r"['’]s\b")
_GREETING = re.compile(r"(?:^|[,.!?] |\b(?:hey|hi|hello|thanks|thank you|wow|oh|yeah) )$", re.I)
_REQUEST = frozenset(terms("tell show give find list know describe summarize summarise please"))
"""Words that ask, as in "tell me about Odile", and that no answer needs to hold."""

_GREETING_CHARS = 12
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


class Wording(NamedTuple):
    """Text to match, by meaning and by keywords."""

    text: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Goal:
    text: str
    folded: str
    whole: Wording
    topic: Wording
    """The goal without the speakers that it names. People do not say their own names."""
    names: frozenset[str]
    """The keys of the named entities that are not speakers, aliases included."""
    name_terms: frozenset[int]
    other_terms: frozenset[int]
    """The ids of the topic's terms: those that are parts of names, and the rest."""
    speakers: frozenset[str]
    """The keys of the named speakers, aliases included."""
    periods: tuple[Period, ...]
    foreign: bool

    @classmethod
    def read(cls, query: ReasoningQuery, named: Sequence[Node]) -> "Goal":
        text = tidy(query.goal)
        speakers = frozenset(key for node in named if node.speaks for key in node.spellings)
        dates = find_periods(text, query.constraints.as_of or now())
        others = [node for node in named if not node.speaks]
        rest = _without(text, speakers)
        if not terms(rest):  # "Who is Odile?"
            rest = text
        topic = _wording(rest, others)
        in_names = set(_distinct_terms(" ".join(key for n in named for key in n.spellings)))
        asked = set(_distinct_terms(rest)) - _REQUEST
        return cls(
            text=text,
            folded=text.casefold(),
            whole=_wording(text, named),
            topic=topic,
            names=frozenset(key for node in others for key in node.spellings),
            name_terms=frozenset(map(term_id, in_names.intersection(topic.terms))),
            other_terms=frozenset(map(term_id, asked - in_names)),
            speakers=speakers,
            periods=tuple(period for period, _, _ in dates),
            foreign=not is_mostly_latin(text),
        )

    def signals(self, memory: Memory, held: Sequence[int]) -> dict[str, float]:
        """How a memory matches, beyond the index's scores. `held` are its term ids."""
        asked = self.other_terms or self.name_terms
        return {
            "length": float(len(held)),
            "terms": len(asked.intersection(held)) / len(asked) if asked else 0.0,
            "name": float(not self.name_terms.isdisjoint(held)),
            "subject": self._subject(memory),
            "date": max((_closeness(period, memory) for period in self.periods), default=0.0),
            "foreign": float(self.foreign),
        }

    def titles(self, about: dict[str, list[str]]) -> dict[str, float]:
        """For memories and their subjects: how surely the goal names what each is about."""
        keys = {key for some in about.values() for key in some if self.mentions(key)}
        longer = keys | self.names
        sureness = {
            key: 1.0 if key not in self.text or self.text.islower() else weights.PLAIN_TITLE
            for key in keys
            if not any(key != other and key in other for other in longer)
        }
        return {
            memory_id: max((sureness.get(key, 0.0) for key in some), default=0.0)
            for memory_id, some in about.items()
        }

    def _subject(self, memory: Memory) -> float:
        if not self.speakers:
            return 0.0
        if memory.speaker and name_key(memory.speaker) in self.speakers:
            return 1.0 if _FIRST_PERSON.search(memory.content) else weights.IMPERSONAL
        if memory.actor and name_key(memory.actor) in self.speakers:
            return weights.IMPERSONAL
        if any(name_key(entity.name) in self.speakers for entity in memory.entities):
            return 1.0
        text = tidy(memory.content)
        places = (place for key in self.speakers for place in occurrences(text, key))
        return float(any(not memory.speaker or not _is_address(text, *place) for place in places))

    def mentions(self, key: str) -> bool:
        return key in self.folded and next(occurrences(self.text, key), None) is not None


def _wording(text: str, named: Sequence[Node]) -> Wording:
    """A named entity is looked for under each of its names."""
    spellings = [key for node in named if len(node.spellings) > 1 for key in node.spellings]
    return Wording(text, _distinct_terms(" ".join([text, *spellings])))


@lru_cache(maxsize=64)
def _distinct_terms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(terms(text)))


def _without(text: str, keys: frozenset[str]) -> str:
    for key in sorted(keys, key=lambda key: (-len(key), key)):
        for start, end in reversed(list(occurrences(text, key))):
            possessive = _POSSESSIVE.match(text, end)
            text = text[:start] + text[possessive.end() if possessive else end :]
    return " ".join(text.split())


def _is_address(text: str, start: int, end: int) -> bool:
    """ "Thanks, Odile!" is said to her, and tells nothing about her."""
    if text[end : end + 2].strip()[:1] not in ("", ",", ".", "!", "?", "-", ":"):
        return False
    return _GREETING.search(text, max(start - _GREETING_CHARS, 0), start) is not None


def _closeness(period: Period, memory: Memory) -> float:
    days = period.days_outside(memory.time)
    closeness = 0.5 ** (days / weights.DAYS_AFTER if days >= 0 else -days / weights.DAYS_BEFORE)
    return round(float(closeness), 3)
