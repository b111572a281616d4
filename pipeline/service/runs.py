"""Lists runs and failed calls, narrowed as an operator asks. Each caller settles first."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice

from thence.pipeline.constraints import Constraints
from thence.pipeline.outcomes.census import census, has_words
from thence.pipeline.outcomes.runs import CountedRun
from thence.pipeline.service.calls import with_arguments
from thence.pipeline.service.reading import paged
from thence.pipeline.service.run_words import runs_with
from thence.pipeline.store import Store
from thence.pipeline.values.normal import name_key
from thence.schemas.base import from_micros
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningConstraints
from thence.schemas.reports import RunSummary
from thence.schemas.selectors import RunOrder, RunOutcome

_SUCCESS = {"success": True, "failure": False, "unknown": None}
_RANKS: dict[RunOrder, Callable[[CountedRun], int]] = {
    "started": lambda run: run.started,
    "outcome": lambda run: (True, None, False).index(run.success),
    "calls": lambda run: len(run.calls),
    "failures": lambda run: run.failures,
}
_EVERYTHING = Constraints(ReasoningConstraints())


def runs(
    store: Store,
    *,
    run_id: str | None = None,
    outcome: RunOutcome | None = None,
    tool: str | None = None,
    actor: str | None = None,
    error: str | None = None,
    failed_call: bool | None = None,
    user_id: str | None = None,
    text: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    sort: RunOrder = "started",
    reverse: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[list[RunSummary], int]:
    """A page of the runs that match, and how many match in all.

    `RunFilter` says what each filter means. The times bound when a run started.
    """
    if user_id is not None and store.user_id not in (None, user_id):
        return [], 0
    store = store.for_user(user_id or store.user_id)
    narrowed = run_id or outcome or tool or actor or error or text or failed_call is not None
    if not (narrowed or reverse) and sort == "started":
        started = store.work.started(since, until, limit, offset)
        return _summaries(counted(started, store), store), store.work.total(since, until)

    if run_id:
        started = store.work.start_of(store.owners.run_named(run_id), since, until)
    else:
        started = store.work.started(since, until)
    found = counted(started, store)
    if outcome:
        found = (run for run in found if run.success is _SUCCESS[outcome])
    if actor:
        found = (run for run in found if name_key(actor) in map(name_key, run.actors))
    if tool or error:
        found = _calling(found, tool, error, store)
    if failed_call is not None:
        found = (run for run in found if _has_failed(run, tool) is failed_call)
    matching = sorted(found, key=_RANKS[sort], reverse=not reverse)
    if text:  # last, since it reads every step of the runs that are left
        worded = runs_with([run.id for run in matching], text, store)
        matching = [run for run in matching if run.id in worded]
    return _summaries(paged(matching, limit, offset), store), len(matching)


def counted(started: dict[str, int], store: Store) -> Iterator[CountedRun]:
    return census(started, store, _EVERYTHING)


def failed_calls(
    store: Store, tool: str, kind: str | None = None, *, limit: int | None, offset: int = 0
) -> tuple[list[Memory], int]:
    """A page of a tool's failed calls, the latest first, and how many there are in all."""
    failed = (each for each in store.tools.calls(tool) if each.call.status == "error")
    ids = (each.memory_id for each in failed if kind in (None, each.call.error_kind))
    page = store.memories.get(islice(ids, offset, None if limit is None else offset + limit))
    total = sum(each.count for each in store.tools.failure_kinds(tool) if kind in (None, each.kind))
    return with_arguments(store, page.values()), total


def _has_failed(run: CountedRun, tool: str | None) -> bool:
    return any(e.call.status == "error" and tool in (None, e.call.tool) for e in run.calls)


def _calling(
    found: Iterable[CountedRun], tool: str | None, error: str | None, store: Store
) -> Iterator[CountedRun]:
    tools = [tool] if tool else store.tools.names()
    known = {each.kind for name in tools for each in store.tools.failure_kinds(name)}
    # A whole kind means itself alone, and not also the longer kinds that hold its words.
    kinds = {error} & known or {kind for kind in known if error and has_words(kind, error)}
    for run in found:
        calls = (each.call for each in run.calls if not tool or each.call.tool == tool)
        if any(not error or call.error_kind in kinds for call in calls):
            yield run


def _summaries(found: Iterable[CountedRun], store: Store) -> list[RunSummary]:
    page = {run.id: run for run in found}
    tasks, extents = store.memories.tasks_of(page), store.timelines.extents(list(page))
    return [
        RunSummary(
            run_id=run.id,
            task=tasks[run.id].content if run.id in tasks else None,
            actors=run.actors,
            user_id=run.user_id or store.user_id,
            started_at=from_micros(first),
            ended_at=from_micros(last),
            events=events,
            calls=len(run.calls),
            failures=run.failures,
            success=run.success,
        )
        for run, (events, first, last) in zip(page.values(), extents, strict=True)
    ]
