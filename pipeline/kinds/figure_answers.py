"""Tells a figure in a sentence: one total, a breakdown or ranking, a list of runs, or a trend."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from thence.pipeline.language.phrasing import percent
from thence.pipeline.language.questions.figures import wording
from thence.pipeline.language.questions.figures.wording import (
    number,
    population,
    predicate,
    quantity,
)
from thence.pipeline.outcomes.figures import Figure, Trend, change, figure, statistic, value
from thence.pipeline.outcomes.selection import Item, Selection
from thence.pipeline.values.rates import wilson
from thence.schemas.base import from_micros
from thence.schemas.figures import CALENDAR, FigureRequest, FigureRow, Window

RANKED = 5
"""Named in a ranking that does not say how many it wants."""
LISTED = 50
"""Named in a breakdown or a list. `runs()` pages through any number."""
CITED = 20
"""Runs or calls cited for a single figure. Each group of a breakdown cites one."""
_NAMED = ("tool", "actor", "user")


class NotRecordedError(Exception):
    """The record lacks what the figure needs. The message says what."""


class Told(NamedTuple):
    text: str
    names: list[str]
    """The tools, actors or runs that answer the question, if any do."""
    cited: dict[str, str]
    """Some of the memories that were counted, each with its run."""
    rows: list[FigureRow]


_Telling = tuple[str, list[str], list[Item], list[Figure]]
"""The sentence, the names in it, the runs or calls to cite, and its figures."""


def tell(selection: Selection) -> Told:
    """Raises `NotRecordedError`."""
    request, size = selection.request, len(selection.items)
    text, names, examples, figures = _telling(selection, figure(selection, selection.items))
    scope = f"Among the latest {selection.capped:,} runs: " if selection.capped else ""
    if size and request.latest:
        scope = f"Of the latest {size:,} {population(request, size)}: "
    return Told(scope + text, names, _cite(selection, examples), _rows(figures, selection))


def _telling(selection: Selection, whole: Figure) -> _Telling:
    request, everything = selection.request, population(selection.request)
    if words := selection.unknown_task:
        raise NotRecordedError(f"No task mentions “{words}”.")
    if not selection.items:
        if request.measure != "count" or not selection.any_recorded:
            raise NotRecordedError(f"No {everything} were recorded.")
        return f"There were no {everything}", [], [], [whole]
    if not whole.whole:
        raise NotRecordedError(f"The {everything} have {wording.lack(request)}.")
    if request.amount and not whole.amounts:
        what = "time was" if request.amount == "seconds" else "tokens were"
        raise NotRecordedError(f"No {what} recorded for {everything}.")
    if request.trend:
        return _trend(selection)
    if request.measure in ("first", "last"):
        item = whole.part[0 if request.measure == "first" else -1]
        when = f"on {wording.moment(from_micros(item.time))}, in {item.run.id}"
        return (
            f"The {request.measure} of {len(whole.part):,} {everything} was {when}",
            [item.run.id],
            [item],
            [],
        )
    if request.grouping:
        return (_one_by_one if request.grouping == "each" else _breakdown)(selection, whole)
    return _total(selection, whole), [], whole.examples[-CITED:], [whole]


def _total(selection: Selection, found: Figure) -> str:
    request, size = selection.request, len(found.whole)
    everything = f"{size:,} {population(request, size)}"
    if request.amount:
        return _amounts(selection, found)
    if request.has_part:
        rest = f"; {found.unknown:,} more had {wording.lack(request)}" * bool(found.unknown)
        share = percent(len(found.part), size)
        return f"{len(found.part):,} of {everything} {predicate(request)} ({share}){rest}"
    text = f"There {'was' if size == 1 else 'were'} {everything}"
    if any(request.is_on_result(each) for each in request.among):
        return text
    ends = Counter(wording.verb(item.result, request) for item in found.part).most_common()
    return f"{text}: {', '.join(f'{n:,} {verb}' for verb, n in ends)}"


def _amounts(selection: Selection, found: Figure) -> str:
    request, size = selection.request, len(found.amounts)
    assert request.amount
    unit, total = request.amount, sum(found.amounts)
    everything = f"{size:,} {population(request, size)}"
    if request.counted:
        amounts = (selection.amount(item, unit) for item in selection.items)
        overall = sum(filter(None, amounts))
        return (
            f"{everything} that {predicate(request)} account for {number(total)} of "
            f"{quantity(overall, unit, request)} ({percent(total, overall or 1)})"
        )
    figures = [f"{quantity(total, unit, request)} in all", f"{number(total / size)} on average"]
    if request.statistic == "mean":
        figures = [f"{quantity(total / size, unit, request)} on average", f"{number(total)} in all"]
    elif request.statistic != "total":
        typical = quantity(statistic(found.amounts, request), unit, request)
        figures = [f"{typical} {wording.statistic(request)}"]
    text = f"{everything} {predicate(request) and f'that {predicate(request)} '}"
    text += f"{wording.SPENDING[unit]} {', and '.join(figures[: (size > 1 and 2) or 1])}"
    by_model = sum(item.run.model_tokens or 0 for item in found.part)
    if unit == "tokens" and request.subject == "runs" and 0 < by_model < total:
        text += f"; the model used {number(by_model)} and tools {number(total - by_model)}"
    unrecorded = len(found.part) - size
    return text + f"; {unrecorded:,} more recorded none" * bool(unrecorded)


def _one_by_one(selection: Selection, found: Figure) -> _Telling:
    """The runs or calls themselves: those with the highest amount, or else the latest."""
    request = selection.request
    unit, of_runs = request.amount, request.subject == "runs"
    names = {id(i): i.run.id if of_runs else i.calls[0].call.tool for i in found.part}
    singly = [
        figure(selection, [i], names[id(i)] + f" in {i.run.id}" * (not of_runs)) for i in found.part
    ]
    if unit:
        known = [each for each in singly if each.amounts]
        known.sort(key=lambda each: each.amounts, reverse=request.order != "lowest")
        shown = known[: request.top or RANKED]
        rows = [f"{each.name}, {quantity(each.amounts[0], unit, request)}" for each in shown]
        text = f"Of {len(known):,} {population(request)}, the {request.order or 'highest'} first"
    else:
        shown = singly[::-1][:LISTED]
        rows = [str(each.name) for each in shown] + _more(len(singly) - len(shown))
        text = _total(selection, found) + ". The latest first" * bool(shown)
    items = [each.part[0] for each in shown]
    text += f": {'; '.join(rows)}" * bool(rows)
    return text, [names[id(item)] for item in items], items or found.whole[-CITED:], shown


def _groups(selection: Selection) -> dict[str | Window, list[Item]]:
    groups, grouping = selection.groups(), selection.request.grouping
    if not groups and grouping in ("actor", "user"):
        raise NotRecordedError(f"No {grouping} was recorded for {population(selection.request)}.")
    return groups


def _breakdown(selection: Selection, whole: Figure) -> _Telling:
    request = selection.request
    figures = [figure(selection, its, name) for name, its in _groups(selection).items()]
    rows = _ordered(figures, request)
    shown = rows[: request.top or (RANKED if request.order in ("highest", "lowest") else LISTED)]
    if request.grouping in CALENDAR and not request.order:
        shown = rows[-LISTED:]
    told = [
        f"{wording.group_name(row.name, request)}, {_cell(row, whole, request)}" for row in shown
    ]
    if not request.top:
        told += _more(len(rows) - len(shown))
    text = f"{wording.heading(request, len(rows))}: {'; '.join(told) or 'none'}"
    if request.order in ("highest", "lowest") and len(rows) > 1:
        level = [row for row in shown if value(row, request) == value(rows[0], request)]
        names = " and ".join(wording.group_name(row.name, request) for row in level)
        text = f"{request.order.title()}: {names}. {text}"
    if request.order == "highest" and request.has_part and request.measure == "count" and rows:
        by_share = max(rows, key=lambda row: wilson(len(row.part), len(row.whole))[0])
        if by_share.share > rows[0].share:
            text += f". The highest share is that of {wording.group_name(by_share.name, request)}"
    examples = [row.examples[-1] for row in shown if row.whole] or whole.whole[-CITED:]
    return text, [str(row.name) for row in shown if request.grouping in _NAMED], examples, shown


def _ordered(rows: list[Figure], request: FigureRequest) -> list[Figure]:
    """Without the groups that have nothing to show, unless the question names them."""
    if request.order == "none":
        return [row for row in rows if row.whole and not row.part]
    named = request.grouping == "period" or any(c.on == request.grouping for c in request.among)
    zeros = request.measure == "share" or request.order == "lowest" or request.grouping in CALENDAR
    if request.order or not named:
        rows = [
            r
            for r in rows
            if (r.amounts if request.amount else r.part or ((zeros or named) and r.whole))
        ]
    if not request.order and request.grouping in ("period", *CALENDAR):
        return sorted(rows, key=lambda row: row.whole[0].time if row.whole else 0)
    sign = 1 if request.order == "lowest" else -1
    return sorted(rows, key=lambda r: (sign * value(r, request), -len(r.whole), str(r.name)))


def _cell(row: Figure, whole: Figure | None, request: FigureRequest) -> str:
    """One group's figure, in few words. A plain count or total is also a share of the `whole`."""
    part, size = len(row.part), len(row.whole)
    if not (row.amounts if request.amount else size):
        return "none recorded" if request.amount or row.unknown else "none"
    if request.amount and request.statistic == "total":
        amount, overall = sum(row.amounts), sum(whole.amounts) if whole else 0
        return number(amount) + f" ({percent(amount, overall or 1)})" * bool(overall)
    if request.amount:
        noun = request.subject.removesuffix("s" * (len(row.amounts) == 1))
        return f"{number(statistic(row.amounts, request))} over {len(row.amounts):,} {noun}"
    if request.has_part:
        return f"{part:,} of {size:,} ({percent(part, size)})"
    return f"{part:,}" + (f" ({percent(part, len(whole.part))})" if whole else "")


