"""Gives a run's earlier events to the owner that a later one has revealed."""

from collections.abc import Sequence

from thence.pipeline.ingest.recording import owned_by
from thence.pipeline.store import Store, records
from thence.pipeline.store.change import Change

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
        records.hand_over(store, change, old, [owned_by(owner, record) for record in old])
    store.state.note_withdrawal(change, turn)
