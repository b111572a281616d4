"""Which English verbs and participles state a fact, and the predicate that each gives."""

import re

from thence.pipeline.language.english import IRREGULAR, word_set

_LASTING = word_set(
    """own manage lead run maintain operate oversee handle head mentor supervise review support use
    know speak teach study live work report belong depend rely specialize specialise prefer call
    contain include store host serve replace require feed power join look"""
)
_HABITS = word_set("like love enjoy hate dislike play drink eat write build test deploy fix cover")
_UNREAL = word_set(
    """want plan intend need try tried seem appear ask tell consider refuse decline fail expect aim
    promise offer agree decide suggest mention feel mean sound get lack stop stopped cease reject
    apply applied planned schedule suppose nominate unqualified"""
)
_RELATIONAL = word_set(
    """responsible accountable fluent proficient expert good great strong familiar allergic
    dependent compatible part head owner lead manager director chair member author maintainer
    charge friends based born built"""
)
"""Words that name a relation even with no article before them: "is head of", "is fluent in"."""


def is_lasting(verb: str) -> bool:
    """Whether it tells of a lasting state. Only these are trusted after a subject with no name."""
    return not _LASTING.isdisjoint(_roots(verb))


def is_past(verb: str) -> bool:
    irregular = verb in IRREGULAR and verb != "goes"
    return irregular or verb.endswith("ed") or verb in ("was", "were", "had", "did", "been")


def is_habit(verb: str) -> bool:
    return not _HABITS.isdisjoint(_roots(verb))


def is_unreal(verb: str) -> bool:
    """Whether its object is only wished for, refused or spoken of."""
    return not _UNREAL.isdisjoint(_roots(verb))


def present(verb: str) -> str:
    """One predicate for "I live", "Ana lives" and "Ana is living". Other forms stay as they are."""
    stems = [verb[:-3], f"{verb[:-3]}e", verb[:-4]] if verb.endswith("ing") else [verb]
    forms = (
        re.sub("y$", "ie", each.replace("ch", "che")) + "s" for each in stems if each in _LASTING
    )
    return next(forms, verb)


def relation_word(words: list[str], *, after_article: bool) -> str | None:
    """What names the relation in the words between "is" and a preposition, if anything does."""
    last = words[-1]
    if is_unreal(last):
        return None
    if last.endswith("ing"):
        return present(last) if present(last) not in (last, "looks") else None
    if last.endswith("ed") or last in IRREGULAR or last in ("expert", "specialist"):
        return last
    return "_".join(words[-2:]) if after_article or last in _RELATIONAL else None


def _roots(verb: str) -> set[str]:
    stripped = (verb.removesuffix(ending) for ending in ("s", "es", "d", "ed"))
    return {*stripped, IRREGULAR.get(verb, verb), verb.replace("ies", "y")}
