"""Which tools a goal is about, and how their calls ended."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.matching import tidy
from thence.pipeline.outcomes.deliveries import MOST_CITED
from thence.pipeline.outcomes.runs import CountedRun
from thence.pipeline.store import Store
from thence.pipeline.store.ledger import Call
from thence.pipeline.values.evidence import Failure, ToolRecord
from thence.pipeline.values.normal import predicate_key

MOST_TOOLS = 64
"""How many tools are compared for one goal, the most called first."""

MOST_CALLS = 20_000
"""How far back a tool's log is read when constraints rule out its running totals."""

MOST_KINDS = 3
"""Kinds of failure that an answer gives for one tool."""

WELL_NAMED = 0.5
"""A tool whose name fits a task this well is considered even if no related run has called it."""

_CALLS_TO_CITE = 2_000
"""How far back the log is read for failures to cite."""

_SAMPLE = 20
"""Calls cited for a rate that comes from the running totals."""

_SELDOM = 0.25
_PAGE = 500

CitedCall = tuple[str, str, Call]
"""The id of its memory, its run, and the call."""


def spoken(tool: str) -> str:
    """A tool's name as words: `bookReservation` is "book reservation"."""
    return re.sub(r"[_.:/]+", " ", predicate_key(tool)).strip()


def tools_named(goal: str, tools: Iterable[str]) -> list[str]:
    """The tools that `goal` names, as they are spelled or as words. The longest name wins."""
    text = " " + spoken(re.sub(r"[^\w\s.:/-]", " ", tidy(goal))) + " "
    named = []
    for tool in sorted(tools, key=len, reverse=True):
        if (words := f" {spoken(tool)} ").strip() and words in text:
            named.append(tool)
            text = text.replace(words, " ~ ")
    return named


def overall_record(
    tool: str, fit: float, store: Store, allowed: Constraints, *, explained: bool
) -> tuple[ToolRecord | None, dict[str, str]]:
    """A tool's record over every allowed call, and the run of each call that it cites."""
    if allowed.narrows_events:
        calls = list(_allowed_calls(tool, store, allowed))
        return _record(tool, fit, calls, related=False), _runs(calls)
    stats = store.tools.stats(tool)
    if stats is None or not stats.successes + stats.failures:
        return None, {}
    calls, unseen = [], stats.failures if explained else 0
    for logged in islice(store.tools.calls(tool), _CALLS_TO_CITE):
        failed = logged.call.status == "error"
        if failed or (len(calls) < _SAMPLE and logged.call.status == "success"):
            calls.append((logged.memory_id, logged.run_id, logged.call))
        unseen -= failed
        if unseen <= 0 and len(calls) >= _SAMPLE:
            break
    cited = _by_kind(calls)
    sample = [id_ for id_, _, _ in calls[:_SAMPLE]]
    kinds = [
        Failure(error.kind, error.count, cited[error.kind][:MOST_CITED] or sample)
        for error in stats.common_errors[: MOST_KINDS if explained else 0]
    ]
    record = ToolRecord(tool, fit, stats.successes, stats.failures, False, sample, kinds)
    return record if sample else None, _runs(calls)


def related_records(
    runs: Sequence[CountedRun],
    name_fits: Mapping[str, float],
    store: Store,
    *,
    alternatives_only: bool,
) -> tuple[list[ToolRecord], dict[str, str]]:
    """The record of each tool on these runs. One that every task calls fits none of them well.

    With `alternatives_only`, a tool is left out if it is called beside one that is named for the
    task, and not in place of it.
    """
    calls: dict[str, list[CitedCall]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.id):
        for each in run.calls:
            calls[each.call.tool].append((each.id, run.id, each.call))
    tools = sorted(calls, key=lambda tool: (-len(calls[tool]), tool))[:MOST_TOOLS]
    totals = store.tools.totals(tools)
    records = []
    named = {tool for tool in tools if name_fits.get(tool, 0.0) >= WELL_NAMED}
    served = {run for tool in named for _, run, call in calls[tool] if call.status == "success"}
    for tool, total in zip(tools, totals, strict=True):
        own = {run_id for _, run_id, _ in calls[tool]}
        beside = len(own & served) > _SELDOM * min(len(own), len(served))
        if tool in named or not (beside and alternatives_only):
            particular = len(calls[tool]) / max(total, len(calls[tool]))
            fit = round((name_fits.get(tool, 0.0) + particular) / 2, 1)
            records.append(_record(tool, fit, calls[tool], related=True))
    every = [call for tool in tools for call in calls[tool]]
    return [record for record in records if record], _runs(every)


def with_remedies(
    record: ToolRecord, runs: dict[str, str], advice: Mapping[str, tuple[str, dict[str, str]]]
) -> ToolRecord:
    """With what mends each kind of failure. `runs` gains the calls that show it."""
    kinds = []
    for kind in record.kinds:
        text, cited = advice.get(kind.kind, ("", {}))
        runs |= cited
        source_ids = list(dict.fromkeys([*kind.source_ids, *cited]))
        kinds.append(kind._replace(remedy=text, source_ids=source_ids))
    return record._replace(kinds=kinds)


def _allowed_calls(tool: str, store: Store, allowed: Constraints) -> Iterator[CitedCall]:
    log = store.tools.calls(tool, since=allowed.since, until=allowed.given.as_of)
    if allowed.given.actors:
        log = store.tools.credited(log)
    calls = (
        (logged.memory_id, logged.run_id, logged.call)
        for logged in islice(log, MOST_CALLS)
        if not allowed.refuses_event(logged.time, logged.actor_key, logged.run_id)
    )
    if not allowed.given.metadata:
        yield from calls
    while page := list(islice(calls, _PAGE)):
        memories = store.memories.as_stored([id_ for id_, _, _ in page])
        for call in page:
            if call[0] in memories and not allowed.refuses_metadata(memories[call[0]].metadata):
                yield call


def _record(tool: str, fit: float, calls: list[CitedCall], *, related: bool) -> ToolRecord | None:
    known = [id_ for id_, _, call in calls if call.status != "unknown"]
    if not known:
        return None
    counts = Counter(call.status for _, _, call in calls)
    by_kind = sorted(_by_kind(calls).items(), key=lambda item: (-len(item[1]), item[0]))
    kinds = [Failure(kind, len(ids), ids[:MOST_CITED]) for kind, ids in by_kind[:MOST_KINDS]]
    cited = known[:MOST_CITED]
    return ToolRecord(tool, fit, counts["success"], counts["error"], related, cited, kinds)


def _by_kind(calls: list[CitedCall]) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = defaultdict(list)
    for id_, _, call in calls:
        if call.error_kind is not None:
            kinds[call.error_kind].append(id_)
    return kinds


def _runs(calls: list[CitedCall]) -> dict[str, str]:
    return {id_: run_id for id_, run_id, _ in calls}
