"""`export`: a namespace, or one user's part of it, as JSON Lines.

docs/operations.md describes the records.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.service.restoring import BATCH
from thence.pipeline.store import Store, audiences, records, upgrade
from thence.pipeline.store.ledger import Entry
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal.settling import settle
from thence.schemas.base import now
from thence.schemas.errors import UnavailableError

_Line = tuple[str, dict[str, Any]]


def export(store: Store) -> Iterator[str]:
    """Every acknowledged event is in it. Those published while it runs may not be.

    A user's export holds that user's events, conclusions and standing questions, and nothing else.
    """
    apply_backlog(store, Deadline(None))
    before, count = settle(store), 0
    yield _line("header", {"format": upgrade.CURRENT, "namespace": store.namespace, "time": now()})
    found = _whole(store) if store.user_id is None else _own(store, store.user_id)
    for count, (kind, fields) in enumerate(found, 1):  # noqa: B007 (read after the loop)
        yield _line(kind, fields)
    if settle(store).tombstones != before.tombstones:
        raise UnavailableError("Something was forgotten during the export. Export again.")
    yield _line("end", {"records": count})


def _line(kind: str, fields: dict[str, Any]) -> str:
    return orjson.dumps({"record": kind, **fields}, option=orjson.OPT_APPEND_NEWLINE).decode()


def _whole(store: Store) -> Iterator[_Line]:
    for run_id in store.owners.forgotten_runs():
        yield "forgotten_run", {"id": run_id}
    for conclusion_id, time in store.conclusions.barred().items():
        yield "forgotten_conclusion", {"id": conclusion_id, "time": time}
    cursor = None
    while cursor != 0:
        cursor, entries, forgotten = store.ledger.scan(cursor or 0, BATCH)
        for event_id in forgotten:
            yield "forgotten_event", {"id": event_id}
        yield from _events(store, entries)
    for run_id, company in store.owners.guarded():
        yield "guarded_run", {"id": run_id, "company": company}
    for cutoff in store.cutoffs.all():
        yield "cutoff", cutoff.model_dump(exclude_defaults=True)
    if any(reviews := store.rules.reviews()):
        verdicts = {id_: each.model_dump(mode="json") for id_, each in reviews.verdicts.items()}
        yield "review", {"since": reviews.since, "verdicts": verdicts}
    yield from _conclusions_and_watches(store)
    for lesson_id in sorted(store.lessons.muted()):
        yield "muted_lesson", {"id": lesson_id}
    if applied := store.rules.applied():
        yield "rules", {"rules": [rule.model_dump(mode="json") for rule in applied]}
    for letter in store.dead_letters.all():
        yield "dead_letter", letter.model_dump(mode="json")


def _own(store: Store, user_id: str) -> Iterator[_Line]:
    ids = [""]
    while ids := store.ledger.labelled(audiences.user_tag(user_id), ids[-1], BATCH):
        yield from _events(store, list(store.ledger.get(ids).values()))
    yield from _conclusions_and_watches(store)


def _events(store: Store, entries: Sequence[Entry]) -> Iterator[_Line]:
    for entry, memories, step in records.load(store, entries, with_inputs=True):
        ledger = entry._asdict() | {"calls": [call._asdict() for call in entry.calls]}
        dumped = [m.model_dump(mode="json", exclude_defaults=True) for m in memories]
        yield "event", {"ledger": ledger, "memories": dumped, "step": step}


def _conclusions_and_watches(store: Store) -> Iterator[_Line]:
    for conclusion in store.conclusions.scan():
        # What a withdrawn one has inherited from a lesson is other users' ids.
        withheld = None if store.user_id is None else {"inherited"}
        yield "conclusion", conclusion.model_dump(mode="json", exclude=withheld)
    for query in store.watches.all():
        yield "watch", query.model_dump(mode="json", exclude_defaults=True)
