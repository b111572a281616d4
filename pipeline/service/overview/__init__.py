"""The overview: this period's runs against those before, and the causes of their failed calls."""

import math
from datetime import datetime, timedelta

from thence.pipeline.lessons.holdout import holdout
from thence.pipeline.service.overview import causes, periods
from thence.pipeline.service.runs import counted
from thence.pipeline.store import Store
from thence.pipeline.values.normal import name_key
from thence.schemas.base import from_micros, now, to_micros
from thence.schemas.errors import InvalidInputError
from thence.schemas.overview import Overview, OverviewScope

RUNS_READ = 20_000
"""That takes a few seconds. Of more, an even sample is read."""


def overview(store: Store, scope: OverviewScope) -> Overview:
    """The caller settles first. A user's store gives that user's runs."""
    length = timedelta(days=scope.days)
    try:
        end = scope.until or _latest_end(store, length)
        start, earliest = end - length, end - 2 * length
    except OverflowError:
        raise InvalidInputError("until: the two periods would begin before the year 1") from None

    started = store.work.started(earliest, end)
    stride = max(math.ceil(len(started) / RUNS_READ), 1)
    runs = [
        run
        for run in counted(dict(list(started.items())[::stride]), store)
        if run.entry_ids  # a mere conversation attempted nothing
        if scope.actor is None or name_key(scope.actor) in map(name_key, run.actors)
    ]
    boundary = to_micros(start)
    recent = [run for run in runs if run.started >= boundary]
    current = [run for run in recent if run.dated]
    previous = [run for run in runs if run.dated and run.started < boundary]
    comparable = bool(previous) and len(current) == len(recent)
    found, total = causes.ranked(recent, previous if comparable else None, store, scope.causes)
    return Overview(
        current=periods.period(current, start, end),
        previous=periods.period(previous, earliest, start),
        changes=periods.changes(current, previous),
        chart=periods.chart([*current, *previous], earliest, end),
        undated=periods.figures([run for run in recent if not run.dated]),
        holdout=holdout(store) if store.user_id is None else None,
        causes=found,
        total_causes=total,
        one_run_in=stride,
    )


def _latest_end(store: Store, length: timedelta) -> datetime:
    """Now, unless nothing has run for a whole period, as when old logs were published."""
    present = now()
    latest = [from_micros(at) for at in store.work.started(None, present, limit=1).values()]
    if latest and latest[0] < present - length:
        return latest[0] + timedelta(seconds=1)
    return present
