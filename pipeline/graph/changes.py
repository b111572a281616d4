"""Ends a fact, where a later text among those retrieved says it is over."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language import sentences
from thence.pipeline.language.facts import find_denials
from thence.pipeline.language.questions.wording import read_predicate
from thence.pipeline.store.memories import fact_key
from thence.pipeline.values.evidence import Found
from thence.pipeline.values.normal import name_key
from thence.schemas.events import Relation
from thence.schemas.memories import Fact, Memory

_ONE_EACH = frozenset({"employ", "place", "supervise"})
"""Someone has one of these at a time, as a rule."""
_HELD_BY_ONE = frozenset({"own", "lead", "maintain"})
_LEFT_BEHIND = _ONE_EACH | _HELD_BY_ONE | {"member", "work on"}

_MOVES = frozenset({"moved_to", "relocated_to", "took_over", "taken_over"})
_NOW = re.compile(r"\b(?:now|correction|instead)\b", re.IGNORECASE)
_BESIDES = re.compile(r"\b(?:also|too|as well|both|together|jointly|with)\b", re.IGNORECASE)


class _News(NamedTuple):
    memory: Memory
    relation: Relation
    denied: bool = False

    def ends(self, fact: Fact) -> bool:
        if self.denied:
            return fact_key(fact) == fact_key(self.relation)
        if fact.origin != "text":
            return False
        same_subject = name_key(fact.subject) == name_key(self.relation.subject)
        same_object = name_key(fact.object) == name_key(self.relation.object)
        old, new = _families(fact), _families(self.relation)
        if "leave" in new:
            return same_subject and same_object and bool(old & _LEFT_BEHIND or _is_in(fact))
        if same_subject and not same_object:  # to move to the third floor is not to leave Oslo
            alike = fact.object.islower() == self.relation.object.islower()
            return alike and bool(old & new & _ONE_EACH)
        return same_object and not same_subject and bool(old & new & _HELD_BY_ONE)


def with_changes(found: Sequence[Found], allowed: Constraints) -> list[Found]:
    """`found`, with each such fact marked as replaced. Only a denial ends a stated relation."""
    if not any(item.memory.relations for item in found):
        return list(found)
    news = [
        each
        for memory in (item.memory for item in found if item.memory.kind in ("note", "message"))
        if memory.independent and not allowed.refuses_memory(memory)
        for each in _news(memory)
    ]
    return [_ended(item, news) for item in found] if news else list(found)


def _news(memory: Memory) -> Iterator[_News]:
    for relation in find_denials(memory.content, memory.speaker):
        yield _News(memory, relation, denied=True)
    for fact in (each for each in memory.relations if each.origin == "text"):
        if fact.predicate in _MOVES or "leave" in _families(fact) or _holds_now(fact, memory):
            yield _News(memory, fact)


def _holds_now(fact: Fact, memory: Memory) -> bool:
    """To say "now" replaces something. To say "now also" does not."""
    if not _NOW.search(memory.content):
        return False
    said = (each for each in sentences(memory.content) if fact.object in each)
    return any(_NOW.search(each) and not _BESIDES.search(each) for each in said)


def _families(relation: Relation) -> set[str]:
    """Those in which its subject is the one who owns, leads or lives, or works for someone."""
    roles = read_predicate(relation.predicate).roles
    return {role.family for role in roles if role.first != (role.family in ("employ", "supervise"))}


def _is_in(fact: Fact) -> bool:
    return fact.predicate in ("is_on", "is_in", "is_at")


def _ended(item: Found, news: list[_News]) -> Found:
    memory, facts = item.memory, []
    later = [each for each in news if each.memory.time >= memory.time and each.memory is not memory]
    for fact in memory.relations:
        ends = [each.memory.time for each in later if fact.replaced_at is None and each.ends(fact)]
        facts.append(fact.model_copy(update={"replaced_at": min(ends)}) if ends else fact)
    return Found(memory=memory.model_copy(update={"relations": facts}), signals=item.signals)