def _trend(selection: Selection) -> _Telling:
    request = selection.request
    if not any(item.dated for item in selection.items):
        raise NotRecordedError(
            f"The {population(request)} were published with no `time`, so they show no trend."
        )
    groups = _groups(selection) if request.grouping else {"": selection.items}
    found = [each for name, its in groups.items() if (each := change(selection, its, name))]
    if not found:
        raise NotRecordedError(f"There are too few {population(request)} over time for a trend.")
    if request.grouping:
        ways = {"up": (1,), "down": (-1,)}.get(str(request.trend), (1, -1))
        found = [each for each in found if each.direction in ways][:LISTED]
    told = "; ".join(_before_and_after(each, request) for each in found)
    sides = [side for each in found for side in (each.earlier, each.later)]
    examples = [side.examples[-1] for side in sides if side.whole] or selection.items[-CITED:]
    text = f"{wording.heading(request, len(found))}: {told or 'no clear change that way'}"
    return text, [str(e.later.name) for e in found if request.grouping in _NAMED], examples, sides


def _before_and_after(found: Trend, request: FigureRequest) -> str:
    earlier, later = (_cell(side, None, request) for side in (found.earlier, found.later))
    name = wording.group_name(found.later.name, request)
    verdict = f"{name} {wording.verdict(found.direction, request)}"
    when = "lately" if request.amount or request.has_part else "in the latter half of the time"
    return f"{verdict.strip()}, with {later} {when} against {earlier} before"


