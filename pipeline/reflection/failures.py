"""Lessons about the ways in which a tool keeps failing, and what worked next."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.findings.phrases import excerpt
from thence.pipeline.proposals import Conclusion, tool_basis
from thence.pipeline.reflection.drafting import EXAMPLE_CHARS, lesson
from thence.pipeline.store import Store
from thence.pipeline.store.ledger import Call, memory_id
from thence.pipeline.store.tools import LoggedCall
from thence.pipeline.text import terms
from thence.schemas.memories import Memory
from thence.schemas.reports import ErrorCount

RECURRING = 3
"""Twice may be chance."""

MOST_KINDS = 25
"""For one tool, the commonest first."""

MOST_CITED = 200
FOLLOWED_UP = 40
"""The latest failures of a kind whose runs are read to see what came next."""

_Calls = list[tuple[str, Call]]


class Sequel(NamedTuple):
    """What followed one failure in its run."""

    next_success: tuple[str, Call] | None
    retry_id: str | None
    """A later call of the same tool that succeeded."""


def failure_lessons(
    tool: str, errors: Sequence[ErrorCount], latest_first: Sequence[LoggedCall], store: Store
) -> Iterator[Conclusion]:
    seen: dict[str | None, list[LoggedCall]] = defaultdict(list)
    for logged in latest_first:
        seen[logged.call.error_kind].append(logged)
    failures = sum(error.count for error in errors)
    for error in errors[:MOST_KINDS]:
        if error.count >= RECURRING and seen[error.kind]:
            yield _lesson(tool, error, failures, seen[error.kind], store)


def _lesson(
    tool: str, error: ErrorCount, failures: int, calls: list[LoggedCall], store: Store
) -> Conclusion:
    cited = {logged.memory_id: logged.run_id for logged in calls[:MOST_CITED]}
    followed = calls[:FOLLOWED_UP]
    runs = {
        run_id: [(memory_id(e.id, at), call) for e in entries for at, call in enumerate(e.calls)]
        for run_id, entries in store.work.of(logged.run_id for logged in followed).items()
    }
    sequels = [(each.run_id, _sequel(each, runs.get(each.run_id, []))) for each in followed]
    sentences = [f"{tool} fails with “{error.kind}”: {error.count} of its {failures} failures."]
    remedy, remedy_ids = _what_worked(tool, sequels, complete=len(followed) == error.count)
    sentences += [remedy] if remedy else []
    cited |= remedy_ids
    if task := _typical(list(store.memories.tasks_of(runs).values())):
        sentences.append(f"Seen on tasks like “{excerpt(task.content, EXAMPLE_CHARS)}”.")
        cited[task.id] = task.run_id or ""
    claim = ("fails", tool, error.kind)
    return lesson(claim, " ".join(sentences), cited, entities=[tool], basis=[tool_basis(tool)])


def _sequel(failure: LoggedCall, calls: _Calls) -> Sequel:
    ids = [id_ for id_, _ in calls]
    later = calls[ids.index(failure.memory_id) + 1 :] if failure.memory_id in ids else []
    worked = [(id_, call) for id_, call in later if call.status == "success"]
    retry = next((id_ for id_, call in worked if call.tool == failure.call.tool), None)
    return Sequel(worked[0] if worked else None, retry)


def _what_worked(
    tool: str, sequels: list[tuple[str, Sequel]], *, complete: bool
) -> tuple[str, dict[str, str]]:
    """A sentence, and the calls that it rests on. Steps that led to a good retry come first."""
    total = f"{len(sequels)} times" if complete else f"the latest {len(sequels)} times"
    retried = [(run_id, sequel) for run_id, sequel in sequels if sequel.retry_id]
    steps = [(run_id, s.next_success) for run_id, s in retried or sequels if s.next_success]
    if not steps:
        return "", {}
    counts = Counter(call.tool for _, (_, call) in steps)
    best = min(counts, key=lambda name: (-counts[name], name))
    cited = {id_: run_id for run_id, (id_, call) in steps if call.tool == best}
    if best == tool:
        return f"What worked next: calling it again, {counts[best]} of {total}.", cited
    cited |= {s.retry_id: run_id for run_id, s in retried if s.retry_id}
    then = f" and then {tool} again" if retried else ""
    return f"What worked next: {best}{then}, {counts[best]} of {total}.", cited


def _typical(tasks: list[Memory]) -> Memory | None:
    """The task whose opening words the others share most."""
    words = {task.id: set(terms(task.content[:EXAMPLE_CHARS])) for task in tasks}
    shared = Counter(word for some in words.values() for word in some)

    def rank(task: Memory) -> tuple[int, object, str]:
        return -sum(shared[word] - 1 for word in words[task.id]), task.time, task.id

    return min(tasks, key=rank, default=None)
