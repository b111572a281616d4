"""Trims what is past its retention, so that only the ledger and the memories grow."""

from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, records
from thence.pipeline.store.change import attempts
from thence.pipeline.withdrawal.purging import BATCH, forget_records
from thence.schemas.base import micros_from_now

LONGEST_INTERVAL_SECONDS = 3_600
_DAY = 86_400


def is_due(tidied: str | None, settings: Settings) -> bool:
    """Often enough that nothing outstays its retention by more than a tenth."""
    days = min(settings.timeline_retention_days, settings.retention_days or float("inf"))
    shortest = min(settings.job_retention_seconds, days * _DAY)
    return int(tidied or 0) <= micros_from_now(-min(shortest / 10, LONGEST_INTERVAL_SECONDS))


def tidy(store: Store, settings: Settings, *, force: bool) -> None:
    store.jobs.trim(settings.job_retention_seconds)
    store.answers.trim()
    if not (force or is_due(store.state.mark("tidied"), settings)):
        return
    while store.timelines.trim(micros_from_now(-settings.timeline_retention_days * _DAY), BATCH):
        pass
    if settings.retention_days is not None:
        _drop_events(store, before=micros_from_now(-settings.retention_days * _DAY))
    store.state.set_mark("tidied", micros_from_now())


def _drop_events(store: Store, before: int) -> None:
    """They need no tombstone, since an event that old is refused."""
    cursor = None
    while cursor != 0:
        cursor, entries, _ = store.ledger.scan(cursor or 0, BATCH)
        old = [entry.id for entry in entries if entry.time < before]
        for _ in attempts() if old else ():
            change = store.change()
            turn = store.state.take_turn(change)
            doomed = records.load(store, list(store.ledger.get(old).values()))
            forget_records(store, change, turn, doomed, tombstone=False)
            if change.commit():
                break