def _rows(figures: Iterable[Figure], selection: Selection) -> list[FigureRow]:
    """With nothing `counted`, a group's share is its share of everything."""
    plain = selection.request.model_copy(update={"proven": False})
    everything = len(selection.items) if plain.measure == "share" and not plain.has_part else 1
    return [
        FigureRow(
            name=each.name if isinstance(each.name, str) else wording.group_name(each.name, plain),
            value=value(each, plain) / everything,
            counted=len(each.part),
            among=len(each.whole),
        )
        for each in figures
    ]


def _more(count: int) -> list[str]:
    return [f"and {count:,} more"] * bool(count)


def _cite(selection: Selection, items: Iterable[Item]) -> dict[str, str]:
    """For each, the call that makes it count; or else its run's outcome, task or first call."""
    request, cited = selection.request, {}
    conditions = [each for each in (*request.among, *request.counted) if each.on_calls]
    by_calls = conditions or request.subject == "calls" or request.grouping in ("tool", "error")
    for item in items:
        run = item.run
        calls = [each.id for each in selection.calls_meeting(item, conditions) if by_calls]
        others = [run.outcome and run.outcome.id, run.task_id, *(each.id for each in item.calls)]
        if memory_id := next(filter(None, [*calls, *others]), None):
            cited[memory_id] = run.id
    return cited
