"""The lessons whose instructions, written down, would prevent most of a cause's failed calls."""

from collections.abc import Sequence
from operator import attrgetter

from thence.advice.causes import rejects
from thence.advice.criteria import meets
from thence.advice.errors import NO_MESSAGE
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.witnesses import ANYONE
from thence.schemas.base import digest
from thence.schemas.lessons import Rule
from thence.schemas.overview import SuggestedFix

MOST_FIXES = 5
_LEAST_GAIN = 2
"""Calls that a further sentence must add, to be worth its room in a description."""


def suggest(
    failed: Sequence[Attempt], rules: Sequence[Rule]
) -> tuple[list[SuggestedFix], set[str]]:
    """What prevents these calls, else what mends them, else a warning; and the calls of the first.

    Each sentence is the one that covers most of the calls that those before it leave.
    """
    # Where two cover as much, one that names nothing wrong comes first.
    known = sorted(filter(attrgetter("advice"), rules), key=lambda r: (not r.brief, r.lesson_id))
    covers = [(rule, {each.id for each in failed if _covers(rule, each)}) for rule in known]
    left, chosen = {each.id for each in failed}, list[tuple[Rule, set[str]]]()
    while covers and len(chosen) < MOST_FIXES:
        rule, calls = max(covers, key=lambda pair: len(pair[1] & left))
        if len(calls & left) < (_LEAST_GAIN if chosen else 1):
            break
        chosen.append((rule, calls & left))
        left -= calls
    if not chosen:
        mends = (r for r in known if r.kind == "remedy" and any(_is_for(r, e) for e in failed))
        return [_fix(rule, None) for rule in mends][:1] or _warning(failed), set()
    return [_fix(rule, len(calls) / len(failed)) for rule, calls in chosen], chosen[0][1]


def _covers(rule: Rule, call: Attempt) -> bool:
    if rule.kind == "names" and rule.tool == call.tool:
        listed = rule.condition[0]
        return any(
            part.role == listed.field
            and listed.argument in (None, part.argument)
            and (listed.other or "") in part.within.split(", ")
            and part.word not in listed.values
            for part in call.blamed
            if rejects(call.cause, part)
        )
    foreseen = rule.kind == "precondition" and _is_for(rule, call)
    return foreseen and meets(rule.condition, call.situation)


def _is_for(rule: Rule, call: Attempt) -> bool:
    return rule.tool in (call.tool, "*") and rule.error_digest == digest(call.error or "")


def _warning(failed: Sequence[Attempt]) -> list[SuggestedFix]:
    """An error often states a rule that the tool's description left out."""
    mistakes = [each for each in failed if each.nature == "mistake"]
    error = mistakes and mistakes[0].error != NO_MESSAGE and mistakes[0].error
    if not (quoted := error and ANYONE.quoted(error, mistakes)):
        return []
    text = f"Before calling {failed[0].tool}, check that it will not fail with “{quoted}”."
    return [SuggestedFix(text=text, place="tool", share=None, lesson_id=None)]


def _fix(rule: Rule, share: float | None) -> SuggestedFix:
    # A tool that never works may not exist, and then has no description.
    never = any(
        test.kind in ("always", "unknown_tool") or test.field == "tool" for test in rule.condition
    )
    return SuggestedFix(
        text=rule.advice,
        place="prompt" if never else "tool",
        share=share,
        lesson_id=rule.lesson_id,
    )
