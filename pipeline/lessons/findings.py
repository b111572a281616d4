"""A condition under which calls fail, with its evidence, before it is worded."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, cast

from thence.advice.criteria import meets
from thence.advice.doubt import spoils_alternative
from thence.advice.parts import CallPart, Role
from thence.pipeline.lessons.attempts import Attempt
from thence.schemas.lessons import Criterion, Rule

RIGHT_CALLS = 0.85
"""The share of a rule's warnings that must be right."""


class Mend(NamedTuple):
    advice: str
    """It takes the place of the condition's own wording."""
    brief: str = ""
    instead: Criterion | None = None
    sources: Sequence[Attempt] = ()
    """Calls that show it to work."""
    met: str = "with the latter"
    """How the calls that failed are spoken of."""


class Finding(NamedTuple):
    condition: list[Criterion]
    met: list[Attempt]
    """The calls that meet it, the earliest first."""
    others: list[Attempt]
    error: str
    """The kind that it explains."""
    lately: bool = False
    """Only recent calls were counted: before those, it did not hold."""
    mend: Mend | None = None

    @property
    def failures(self) -> list[Attempt]:
        return [each for each in self.met if each.error]

    @property
    def banned(self) -> CallPart | None:
        """The word that it is against, if it is against one."""
        test, *more = self.condition
        if test.kind == "uses" or (test.kind == "is" and not more):
            role = cast(Role, test.field or "value")
            return CallPart(role, test.values[0], test.argument or "", test.other or "")
        return None

    @property
    def is_right(self) -> bool:
        return len(self.failures) >= max(RIGHT_CALLS * len(self.met), 1)


def finding(condition: list[Criterion], attempts: Sequence[Attempt], error: str = "") -> Finding:
    """What these calls show of a condition. By default it explains its commonest error."""
    sides: dict[bool, list[Attempt]] = {True: [], False: []}
    for attempt in attempts:
        sides[meets(condition, attempt.situation)].append(attempt)
    errors = Counter(each.error for each in sides[True] if each.error)
    error = error or next((kind for kind, _ in errors.most_common(1)), "")
    return Finding(condition, sides[True], sides[False], error)


def is_suspended(rule: Rule, met: Sequence[Attempt], attempts: Sequence[Attempt]) -> bool:
    """Whether the latest word on a rule is against it: a call that met it worked, or one that
    took its advice failed for that. It holds again once a call that meets it has failed."""
    if met and met[-1].error is None:
        return True
    for attempt in reversed(attempts) if rule.instead else ():
        if met and attempt.when <= met[-1].when:
            break
        if attempt.error and spoils_alternative(
            rule, attempt.situation, attempt.error, attempt.cause
        ):
            return True
    return False
