"""Tells a figure in a sentence: one total, a breakdown or ranking, a list of runs, or a trend."""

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


class NotRecordedError(Exception):
    """The record lacks what the figure needs. The message says what."""


class Told(NamedTuple):
    text: str
    names: list[str]
    """The tools, actors or runs that answer the question, if any do."""
    cited: dict[str, str]
    """Some of the memories that were counted, each with its run."""
    rows: list[FigureRow]


def tell(selection: Selection) -> Told:
    """Raises `NotRecordedError`."""
    request, whole = selection.request, figure(selection, selection.items)
    if words := selection.unknown_task:
        raise NotRecordedError(f"No task mentions “{words}”.")
    if not selection.items and (request.measure != "count" or not selection.any_recorded):
        raise NotRecordedError(f"No {population(request)} were recorded.")
    if not selection.items:
        told = Told(f"There were no {population(request)}", [], {}, _rows([whole], selection))
    elif not whole.whole:
        raise NotRecordedError(f"The {population(request)} have {wording.lack(request)}.")
    elif request.amount and not whole.amounts:
        what = "time was" if request.amount == "seconds" else "tokens were"
        raise NotRecordedError(f"No {what} recorded for {population(request)}.")
    elif request.trend:
        told = _trend(selection)
    elif request.measure in ("first", "last"):
        told = _when(selection, whole)
    elif request.grouping == "each":
        told = _one_by_one(selection, whole)
    elif request.grouping:
        told = _breakdown(selection, whole)
    else:
        cited = _cite(selection, _examples(whole)[-CITED:])
        told = Told(_total(selection, whole), [], cited, _rows([whole], selection))
    scope = f"Among the latest {selection.capped:,} runs: " if selection.capped else ""
    if (size := len(selection.items)) and request.latest:
        scope = f"Of the latest {size:,} {population(request, size)}: "
    return told._replace(text=scope + told.text)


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
    ends = [f"{n:,} {wording.verb(result, request)}" for result, n in found.results.most_common()]
    return f"{text}: {', '.join(ends)}"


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


def _when(selection: Selection, found: Figure) -> Told:
    request = selection.request
    item = found.part[0 if request.measure == "first" else -1]
    when = wording.moment(from_micros(item.time))
    which = f"The {request.measure} of {len(found.part):,} {population(request)}"
    text = f"{which} was on {when}, in {item.run.id}"
    return Told(text, [item.run.id], _cite(selection, [item]), [])


def _one_by_one(selection: Selection, found: Figure) -> Told:
    """The runs or calls themselves: those with the highest amount, or else the latest."""
    request, unit = selection.request, selection.request.amount
    if unit:
        sized = [(selection.amount(item, unit), item) for item in found.part]
        known = [(amount, item) for amount, item in sized if amount is not None]
        known.sort(key=lambda pair: pair[0], reverse=request.order != "lowest")
        shown = [item for _, item in known[: request.top or RANKED]]
        rows = [
            f"{_label(item, request)}, {quantity(n, unit, request)}"
            for n, item in known[: len(shown)]
        ]
        text = f"Of {len(known):,} {population(request)}, the {request.order or 'highest'} first"
    else:
        shown = found.part[::-1][:LISTED]
        rows = [_label(item, request) for item in shown] + _more(len(found.part) - len(shown))
        text = _total(selection, found) + ". The latest first" * bool(shown)
    names = [
        item.run.id if request.subject == "runs" else item.calls[0].call.tool for item in shown
    ]
    cited = _cite(selection, shown or found.whole[-CITED:])
    singly = _rows([figure(selection, [item], _label(item, request)) for item in shown], selection)
    return Told(f"{text}: {'; '.join(rows)}" if rows else text, names, cited, singly)


def _label(item: Item, request: FigureRequest) -> str:
    return (
        item.run.id if request.subject == "runs" else f"{item.calls[0].call.tool} in {item.run.id}"
    )


def _groups(selection: Selection) -> dict[str | Window, list[Item]]:
    groups, grouping = selection.groups(), selection.request.grouping
    if not groups and grouping in ("actor", "user"):
        raise NotRecordedError(f"No {grouping} was recorded for {population(selection.request)}.")
    return groups


def _breakdown(selection: Selection, whole: Figure) -> Told:
    request = selection.request
    rows = _ordered(
        [figure(selection, its, name) for name, its in _groups(selection).items()], request
    )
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
    named = request.grouping in ("tool", "actor", "user")
    examples = [_examples(row)[-1] for row in shown if row.whole] or whole.whole[-CITED:]
    cited = _cite(selection, examples)
    return Told(text, [str(row.name) for row in shown if named], cited, _rows(shown, selection))


def _ordered(rows: list[Figure], request: FigureRequest) -> list[Figure]:
    """Without the groups that have nothing to show, unless the question names them."""
    if request.order == "none":
        return [row for row in rows if row.whole and not row.part]
    named = request.grouping == "period" or any(c.on == request.grouping for c in request.among)
    shows_zero = (
        request.measure == "share" or request.order == "lowest" or request.grouping in CALENDAR
    )
    rows = [
        row
        for row in rows
        if (row.amounts if request.amount else row.whole if shows_zero else row.part)
        or (named and not request.order)
        or (named and row.whole and not request.amount)
    ]
    if not request.order and (request.grouping == "period" or request.grouping in CALENDAR):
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


def _trend(selection: Selection) -> Told:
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
    told = [_before_and_after(each, request) for each in found]
    sides = [side for each in found for side in (each.earlier, each.later)]
    examples = [_examples(side)[-1] for side in sides if side.whole] or selection.items[-CITED:]
    text = (
        f"{wording.heading(request, len(found))}: {'; '.join(told) or 'no clear change that way'}"
    )
    named = request.grouping in ("tool", "actor", "user")
    names = [str(each.later.name) for each in found if named]
    return Told(text, names, _cite(selection, examples), _rows(sides, selection))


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


def _examples(found: Figure) -> list[Item]:
    return found.part or found.whole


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
