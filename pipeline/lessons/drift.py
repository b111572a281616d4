"""Notices when a tool's success rate has really changed.

The test is asked again after every call, so an ordinary 5% test would flag nearly every steady
tool in the end. The thresholds here were set by simulating that repeated asking.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from thence.pipeline.language.phrasing import count_of, percent
from thence.pipeline.lessons.drafting import lesson
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.tools import LoggedCall
from thence.pipeline.values.proposals import tool_basis

HORIZON = 1_000
"""The latest calls that are compared with each other."""

WINDOWS = (8, 12, 16, 20, 25, 30, 40, 60, 100, 200)
"""How many calls ago the change may have come. An older one is the new normal."""

LEAST_BEFORE = 15
LEAST_CHANGE = 0.2
"""A smaller change is not worth a warning, however certain."""

DROP = 11.0
RISE = 14.0
"""The log-likelihood ratio needed at 100 calls. A drop is more urgent, and gets most of the
allowance for false alarms."""

GROWTH = 2.0
"""Added for each e-fold of history from 40 to 300 calls: it has had more chances to mislead."""

RELIABLE, RELIABLE_RELIEF = 0.85, 0.75
"""Failures of a tool that was this reliable seldom bunch by chance, so less is needed."""

_CITED = 100


class Shift(NamedTuple):
    successes_before: int
    calls_before: int
    successes_since: int
    calls_since: int

    @property
    def change(self) -> float:
        return self.successes_since / self.calls_since - self.successes_before / self.calls_before

    @property
    def evidence(self) -> float:
        """How much better two rates explain the calls than one does, as a log-likelihood ratio."""
        successes, calls = self[0] + self[2], self[1] + self[3]
        return _fit(*self[:2]) + _fit(*self[2:]) - _fit(successes, calls)


def find_shift(outcomes: Sequence[bool]) -> Shift | None:
    """The change in some outcomes, earliest first; None if chance explains them."""
    totals = [0, *accumulate(outcomes[-HORIZON:])]
    calls = len(totals) - 1

    def split(since: int) -> Shift:
        before = totals[calls - since]
        return Shift(before, calls - since, totals[calls] - before, since)

    longest = min(WINDOWS[-1], calls - LEAST_BEFORE)
    alarms = [shift for w in WINDOWS if w <= longest and _is_real(shift := split(w))]
    if not alarms:
        return None
    falling = max(alarms, key=lambda shift: shift.evidence).change < 0
    splits = (split(since) for since in range(WINDOWS[0], longest + 1))
    return max((s for s in splits if (s.change < 0) == falling), key=lambda shift: shift.evidence)


def _is_real(shift: Shift) -> bool:
    if abs(shift.change) < LEAST_CHANGE:
        return False
    if shift.change > 0:
        return shift.evidence > RISE
    history = min(max(shift.calls_before + shift.calls_since, 40), 300)
    relief = RELIABLE_RELIEF * (shift.successes_before >= RELIABLE * shift.calls_before)
    return shift.evidence > DROP + GROWTH * math.log(history / 100) - relief


def _fit(successes: int, calls: int) -> float:
    return sum(count * math.log(count / calls) for count in (successes, calls - successes) if count)


def drift_lesson(tool: str, latest_first: Sequence[LoggedCall]) -> Iterator[StoredConclusion]:
    """Calls with no time of their own are left out: their order is only that of publishing."""
    known = [each for each in latest_first if each.dated and each.call.status != "unknown"]
    known = known[:HORIZON]
    shift = find_shift([logged.call.status == "success" for logged in reversed(known)])
    if shift is None:
        return
    before, since = shift[:2], shift[2:]
    verb, verdict = ("dropped", "less") if shift.change < 0 else ("risen", "more")
    content = (
        f"{tool} has become {verdict} reliable: its success rate has {verb} from "
        f"{percent(*before)} ({count_of(*before)} calls) to {percent(*since)} "
        f"({count_of(*since)} calls since)."
    )
    cited = {logged.memory_id: logged.run_id for logged in known[: shift.calls_since][:_CITED]}
    yield lesson((verb, tool), content, cited, entities=[tool], basis=[tool_basis(tool)])
