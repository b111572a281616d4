"""What worked next, in the runs in which a tool failed."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from thence.pipeline.store import Store
from thence.pipeline.store.ledger import Call, memory_id

FOLLOWED_UP = 40
"""The latest failures of a kind whose runs are read to see what came next."""

_Calls = list[tuple[str, Call]]


class Remedy(NamedTuple):
    text: str
    """A sentence, or nothing if no call succeeded afterwards."""
    cited: dict[str, str]
    """The calls that it rests on, each with its run."""


class _Sequel(NamedTuple):
    """What followed one failure in its run."""

    run_id: str
    next_success: tuple[str, Call] | None
    retry_id: str | None
    """A later call of the same tool that succeeded."""


def remedy(tool: str, failures: Mapping[str, str], times: int, store: Store) -> Remedy:
    """`failures` has the run of each failed call, the latest first, of `times` in all.

    Steps that led to a good retry come first.
    """
    followed = dict(islice(failures.items(), FOLLOWED_UP))
    runs = {
        run_id: [(memory_id(e.id, at), call) for e in entries for at, call in enumerate(e.calls)]
        for run_id, entries in store.work.of(followed.values()).items()
    }
    sequels = [_sequel(tool, id_, run, runs.get(run, [])) for id_, run in followed.items()]
    total = f"{times} times" if len(sequels) == times else f"the latest {len(sequels)} times"
    retried = [sequel for sequel in sequels if sequel.retry_id]
    steps = [(s.run_id, *s.next_success) for s in retried or sequels if s.next_success]
    if not steps:
        return Remedy("", {})
    counts = Counter(call.tool for _, _, call in steps)
    best = min(counts, key=lambda name: (-counts[name], name))
    cited = {id_: run_id for run_id, id_, call in steps if call.tool == best}
    if best == tool:
        return Remedy(f"What worked next: calling it again, {counts[best]} of {total}.", cited)
    cited |= {s.retry_id: s.run_id for s in retried if s.retry_id}
    then = f" and then {tool} again" if retried else ""
    return Remedy(f"What worked next: {best}{then}, {counts[best]} of {total}.", cited)


def _sequel(tool: str, failure_id: str, run_id: str, calls: _Calls) -> _Sequel:
    ids = [id_ for id_, _ in calls]
    later = calls[ids.index(failure_id) + 1 :] if failure_id in ids else []
    worked = [(id_, call) for id_, call in later if call.status == "success"]
    retry = next((id_ for id_, call in worked if call.tool == tool), None)
    return _Sequel(run_id, worked[0] if worked else None, retry)
