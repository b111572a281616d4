"""What defines a kind of test. Checking, learning and wording all read the one definition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from thence.advice.situation import Situation
from thence.schemas.base import digest
from thence.schemas.lessons import Criterion, CriterionKind


class Sketch(NamedTuple):
    """A `Criterion` that is much cheaper to make and to hash, since the learner tries thousands."""

    kind: CriterionKind
    argument: str | None = None
    values: tuple[str, ...] = ()
    tool: str | None = None
    field: str | None = None
    other: str | None = None
    bound: float | None = None
    digests: tuple[str, ...] = ()

    def criterion(self) -> Criterion:
        return Criterion.model_validate(self._asdict())


Test = Criterion | Sketch
Suggest = Callable[[Situation], Iterable[Sketch]]


class Templates(NamedTuple):
    """Templates; `lessons/wording.py` fills them in."""

    advice: str
    clause: str
    """For when it is the second of two tests."""
    met: str = "that way"
    unmet: str = "otherwise"
    positive: bool = False
    """The advice says what to do, and so can go in a prompt."""


@dataclass(frozen=True)
class Kind:
    name: CriterionKind
    meaning: Callable[[Test, str, Situation], bool]
    """Given the test, the name of its argument and the call."""
    wording: Templates
    historic: bool = False
    """It asks about the run so far, so it cannot hold where that is unknown."""

    # Where the learner gets tests of this kind to try. It keeps those that `meaning` bears out.

    suggests: Suggest = lambda call: ()
    suggests_for_run: Suggest = lambda call: ()
    """Asked only of a run's last call, for tests that any of its calls might meet."""
    opposite_of: CriterionKind | None = None
    """It is tried in the place of each test of that kind, on the calls that do not meet that."""
    none_of: CriterionKind | None = None
    """It is tried with all the values of that kind which have worked."""
    measure: Callable[[str, Situation], float | None] | None = None
    """What a bound is set on, with its sign turned so that larger is further past it."""

    def holds(self, test: Test, call: Situation) -> bool:
        known = call.has_history or not self.historic
        return known and self.meaning(test, test.argument or "", call)


def value_digest(value: str) -> str:
    return digest(value, size=4)


def is_listed(value: str, test: Test) -> bool:
    return value in test.values or (bool(test.digests) and value_digest(value) in test.digests)


def is_above(these: Iterable[float], those: Iterable[float | None]) -> bool:
    limit = min((that for that in those if that is not None), default=None)
    return limit is not None and any(this > limit for this in these)
