"""Every kind of test that a rule can hold, and whether a call meets some."""

from collections.abc import Iterable

from thence.advice.criteria import of_the_call as call
from thence.advice.criteria import of_the_run as run
from thence.advice.criteria.kind import Kind, Test
from thence.advice.situation import Situation
from thence.schemas.lessons import CriterionKind

KINDS: dict[CriterionKind, Kind] = {
    kind.name: kind
    for kind in (
        call.ALWAYS, call.UNKNOWN_TOOL, call.MISSING, call.USES, call.RUNS, call.SAME,
        call.RELATIVE, run.UNSEEN, run.BEFORE, run.SHOWN, run.SHOWN_OTHERWISE, call.IS,
        run.SINCE, run.AFTER, run.LAST_USED_BY, call.EXCEEDS, run.EXCEEDS_SHOWN, call.ABOVE,
        call.BELOW, call.LIKE, call.UNLIKE, call.SHAPED, call.LONGER, call.GIVEN, call.OUTSIDE,
        call.SHAPE, call.HAS_WORD, run.TAKEN,
    )
}  # fmt: skip
"""In order of preference. Where two tests pick the same calls, the first is likelier to be the
cause, or describes what failed where the second lists what has worked so far."""


def meets(condition: Iterable[Test], situation: Situation) -> bool:
    return all(KINDS[test.kind].holds(test, situation) for test in condition)
