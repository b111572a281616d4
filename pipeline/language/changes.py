"""Reads whether a later statement ends an earlier one. Wording alone decides; no model does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from thence.pipeline.language.english import NEGATION
from thence.pipeline.language.facts import find_denials
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.questions.wording import read_predicate
from thence.pipeline.language.words import terms
from thence.pipeline.values.normal import name_key, predicate_key
from thence.schemas.events import Relation
from thence.schemas.memories import Fact

_ENDED = re.compile(
    r"(?i)\b(?:no longer|any ?more|used to|stopped|quit|left|(?:gave|given) (?:up|away)|sold"
    r"|(?:got|gotten) rid|cancell?ed|called off|dropped|ditched|done with|(?:broken?|split) up)\b"
)
_NEWS = re.compile(
    rf"{_ENDED.pattern}|\b(?:now(?:adays)?|these days|instead|actually|after all|turns out"
    r"|(?:mov|relocat|switch|chang|swapp|replac|upgrad|downgrad|transferr|start|join|finish|end"
    r"|clos|resign|retir|promot|reschedul|postpon|renam|trad)ed|began|begun|bec[ao]me|bought"
    r"|lost|(?:took|tak(?:en|es|ing)) (?:up|over)|hand(?:ed|s|ing)? ?over|passed away|died"
    r"|correction|update|new|again)\b"
)
"""Words that say a state has begun, altered or ended."""
_DENIED = re.compile(rf"(?i)(?:{NEGATION})(?! longer|.*\bany ?more\b)")
_WHEN = set(terms("last week month year yesterday today"))
_NOW = re.compile(r"(?i)\b(?:now|correction|instead)\b")
_NO_CHANGE = re.compile(
    r"(?i)[?？]|\b(?:also|too(?=\W*$|,)|as well|both|together|jointly|in addition|if|unless|might"
    r"|(?-i:may)|maybe|perhaps|would|could|should|wish|almost|nearly|considering"
    r"|thinking (?:of|about))\b"
)
_ONE_EACH = frozenset({"employ", "place", "supervise"})
"""Someone has one of these at a time, as a rule."""
_HELD_BY_ONE = frozenset({"own", "lead", "maintain"})
_LEFT_BEHIND = _ONE_EACH | _HELD_BY_ONE | {"member", "work on"}
_MOVES = frozenset({"moved_to", "relocated_to", "took_over", "taken_over"})


def tells_of_change(text: str) -> bool:
    return _NEWS.search(text) is not None


def leaves_standing(sentence: str) -> bool:
    """Whether it only adds, asks or supposes, as "I speak Polish too" does."""
    return _NO_CHANGE.search(sentence) is not None


def takes_back(earlier: str, later: str) -> bool:
    """Whether a clause ends or denies `earlier`, and has no word of its own: "Sold the Civic"."""
    said = set(terms(earlier))
    for clause in re.split("[,;] | and | but ", later):
        ended, denied = bool(_ENDED.search(clause)), bool(_DENIED.search(clause))
        rest = set(terms(_ENDED.sub("", clause))) - _WHEN
        if ended != denied and rest and (rest <= said if ended else rest == said):
            return not (leaves_standing(later) or _ENDED.search(earlier) or _DENIED.search(earlier))
    return False


class News(NamedTuple):
    """A relation that a text denies, or gives as a change."""

    relation: Relation
    denied: bool = False

    def ends(self, fact: Fact) -> bool:
        """Only a denial ends a relation that its sender stated."""
        same_subject = name_key(fact.subject) == name_key(self.relation.subject)
        same_object = name_key(fact.object) == name_key(self.relation.object)
        if self.denied:
            same_predicate = predicate_key(fact.predicate) == self.relation.predicate
            return same_subject and same_object and same_predicate
        if fact.origin == "stated":
            return False
        old, new = families(fact.predicate), families(self.relation.predicate)
        if "leave" in new:
            inside = fact.predicate in ("is_on", "is_in", "is_at")
            return same_subject and same_object and bool(old & _LEFT_BEHIND or inside)
        if same_subject and not same_object:  # to move to the third floor is not to leave Oslo
            alike = fact.object.islower() == self.relation.object.islower()
            return alike and bool(old & new & _ONE_EACH)
        return same_object and not same_subject and bool(old & new & _HELD_BY_ONE)


def find_news(text: str, speaker: str | None, facts: list[Fact]) -> Iterator[News]:
    """What a text denies, and those of the `facts` read from it that it gives as a change."""
    for relation in find_denials(text, speaker):
        yield News(relation, denied=True)
    now = [each for each in sentences(text) if _NOW.search(each) and not leaves_standing(each)]
    for fact in (each for each in facts if each.origin == "text"):
        moves = fact.predicate in _MOVES or "leave" in families(fact.predicate)
        if moves or any(fact.object in each and " with " not in each for each in now):
            yield News(fact)


@lru_cache(maxsize=1_024)
def families(predicate: str) -> frozenset[str]:
    """Those in which its subject is the one who owns, leads or lives, or works for someone."""
    roles = read_predicate(predicate).key.roles
    return frozenset(r.family for r in roles if r.first != (r.family in ("employ", "supervise")))
