"""What one statement does to an earlier one, supposing that they are on the same thing."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from thence.pipeline.language import changes
from thence.pipeline.language.facts import find_relations
from thence.pipeline.language.names import find_names, tokenize
from thence.pipeline.language.passages import LONGEST_STATEMENT, assertions, is_question
from thence.pipeline.language.questions.sentences import states_edges
from thence.pipeline.language.quoting import FIRST_PERSON
from thence.pipeline.language.verbs import is_past
from thence.pipeline.language.voices import (
    is_of_another,
    is_personal,
    opening_name,
    same_voice,
    surely_same_voice,
)
from thence.pipeline.language.words import terms
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Fact, Memory

Force = Literal["replaces", "may_replace", "adds"]
"""The change is plain; or it is unclear whether the earlier one still holds; or both hold."""


@dataclass(frozen=True, eq=False)
class Said:
    """One sentence of a memory."""

    memory: Memory
    sentence: str

    def __eq__(self, other: object) -> bool:
        own = (self.memory.id, self.sentence)
        return isinstance(other, Said) and own == (other.memory.id, other.sentence)

    def __hash__(self) -> int:
        return hash((self.memory.id, self.sentence))

    @cached_property
    def personal(self) -> bool:
        return is_personal(self.memory, self.sentence)

    @cached_property
    def words(self) -> list[str]:
        return terms(self.sentence)

    @cached_property
    def facts(self) -> list[Fact]:
        return [
            Fact(**dict(each), origin="text")
            for each in find_relations(self.sentence, self.speaker)
        ]

    @property
    def speaker(self) -> str:
        return self.memory.user_id or self.memory.speaker or "I"


def may_lapse(memory: Memory, sentence: str) -> bool:
    """Whether a sentence could become untrue: it is no question, nor a mere order."""
    states = memory.kind != "task" or memory.user_id or FIRST_PERSON.search(sentence)
    short = len(sentence) <= LONGEST_STATEMENT
    return bool(states and short and terms(sentence)) and not is_question(sentence)


def reports_events(text: str) -> bool:
    """Whether it says that something has happened, which may imply a change in any words."""
    told = " ".join(assertions(text))
    return changes.tells_of_change(told) or any(map(is_past, tokenize(told.lower())))


def force_of(earlier: Said, later: Said) -> Force | None:
    """None where they are plainly about different people or things, or say the same."""
    if is_question(later.sentence) or earlier.sentence.casefold() == later.sentence.casefold():
        return None
    simple = not re.search(r"[,;]| (?:and|but|with) ", earlier.sentence)  # or more would be lost
    ended = simple and _ends_its_facts(earlier, later)
    if not _same_subject(earlier, later):
        unclear = not states_edges(earlier.memory) and _may_be_news_of(earlier, later)
        return "replaces" if ended else "may_replace" if unclear else None
    own = not (earlier.personal and is_of_another(earlier.sentence, later.sentence))
    if ended or (simple and own and changes.takes_back(earlier.sentence, later.sentence)):
        sure = not earlier.personal or surely_same_voice(earlier.memory, later.memory)
        return "replaces" if sure or earlier.memory.speaker else "may_replace"
    return _unclear(earlier, later)


def _ends_its_facts(earlier: Said, later: Said) -> bool:
    facts = earlier.facts
    news = list(changes.find_news(later.sentence, later.speaker, later.facts)) if facts else []
    return bool(news) and all(any(each.ends(fact) for each in news) for fact in facts)


def _same_subject(earlier: Said, later: Said) -> bool:
    if earlier.personal and same_voice(earlier.memory, later.memory):
        return True
    subject = opening_name(earlier.sentence)
    if earlier.personal and FIRST_PERSON.search(earlier.sentence):
        subject = name_key(earlier.memory.speaker or "")
        return bool(subject) and opening_name(later.sentence) == subject
    if subject:
        own = later.personal and name_key(later.memory.speaker or "") == subject
        return own or opening_name(later.sentence) == subject
    # "The standup is at nine": the later one must open with the same thing, whoever says it.
    wanted = set(earlier.words[:2]) if len(earlier.words) > 3 else set(earlier.words[:1])
    return wanted <= set(later.words[: len(wanted) + 2])


def _may_be_news_of(earlier: Said, later: Said) -> bool:
    """It tells of a change, and has the name that the earlier one opens with, or all but that."""
    name = set(terms(opening_name(earlier.sentence) or ""))
    rest = set(earlier.words) - name
    shared = name <= set(later.words) or (len(rest) > 1 and rest <= set(later.words))
    certain = not changes.leaves_standing(later.sentence)
    return bool(name) and shared and certain and changes.tells_of_change(later.sentence)


def _unclear(earlier: Said, later: Said) -> Force | None:
    if states_edges(earlier.memory) and states_edges(later.memory):
        mine, theirs = ({f.predicate for f in each.memory.relations} for each in (earlier, later))
        if mine.isdisjoint(theirs):
            return None  # where someone died is no news of whose parent they are
    if changes.leaves_standing(later.sentence):
        return "adds" if earlier.personal else None
    news = changes.tells_of_change(later.sentence)
    if earlier.facts and later.facts:
        old, new = earlier.facts[0], later.facts[0]
        if changes.News(new).ends(old):  # a second home or employer, with no word on the first
            return "may_replace"
        if not news or (changes.families(old.predicate) and changes.families(new.predicate)):
            return "adds" if earlier.personal else None
    if news:
        return "may_replace"
    names = {entity.name for entity in find_names(earlier.sentence)}
    elaborates = any(name in later.sentence for name in names)
    return "may_replace" if earlier.personal and not elaborates else "adds"
