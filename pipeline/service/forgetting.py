"""`forget`: writes the tombstone, then sees the withdrawal through. `preview` only looks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import get_args

from thence.pipeline.ingest.lateness import words_of
from thence.pipeline.ingest.naming import excerpt, is_also_a_word
from thence.pipeline.ingest.sync import sync
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.store import Store, disk, keeping, records
from thence.pipeline.store.change import Change, attempts
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.owners import own_id
from thence.pipeline.store.presence import live_workers
from thence.pipeline.store.records import Record
from thence.pipeline.store.state import Removed
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal import barring, copies, purging, retracting, traces
from thence.pipeline.withdrawal.selecting import Purge
from thence.pipeline.withdrawal.settling import settle
from thence.schemas import limits
from thence.schemas.errors import InvalidInputError, TimedOutError
from thence.schemas.reports import Removal, UnsureMention
from thence.schemas.selectors import Selector
from thence.schemas.users import RemovalPreview

_CATCH_UP_SECONDS = 2


def forget(store: Store, selector: Selector, deadline: Deadline) -> Removal:
    """Through a user's store, it removes nothing but that user's own data."""
    _check(store, selector)
    whole = store.for_user(None)
    # What was just published may hold aliases and copies. A long backlog must not hold up the
    # tombstone.
    with suppress(TimedOutError):
        apply_backlog(whole, Deadline(_CATCH_UP_SECONDS))
        settle(whole, _CATCH_UP_SECONDS)
    before = whole.state.read().counters
    if selector.id is not None:
        forget_ids(store, [selector.id])
        _finish(whole, deadline)
        unsure = []
    else:
        see_through(whole, purge := Purge.of(store, selector), deadline)
        unsure = _unsure(whole, purge)
    after = whole.state.read().counters
    if after.revived > before.turn and all(map(live_workers(store.redis).get, ("embed", "index"))):
        with suppress(TimedOutError):  # what it had replaced is found again once it is indexed
            sync(whole, deadline)
    counts = {
        what: getattr(after, f"forgotten_{what}") - getattr(before, f"forgotten_{what}")
        for what in get_args(Removed)
    }
    return Removal(**counts, unsure=unsure)


def see_through(store: Store, purge: Purge, deadline: Deadline) -> None:
    for _ in attempts():
        purging.begin(store, change := store.change(), purge)
        if change.commit():
            break
    _finish(store, deadline)


def _finish(store: Store, deadline: Deadline) -> None:
    settle(store, deadline.left)
    while deadline.left > 0 and copies.scrub_next(store):
        pass


def _unsure(store: Store, purge: Purge) -> list[UnsureMention]:
    """The events that a purge leaves only because its entity's name is also a word."""
    words = list(filter(is_also_a_word, purge.names))
    if purge.unsure or not words:
        return []
    found = {}
    for record in purge.model_copy(update={"unsure": True}).covered(store):
        written = [*words_of(record), record.step]
        if not purge.is_named_in(written):
            found[record.entry.id] = excerpt(written, words)
        if len(found) == limits.PAGE_ITEMS:
            break
    return [UnsureMention(id=name, excerpt=text) for name, text in sorted(found.items())]


def preview(store: Store, selector: Selector) -> RemovalPreview:
    """What `forget` would remove now. The caller has settled."""
    _check(store, selector)
    whole, asked, letters, unsure = store.for_user(None), 0, 0, []
    if selector.id is not None:
        removed, doomed, _ = _chosen(store, [selector.id])
    else:
        purge = Purge.of(store, selector)
        doomed = list({record.entry.id: record for record in purge.covered(whole)}.values())
        removed = list(traces.conclusions(whole, purge))
        jobs, watches = traces.questions(whole, purge)
        asked = len(jobs) + len(watches)
        letters = len(traces.dead_letters(whole, whole.change(), purge.covers_json))
        unsure = _unsure(whole, purge)
    falling = retracting.falling_with(whole, purging.sources(doomed), removed)
    return RemovalPreview(
        events=len(doomed),
        memories=sum(len(record.memories) for record in doomed),
        conclusions=len(falling),
        questions=asked,
        dead_letters=letters,
        unsure=unsure,
        withdrawn=[each.derived for each in falling if store.owns(each.user_id)],
    )


def _check(store: Store, selector: Selector) -> None:
    if selector.unsure and not selector.entity:
        raise InvalidInputError("unsure: it goes only with entity")
    if sum(bool(value) for field, value in selector if field != "unsure") != 1:
        raise InvalidInputError(
            "forget needs exactly one of id, run_id, user_id, entity and metadata. "
            "To drop the whole namespace, use erase."
        )
    if selector.user_id not in (None, store.user_id):
        store.require_operator("forget another user")


def forget_ids(store: Store, ids: Sequence[str]) -> None:
    """Forget conclusions, events, or the events that these memories came from.

    An id that is not known gets a tombstone all the same: its event may be on its way.
    """
    whole = store.for_user(None)
    for _ in attempts():
        change = whole.change()
        turn = whole.state.take_turn(change)
        conclusions, doomed, unknown = _chosen(store, ids, change)
        for conclusion in conclusions:
            _bar(whole, change, turn, conclusion)
        for event_id in unknown:
            whole.ledger.bury(change, event_id, store.user_id)
        copies.scrub_own_runs(whole, change, doomed)
        purging.forget_records(whole, change, turn, doomed)
        _drop_letters(store, change, {*ids, *(record.entry.id for record in doomed)})
        whole.note_namespace(change)
        disk.note_removal(change)
        if change.commit():
            return


def _chosen(
    store: Store, ids: Sequence[str], change: Change | None = None
) -> tuple[list[StoredConclusion], list[Record], set[str]]:
    """The conclusions and the events that these ids name and the asker owns, and the other ids."""
    names = list(ids) if store.user_id is None else [*ids, *(own_id(i, store.user_id) for i in ids)]
    found = store.conclusions.get(names).values()
    conclusions = [each for each in found if store.owns(each.user_id)]
    memories = store.memories.as_stored(names)
    event_ids = list({memories[i].event_id or i if i in memories else i for i in names})
    held = store.ledger.watch(change or store.change(), event_ids).values()
    entries = [entry for entry in held if entry is not None and store.owns(entry.user_id)]
    known = {each.id for each in conclusions} | {i for e in entries for i in e.memory_ids}
    return conclusions, records.load(store, entries), set(ids) - known


def _drop_letters(store: Store, change: Change, event_ids: Iterable[str]) -> None:
    def is_one_of_them(event: object) -> bool:
        fields = event if isinstance(event, dict) else {}
        return str(fields.get("id")) in event_ids and store.owns(fields.get("user_id"))

    traces.drop_dead_letters(store.for_user(None), change, is_one_of_them)


def _bar(store: Store, change: Change, turn: int, conclusion: StoredConclusion) -> None:
    keeping.delete(store, change, turn, conclusion, "forgotten")
    barring.bar(store, change, conclusion)
    copies.schedule(store, change, [conclusion.as_memory()])
    store.state.count(change, "conclusions")
    store.state.doubt(change, "traces")
