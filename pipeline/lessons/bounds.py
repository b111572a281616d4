"""Places a bound between the calls that worked and those that failed, without telling on either."""

import math
from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise

from thence.advice.criteria import KINDS
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.candidates import DATE
from thence.pipeline.lessons.witnesses import Audience
from thence.schemas.lessons import Criterion

EPOCH = date(1970, 1, 1)
_FIRST_DAY, _LAST_DAY = (date.min - EPOCH).days, (date.max - EPOCH).days


def placed(test: Criterion, attempts: list[Attempt], audience: Audience) -> Criterion:
    """Just short of what failed, since nothing is known of the gap. It is a round number, or one
    that the audience may hear: an exact amount or day is somebody's own."""
    measure, sign = KINDS[test.kind].measure, -1 if test.kind == "below" else 1
    gains: Counter[float] = Counter()
    having: defaultdict[float, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if measure and (size := measure(test.argument or "", attempt.situation)) is not None:
            gains[size] += 1 if attempt.error else -2
            having[size].append(attempt)
    total, gaps = 0, []
    for failing, working in pairwise(sorted(gains, reverse=True)):
        total += gains[failing]
        gaps.append((total, failing, working))
    _, failing, working = max(gaps)
    *inside, beyond = _month_ends(failing, sign) if test.field == DATE else _round_numbers(failing)
    shared = [working] if audience.may_hear(having[working]) else []
    fitting = (
        bound
        for bound in [*inside[:1], *shared, *inside[1:]]
        if bound >= working and (bound == inside[0] or bound in shared or bound not in having)
    )
    return test.model_copy(update={"bound": 0 + sign * next(fitting, beyond)})


def _round_numbers(failing: float) -> Iterator[float]:
    """The last below `failing` with one figure, and with two; then the first such above it."""
    if not failing:
        yield from (-1, -0.1, 0.1)
        return
    unit = 10.0 ** math.floor(math.log10(abs(failing) * (1 - 1e-9 * math.copysign(1, failing))))
    for step in (unit, unit / 10):
        yield round((math.ceil(failing / step - 1e-9) - 1) * step, 8)
    yield round((math.floor(failing / step + 1e-9) + 1) * step, 8)


def _month_ends(failing: float, sign: int) -> Iterator[float]:
    """The same for days: the edge of the month before `failing`, and the edge after it."""
    first = (EPOCH + timedelta(days=sign * failing)).replace(day=1)
    start = (first - EPOCH).days
    starts = [
        max(start, _FIRST_DAY + 1),
        min(start + monthrange(first.year, first.month)[1], _LAST_DAY),
    ]
    yield from (day - 1 for day in starts) if sign > 0 else (-day for day in reversed(starts))
