"""Gives a run's earlier events to the owner that a later one has revealed."""

from collections.abc import Sequence
from itertools import compress

from thence.pipeline.ingest.lateness import too_late
from thence.pipeline.ingest.recording import owned_by
from thence.pipeline.store import Store, records
from thence.pipeline.store.change import Change
from thence.pipeline.withdrawal.purging import forget_records

_EVENTS_AT_ONCE = 1_000


def review_runs(store: Store, change: Change, turn: int, run_ids: Sequence[str]) -> None:
    room = _EVENTS_AT_ONCE
    for run_id, owner in store.owners.of(run_ids, change).items():
        entries = store.ledger.get(store.timelines.event_ids(run_id)).values() if room else ()
        behind = [e for e in entries if (e.user_id, e.shared) != (owner.user_id, owner.shared)]
        if len(behind) >= room:
            store.state.doubt(change, "run", run_id)
        old = records.load(store, behind[:room])
        room -= len(old)
        new = [owned_by(owner, record) for record in old]
        late = too_late(store, change, new)  # their user may have been forgotten since they came
        forget_records(store, change, turn, list(compress(old, late)))
        kept = [not each for each in late]
        records.hand_over(store, change, list(compress(old, kept)), list(compress(new, kept)))
    store.state.note_withdrawal(change, turn)
