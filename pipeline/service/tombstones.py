"""Applies tombstones that were left elsewhere: in an export, or since a backup was made."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson

from thence.pipeline.ingest.lateness import is_covered
from thence.pipeline.ingest.naming import spellings_in
from thence.pipeline.service.forgetting import forget_ids, see_through
from thence.pipeline.store import Store, audiences, records
from thence.pipeline.store.conclusions import barred_id
from thence.pipeline.store.cutoffs import Cutoff
from thence.pipeline.store.owners import own_id, plain_id
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal.selecting import BATCH, Purge, circumstances
from thence.schemas.base import to_micros


def of_events(store: Store, ids: Collection[str]) -> None:
    held = store.ledger.get([plain_id(each) for each in ids]).values()
    own = [e.id for e in held if e.user_id and own_id(e.id, e.user_id) in ids]
    forget_ids(store, [*ids, *own])


def of_runs(store: Store, ids: Collection[str]) -> None:
    for run_id, owner in store.owners.of([*ids, *map(plain_id, ids)]).items():
        if run_id in ids or (owner.user_id and own_id(run_id, owner.user_id) in ids):
            see_through(store, Purge(run_id=run_id), Deadline(None))
    change = store.change()
    store.owners.forget_runs(change, list(ids))
    store.note_namespace(change)
    change.commit()


def of_conclusions(store: Store, marks: Mapping[str, int]) -> None:
    """`marks` are as `Conclusions.barred` gives them to the operator."""
    times = {barred_id(mark): time for mark, time in marks.items()}
    held = store.conclusions.get(times).values()
    if older := [c.id for c in held if to_micros(c.derived.created_at) <= times[c.id]]:
        forget_ids(store, older)
    change = store.change()
    for mark, time in marks.items():
        store.conclusions.bar(change, mark, time)
    change.commit()


def of_cutoffs(store: Store, cutoffs: Collection[Cutoff]) -> None:
    """Repeat the purges that left these. The names behind the hashes are found in the data."""
    hashes = {name for cutoff in cutoffs for name in cutoff.names}
    users, spellings = set[str](), set[str]()
    for user_id, value in _contents(store, with_events=bool(hashes)):
        users |= {user_id} if user_id else set()
        spellings.update(spellings_in(value, hashes))
    by_tag = {audiences.user_tag(user_id): user_id for user_id in users}
    for cutoff in cutoffs:
        names = spellings_in(sorted(spellings), set(cutoff.names))
        if cutoff.user in (None, *by_tag) and bool(names) == bool(cutoff.names):
            purge = Purge.repeating(store, cutoff, by_tag.get(cutoff.user or ""), names)
            see_through(store, purge, Deadline(None))
        store.cutoffs.keep([cutoff])


def cover(cutoffs: Collection[Cutoff], held: Any) -> bool:
    """Whether any covers an event or a question as JSON."""
    user_id, _, labels = circumstances(held)
    return is_covered(held, [each for each in cutoffs if each.reaches(user_id, labels)])


def _contents(store: Store, *, with_events: bool) -> Iterator[tuple[str | None, Any]]:
    """Whatever a purge would look at, each with its user."""
    yield from ((user_id, None) for user_id, _, _ in store.owners.users(None, 0))
    cursor = None if with_events else 0
    while cursor != 0:
        cursor, entries, _ = store.ledger.scan(cursor or 0, BATCH)
        for _, memories, step in records.load(store, entries, with_inputs=True):
            yield None, [step, *(memory.model_dump(mode="json") for memory in memories)]
    for conclusion in store.conclusions.scan():
        yield conclusion.user_id, conclusion.model_dump(mode="json")
    asked = [query.model_dump(mode="json") for query in store.watches.all()]
    asked += [query for _, query, _ in store.answers.asked()]
    asked += [orjson.loads(query) for _, (query,) in store.jobs.fields("query") if query]
    yield from ((query.get("constraints", {}).get("user_id"), query) for query in asked)
    yield from ((None, letter.payload) for letter in store.dead_letters.all())
