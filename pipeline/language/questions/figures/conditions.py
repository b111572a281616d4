"""Finds the conditions that a question sets, and whether each is on a run or on a call."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple, cast

from thence.pipeline.language.questions.figures import vocabulary
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.schemas.figures import Condition, Dimension, Subject

_OPPOSITE = {"success": "failure", "failure": "success"}
_OBJECT_OF = vocabulary.GOVERNING | vocabulary.HAVING


class Placed(NamedTuple):
    condition: Condition
    at: int
    """The place of its first tag."""


def conditions_of(sentence: Sentence, subject: Subject, ignored: Collection[int]) -> list[Placed]:
    """Every condition, in the order of the question. Alternatives such as "A or B" are one."""
    found: list[Placed] = []
    for placed in _each_condition(sentence, subject, ignored):
        new = placed.condition
        for place, (old, at) in enumerate(found):
            # A run can call both of two tools. Nothing has two actors or two results at once.
            both = subject == "runs" and new.on_calls and new.clause != old.clause
            listed = sentence.has_between(at, placed.at, ("or", "and", ","))
            if old.on == new.on and old.negated and not new.negated and listed:
                raise UnreadError  # how far does the "not" reach?
            alike = old.negated == new.negated
            if old.on == new.on and alike and not both:
                values = tuple(dict.fromkeys(old.values + new.values))
                found[place] = Placed(replace(old, values=values), at)
                break
        else:
            if found and sentence.has_between(found[-1].at, placed.at, ("or",)):
                raise UnreadError  # a request has no way to say "failed or called search"
            found.append(placed)
    return found


def _each_condition(
    sentence: Sentence, subject: Subject, ignored: Collection[int]
) -> Iterator[Placed]:
    clause, negated = 0, False
    with_verbs: set[int] = set()
    for at, each in enumerate(sentence.tags):
        if each.role == "not":
            negated = not negated
            # In "where search never failed", the denial is of search's calls alone.
            clause += subject == "runs" and sentence.before(at).role != "tool"
        elif each.text in vocabulary.JOINERS:
            clause += subject == "runs"
        elif at not in ignored and (
            found := _condition(sentence, at, subject, with_verbs, negated)
        ):
            negated = False
            yield Placed(replace(found, clause=clause), at)
    if negated:
        raise UnreadError


def _condition(
    sentence: Sentence, at: int, subject: Subject, with_verbs: set[int], negated: bool
) -> Condition | None:
    role, value = sentence[at][:2]
    if role in RESULTS or role == "errors":
        on = _whose_result(sentence, at, subject, with_verbs)
        result = "failure" if role == "errors" else role
        if negated and result in _OPPOSITE and (on == "outcome" or subject == "calls"):
            return Condition(on, (_OPPOSITE[result],))  # what has no result did neither
        return Condition(on, (result,), negated)
    if role in ("tool", "error", "actor", "user", "task", "run"):
        return Condition(cast("Dimension", role), value if role == "tool" else (value,), negated)
    return None


def _whose_result(
    sentence: Sentence, at: int, subject: Subject, with_verbs: set[int]
) -> Literal["outcome", "status"]:
    """Whether it is a run that fails or succeeds here, or a call."""
    word, following, runs = sentence[at], sentence[at + 1], sentence.places("runs")
    noun: int | None = None
    if word.role == "errors" or word.value == "call":
        return "status"
    if following.role == "runs" or sentence.is_of_calls(at + 1):  # "failed runs"
        noun = at + 1
    elif sentence.is_failure_noun(at) or word.text == "successes" or following.role == "share":
        if at - 1 in runs or sentence.is_of_calls(at - 1):  # "run failures"
            noun = at - 1
        elif following.role != "share" and any(
            sentence.has_between(run, at, vocabulary.HAVING) for run in runs
        ):
            return "status"  # "runs that had failures"
    elif nouns := _open_nouns(sentence, at, with_verbs):
        noun = nouns[-1]
        with_verbs.add(noun)
    of_calls = subject == "calls" if noun is None else sentence.is_of_calls(noun)
    return "status" if of_calls else "outcome"


def _open_nouns(sentence: Sentence, verb: int, with_verbs: set[int]) -> list[int]:
    """The nouns before a verb that may be its subject: no object, and with no verb as yet."""
    nouns = []
    for at in range(verb):
        acts = sentence[at].role in ("runs", "calls", "tool") or sentence[at].value == "tool"
        lead = sentence.before(at, *RESULTS, "tool", "error", "not", "bound", "count")
        is_object = lead.role == "use" or lead.text in _OBJECT_OF
        is_object &= sentence[at - 1].text not in ("do", "does", "did")
        relative = at == verb - 2 and sentence[verb - 1].text in ("that", "which")
        if acts and at not in with_verbs and (relative or not is_object):
            nouns.append(at)
    return nouns
