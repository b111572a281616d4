"""Takes a goal apart into whom it is about, when, and the rest, which is matched as text."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from thence.pipeline.index.keywords import query_keywords, term_id
from thence.pipeline.language.dates import Period, asks_when, find_periods
from thence.pipeline.language.matching import occurrences, tidy
from thence.pipeline.language.names import find_names
from thence.pipeline.language.siblings import (
    descriptions,
    has_another_modifier,
    has_another_number,
    identifiers,
)
from thence.pipeline.language.words import terms
from thence.pipeline.ranking import weights
from thence.pipeline.store.graph import Node
from thence.pipeline.values.normal import name_key
from thence.schemas.base import now
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningQuery

_A_WEEK = timedelta(weeks=1)
_POSSESSIVE = re.compile(r"['’]s\b")
_GREETING = re.compile(r"(?:^|[,.!?] |\b(?:hey|hi|hello|thanks|thank you|wow|oh|yeah) )$", re.I)
_GREETING_CHARS = 12
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_REQUEST = frozenset(terms("tell show give find list know describe summarize summarise happen"))
"""Words that ask, as in "tell me about Odile", and that no answer needs to hold."""


class Goal:
    def __init__(self, query: ReasoningQuery, named: Sequence[Node]) -> None:
        self.text = tidy(query.goal)
        self.speakers = _keys(node for node in named if node.speaks)
        self.names = _keys(node for node in named if not node.speaks)
        """With `speakers`, the keys of the entities that it names, and of their aliases."""

        rest = without_names(self.text, self.speakers)
        self.topic = rest if terms(rest) else self.text
        """The goal without the speakers that it names. People do not say their own names."""

        asked = terms(self.topic)
        in_names = terms(" ".join(sorted(self.names)))
        self.keywords = query_keywords([*asked, *in_names])
        self.speaker_keywords = query_keywords(terms(" ".join(sorted(self.speakers))))

        dates = find_periods(self.text, query.constraints.as_of or now())
        self.periods = [period for period, _, _ in dates]
        self._asks_when = asks_when(self.text)
        in_dates = terms(" ".join(self.text[start:end] for _, start, end in dates))

        proper = [entity.name for entity in find_names(self.topic)] + identifiers(self.topic)
        # An acronym is as often a topic (API, SQL) as the name of one thing.
        self._specific = bool(self.speakers) or not all(n.isalpha() and n.isupper() for n in proper)
        self._name_terms = {term_id(term) for n in (*proper, *self.names) for term in _telling(n)}
        other = set(asked).difference(_REQUEST, in_names, in_dates, terms(" ".join(proper)))
        self._asked_terms = {term_id(term) for term in other} or self._name_terms
        self._phrases = descriptions(self.text)
        self._numbered = any(map(str.isdigit, self.text))
        self._folded = self.text.casefold()

    def mentions(self, key: str) -> bool:
        return key in self._folded and next(occurrences(self.text, key), None) is not None

    def signals(self, memory: Memory, held: Sequence[int]) -> dict[str, float]:
        """How a memory matches, beyond the index's scores. `held` are its term ids."""
        subject = self._subject(memory)
        named = not self._name_terms.isdisjoint(held) or bool(
            memory.actor and name_key(memory.actor) in self.names
        )
        asked = self._asked_terms
        timed = self.periods or self._asks_when
        told = _told(memory) if timed else []
        date = max((_closeness(period, memory, told) for period in self.periods), default=0.0)
        return {
            "length": len(held),
            "terms": len(asked.intersection(held)) / len(asked) if asked else date == 1,
            "name": named,
            "subject": subject,
            "unnamed": self._specific and not named and not subject,
            "another": self._is_about_another(memory, held),
            "sibling": self._numbered and has_another_number(self.text, memory.content),
            "date": date,
            "when": self._asks_when and bool(told),
        }

    def titles(self, about: dict[str, list[str]]) -> dict[str, float]:
        """For memories and their subjects: how surely the goal names what each is about."""
        keys = {key for some in about.values() for key in some}
        keys = {key for key in keys if key in self.names or self.mentions(key)}
        longer = keys | self.names
        sureness = {
            key: weights.PLAIN_TITLE if key in self.text and not self.text.islower() else 1.0
            for key in keys
            if key in self.names or not any(key != other and key in other for other in longer)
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
        if any(name_key(entity.name) in self.speakers for entity in memory.entities):
            return 1.0
        text = tidy(memory.content)
        places = (place for key in self.speakers for place in occurrences(text, key))
        if any(not memory.speaker or not _is_address(text, *place) for place in places):
            return 1.0
        return weights.IMPERSONAL * (name_key(memory.actor or "") in self.speakers)

    def _is_about_another(self, memory: Memory, held: Sequence[int]) -> bool:
        """The goal says "the payroll service", and this speaks only of a ledger service.

        Or it shares other words with the goal, such as "owns", and none with any such phrase.
        """
        if not self._phrases:
            return False
        if all(term_id(word) not in held for phrase in self._phrases for word in phrase):
            return not self._asked_terms.isdisjoint(held) and self._name_terms.isdisjoint(held)
        headed = any(term_id(head) in held for _, head in self._phrases)
        return headed and has_another_modifier(self.text, memory.content)


def _keys(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset(key for node in nodes for key in node.spellings)


def _telling(name: str) -> list[str]:
    """The terms that show a text to be about `name`. The "shard" of shard-17 does not."""
    words = terms(name.casefold())
    parted = [word for word in terms(name) if "_" in word]  # `StaleLease` as `stale_lease`
    return [*([word for word in words if not word.isalpha()][-1:] or words), *parted]


def without_names(text: str, keys: frozenset[str]) -> str:
    for key in sorted(keys, key=lambda key: (-len(key), key)):
        for start, end in reversed(list(occurrences(text, key))):
            possessive = _POSSESSIVE.match(text, end)
            text = text[:start] + text[possessive.end() if possessive else end :]
    return " ".join(text.split())


def _is_address(text: str, start: int, end: int) -> bool:
    """What opens with "Thanks, Odile!" is said to her, and tells nothing about her."""
    if text[end : end + 2].strip()[:1] not in ("", ",", ".", "!", "?", "-", ":"):
        return False
    return _GREETING.search(text, max(start - _GREETING_CHARS, 0), start) is not None


def _told(memory: Memory) -> list[Period]:
    return [each.period for each in find_periods(memory.content, _wall_clock(memory))]


def _wall_clock(memory: Memory) -> datetime:
    """A goal's days are UTC days, and "10 March" in it means the speaker's 10 March."""
    return memory.local_time.replace(tzinfo=UTC)


def _closeness(period: Period, memory: Memory, told: Sequence[Period]) -> float:
    """By the times that it tells of, such as "yesterday", and by when it was said."""
    days = period.days_outside(_wall_clock(memory))
    said = float(0.5 ** (days / weights.DAYS_AFTER if days >= 0 else -days / weights.DAYS_BEFORE))
    if not told:
        return said
    meeting = [each for each in told if period.overlaps(each)]
    if any(each.length <= max(period.length, _A_WEEK) for each in meeting):
        return 1.0
    return max(weights.TOLD_WIDER * bool(meeting), weights.TOLD_OTHER * said)
