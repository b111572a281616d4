"""Removes forgotten events, a batch at a time."""

from collections.abc import Sequence

from thence.pipeline.ingest.applying import apply_through
from thence.pipeline.store import Store, audiences, records
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import basis_source
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.owners import own_id
from thence.pipeline.store.records import Record
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.proposals import actor_basis, tool_basis
from thence.pipeline.withdrawal import copies, traces
from thence.pipeline.withdrawal.selecting import BATCH as BATCH
from thence.pipeline.withdrawal.selecting import Purge


def begin(store: Store, change: Change, purge: Purge) -> None:
    """From this change on, no read serves what the purge covers."""
    if (run_id := purge.run_id) is not None:
        owner = store.owners.of([run_id], change).get(run_id)
        user_id = purge.user_id or (owner and owner.user_id)
        store.owners.forget_runs(change, [own_id(run_id, user_id) if user_id else run_id])
        if owner is not None and user_id is not None and owner.user_id == user_id:
            store.owners.drop_the_unnamed(change, [run_id])
    else:
        store.cutoffs.add(change, purge.cutoff)
    store.removals.begin(change, "purges", purge.compact())


def pending(store: Store) -> list[Purge]:
    return [Purge.model_validate_json(p.progress) for p in store.removals.unfinished("purges")]


def step(store: Store, change: Change, turn: int) -> bool:
    """Add the next batch of a pending purge to `change`. False if none is pending."""
    unfinished = store.removals.unfinished("purges")
    if not unfinished:
        return False
    purge = Purge.model_validate_json(unfinished[0].progress)
    if purge.cursor is None:
        _finish(store, change, turn, purge)
        store.removals.advance(change, unfinished[0], None)
        return True
    if purge.through is not None:  # a step of its own, so that what these bring is settled first
        while apply_through(store, purge.through):
            pass
        progress = purge.model_copy(update={"through": None})
    else:
        doomed, cursor = purge.next_batch(store)
        _remove(store, change, turn, purge, doomed)
        progress = purge.model_copy(update={"cursor": cursor})
    store.removals.advance(change, unfinished[0], progress.compact())
    return True


def _remove(store: Store, change: Change, turn: int, purge: Purge, doomed: list[Record]) -> None:
    if purge.of_a_whole_user:
        runs = {entry.run_id for entry, _, _ in doomed if entry.run_id is not None}
        store.owners.drop_the_unnamed(change, runs)
    elif purge.run_id is None:
        copies.scrub_own_runs(store, change, doomed, None if purge.names else purge.admits)
    for record in doomed if purge.names and purge.user_id is None else ():
        if (user_id := record.entry.user_id) and (aliases := purge.aliases_in(record)):
            theirs = {
                "user_id": user_id,
                "label": audiences.user_tag(user_id),
                "before": purge.before,
                "unsure": purge.unsure,
            }
            begin(store, change, Purge.parse({"names": sorted(aliases), **theirs}))
    _withdraw(store, change, turn, doomed, tombstone=True)


def _finish(store: Store, change: Change, turn: int, purge: Purge) -> None:
    traces.drop_dead_letters(store, change, purge.covers_json)
    if purge.run_id is None:
        traces.drop_questions(store, change, turn, purge)
    if purge.names:
        copies.schedule_names(store, change, purge.names, purge.user_id, purge.unsure)
    if purge.of_a_whole_user and purge.user_id is not None:
        store.conclusions.unbar(change, purge.user_id)
    store.state.doubt(change, "traces")


def forget_records(
    store: Store, change: Change, turn: int, doomed: Sequence[Record], *, tombstone: bool = True
) -> None:
    """Remove events, and raise the doubts that will withdraw whatever rests on or quotes them."""
    if doomed:
        _withdraw(store, change, turn, doomed, tombstone=tombstone)
        store.state.doubt(change, "traces")


def _withdraw(
    store: Store, change: Change, turn: int, doomed: Sequence[Record], *, tombstone: bool
) -> None:
    if not doomed:
        return
    records.remove(store, change, doomed, tombstone=tombstone)
    memories = [memory for record in doomed for memory in record.memories]
    for source in store.conclusions.resting_on(sources(doomed)):
        store.state.doubt(change, "forgotten", source)
    if any(bases(record.entry) for record in doomed):
        store.state.note(change, "uncounted", turn)
    store.state.note_withdrawal(change, turn)
    store.state.count(change, "events", len(doomed))
    store.state.count(change, "memories", len(memories))
    if tombstone:
        copies.schedule(store, change, memories)


def sources(doomed: Sequence[Record]) -> list[str]:
    """All that a conclusion may rest on in these events: their memories, and their tallies."""
    tallies = {basis_source(basis) for record in doomed for basis in bases(record.entry)}
    return [*(memory.id for record in doomed for memory in record.memories), *tallies]


def bases(entry: Entry) -> set[str]:
    """The tallies that an event counts towards."""
    found = {tool_basis(call.tool) for call in entry.calls}
    if entry.actor and (entry.calls or entry.type in ("task", "outcome")):
        found.add(actor_basis(name_key(entry.actor)))
    return found
