"""The conditions that a question sets, and which of them make the part that is counted.

"What share of Ana's runs failed?" and "What share of failed runs were Ana's?" have the same two.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.pipeline.language.questions.figures.vocabulary import GOVERNING, HAVING, JOINERS
from thence.schemas.figures import Condition, Subject

Placed = dict[int, Condition]
"""Conditions by the place of their first tag."""

_NAMED = ("tool", "error", "actor", "user", "task", "run")
_OPPOSITE = {"success": "failure", "failure": "success"}


def conditions_of(sentence: Sentence, subject: Subject) -> Placed:
    """Alternatives such as "A or B" are one."""
    found: Placed = {}
    for at, new in _each_condition(sentence, subject):
        # A run can call both of two tools. Nothing has two actors or two results at once.
        alike = [
            (place, old)
            for place, old in found.items()
            if old.on == new.on and (old.clause == new.clause or not new.on_calls)
        ]
        for place, old in alike:
            if old.negated != new.negated:
                raise UnreadError  # how far does the "not" reach?
            found[place] = replace(old, values=tuple(dict.fromkeys(old.values + new.values)))
        if not alike:
            if found and any(each.text == "or" for each in sentence.tags[max(found) : at]):
                raise UnreadError  # a request has no way to say "failed or called search"
            found[at] = new
    return found


def _each_condition(sentence: Sentence, subject: Subject) -> Iterator[tuple[int, Condition]]:
    clause, negated = 0, False
    for at, (role, value, text) in enumerate(sentence.tags):
        if role == "not" or text in JOINERS:
            negated ^= role == "not"
            # In "where search never failed", the denial is of search's calls alone.
            clause += subject == "runs" and (role, sentence[at - 1].role) != ("not", "tool")
        elif role in (*_NAMED, *RESULTS, "errors"):
            on: Any = role if role in _NAMED else _whose_result(sentence, at, subject)
            value = value if role in _NAMED else "failure" if role == "errors" else role
            if negated and role not in _NAMED and (on == "outcome" or subject == "calls"):
                value, negated = _OPPOSITE.get(value), False  # what has no result did neither
            yield at, Condition(on, (value,), negated, clause)
            negated = False
    if negated:
        raise UnreadError


def _whose_result(sentence: Sentence, at: int, subject: Subject) -> Literal["outcome", "status"]:
    """Whether it is a run that fails or succeeds here, or a call."""
    had = sentence.is_failure_noun(at) and sentence.before(at, "not", "bound").text in HAVING
    if had or sentence[at].role == "errors" or sentence[at].value == "call":
        return "status"
    # The noun after it, or else the nearest since the last verb that is no object.
    since = max((place for place in sentence.places(*RESULTS) if place < at), default=-1)
    for noun in (at + 1, *range(at - 1, since, -1)):
        lead = sentence.before(noun, *RESULTS, "tool", "error", "not", "bound", "count")
        governed = lead.role == "use" or lead.text in GOVERNING | HAVING
        acts = noun > at or not governed or sentence[noun + 1].text in ("that", "which")
        if acts and (sentence[noun].role == "runs" or sentence.is_of_calls(noun)):
            return "status" if sentence.is_of_calls(noun) else "outcome"
    return "status" if subject == "calls" else "outcome"


def counted_part(sentence: Sentence, subject: Subject, free: Placed, *, of_whole: bool) -> Placed:
    """Those of the `free` conditions that are counted. With `of_whole`, some have to be."""
    own = ("outcome",) if subject == "runs" else ("status", "error")
    for at in (at for at, each in free.items() if each.on in own):
        if at == max(free) or not _describes_the_whole(sentence, at):
            return {k: c for k, c in free.items() if k == at or (k > at and c.on in own)}
    if not free or sentence.places("bound"):
        return {}
    last = free[max(free)]
    if subject == "runs" and last.on_calls:
        return {at: c for at, c in free.items() if c.on_calls and c.clause == last.clause}
    return {max(free): last} if of_whole else {at: c for at, c in free.items() if c.on in own}


def _describes_the_whole(sentence: Sentence, at: int) -> bool:
    """True for "failed" in "of the failed runs" and "of the runs that failed"."""
    heads = sentence.is_failure_noun(at) and sentence.before(at, "actor", "tool").role == "share"
    before_a_noun = sentence[at + 1].role in ("runs", "calls", "tool")
    return heads or before_a_noun or sentence[at - 1].text in ("that", "which")
