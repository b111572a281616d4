"""Counts and adds up some runs or calls, and tells whether the result has changed over time."""

import math
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean, pvariance
from typing import NamedTuple

from thence.pipeline.outcomes.selection import Item, Selection
from thence.pipeline.values.rates import wilson
from thence.schemas.figures import FigureRequest, Window

CLEAR_CHANGE = 2.6
"""Standard errors. Several places to split are tried, so the usual 1.96 would cry wolf."""

FEWEST_COMPARED = 4
"""Runs or calls on each side of a change."""


class Figure(NamedTuple):
    """What one group of runs or calls comes to."""

    name: str | Window
    whole: list[Item]
    """Those of which it is known whether they are counted."""
    part: list[Item]
    """Those that are."""
    unknown: int
    """The rest, which have no outcome, status or amount."""
    amounts: list[float]
    """Of the part, wherever one was recorded."""

    @property
    def share(self) -> float:
        return len(self.part) / len(self.whole) if self.whole else 0.0

    @property
    def examples(self) -> list[Item]:
        return self.part or self.whole


class Trend(NamedTuple):
    earlier: Figure
    later: Figure
    direction: int
    """1 if it has clearly risen, -1 if it has clearly fallen, and else 0."""


def figure(selection: Selection, items: Sequence[Item], name: str | Window = "") -> Figure:
    request = selection.request
    judged = any(request.is_on_result(c) and "unknown" not in c.values for c in request.counted)
    whole = [
        item
        for item in items
        if not (judged and item.result == "unknown") and selection.within_bound(item) is not None
    ]
    part = [i for i in whole if selection.meets(i, request.counted) and selection.within_bound(i)]
    amounts = [selection.amount(item, request.amount) for item in part] if request.amount else []
    known = [amount for amount in amounts if amount is not None]
    return Figure(name, whole, part, len(items) - len(whole), known)


def value(found: Figure, request: FigureRequest) -> float:
    """What groups are ranked by."""
    if request.amount:
        return statistic(found.amounts, request)
    if request.proven:
        return wilson(len(found.part), len(found.whole))[request.order == "lowest"]
    return found.share if request.measure == "share" and request.has_part else len(found.part)


def statistic(amounts: Sequence[float], request: FigureRequest) -> float:
    if request.statistic == "total" or not amounts:
        return sum(amounts)
    if request.statistic == "mean":
        return fmean(amounts)
    ordered, place = sorted(amounts), request.statistic * (len(amounts) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low + (high - low) * (place % 1)


def change(selection: Selection, items: Sequence[Item], name: str | Window = "") -> Trend | None:
    """The latest half against the rest; or the latest quarter, eighth and so on, if that differs
    clearly and more. None if too few have a time of their own, or all have the same time."""
    request, items = selection.request, [item for item in items if item.dated]
    if not (request.amount or request.has_part):
        return _change_in_number(selection, items, name)
    known = figure(selection, items)
    if request.amount:
        ordered = [i for i in known.part if selection.amount(i, request.amount) is not None]
        values = known.amounts
    else:
        counted = set(map(id, known.part))
        ordered, values = known.whole, [float(id(item) in counted) for item in known.whole]
    # Those that share a time have no order, so a split never falls among them.
    gaps = [
        at
        for at in range(FEWEST_COMPARED, len(ordered) - FEWEST_COMPARED + 1)
        if ordered[at - 1].time < ordered[at].time
    ]
    if not gaps:
        return None
    aims = [
        len(values) - (len(values) >> halvings) for halvings in range(1, len(values).bit_length())
    ]
    splits = [min(gaps, key=lambda at: abs(at - aim)) for aim in aims]
    sums, spread = [0.0, *accumulate(values)], pvariance(values)

    def distance(at: int) -> float:
        rest = len(values) - at
        moved = (sums[-1] - sums[at]) / rest - sums[at] / at
        return moved / math.sqrt(spread * (1 / at + 1 / rest)) if spread else 0.0

    best = max(splits, key=lambda at: abs(distance(at)))
    direction = _direction(distance(best))
    at = best if direction else splits[0]
    sides = (figure(selection, side, name) for side in (ordered[:at], ordered[at:]))
    return Trend(next(sides), next(sides), direction)


def _change_in_number(
    selection: Selection, items: Sequence[Item], name: str | Window
) -> Trend | None:
    """How many there were in each half of the time that the whole selection spans."""
    times = [item.time for item in selection.items if item.dated]
    if len(items) < 2 * FEWEST_COMPARED or times[0] == times[-1]:
        return None
    middle = (times[0] + times[-1]) / 2
    earlier = [item for item in items if item.time < middle]
    later = items[len(earlier) :]
    direction = _direction((len(later) - len(earlier)) / math.sqrt(len(items)))
    return Trend(figure(selection, earlier, name), figure(selection, later, name), direction)


def _direction(distance: float) -> int:
    return (distance >= CLEAR_CHANGE) - (distance <= -CLEAR_CHANGE)
