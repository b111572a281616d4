"""The lessons whose instructions, written down, would prevent most of a cause's failed calls."""

from collections.abc import Sequence

from thence.advice.criteria import meets
from thence.pipeline.lessons.attempts import Attempt
from thence.schemas.base import digest
from thence.schemas.lessons import Rule
from thence.schemas.overview import SuggestedFix

MOST_FIXES = 5
_LEAST_GAIN = 2
"""Calls that a further sentence must add, to be worth its room in a description."""


def suggest(
    failed: Sequence[Attempt], rules: Sequence[Rule]
) -> tuple[list[SuggestedFix], set[str]]:
    """What prevents these calls or, failing that, what mends them; and the calls of the first.

    Each sentence is the one that covers most of the calls that those before it leave.
    """
    errors = {each.id: (each.tool, digest(each.error or "")) for each in failed}
    kinds = set(errors.values())
    known = [rule for rule in rules if (rule.tool, rule.error_digest) in kinds]
    known.sort(key=lambda rule: (-rule.failures, rule.lesson_id))
    covers = [
        (rule, {each.id for each in failed if meets(rule.condition, each.situation)})
        for rule in known
        if rule.kind == "precondition"
    ]
    left, chosen = set(errors), list[tuple[Rule, set[str]]]()
    while covers and len(chosen) < MOST_FIXES:
        rule, calls = max(covers, key=lambda pair: len(pair[1] & left))
        if len(calls & left) < (_LEAST_GAIN if chosen else 1):
            break
        chosen.append((rule, calls & left))
        left -= calls
    if not chosen:
        return [_fix(rule, None) for rule in known if rule.kind == "remedy"][:1], set()
    return [_fix(rule, len(calls) / len(failed)) for rule, calls in chosen], chosen[0][1]


def _fix(rule: Rule, share: float | None) -> SuggestedFix:
    # A tool that never works may not exist, and then has no description.
    never = any(
        test.kind in ("always", "unknown_tool") or test.field == "tool" for test in rule.condition
    )
    return SuggestedFix(
        text=rule.advice or rule.brief,
        place="prompt" if never else "tool",
        share=share,
        lesson_id=rule.lesson_id,
    )
