"""Looks for work that has stalled, and wakes a worker again. Beat runs it every two seconds."""

import structlog

from thence.pipeline.jobs import recovery
from thence.pipeline.reflection import reflecting, watching
from thence.pipeline.service import rollbacks
from thence.pipeline.service.upgrading import ensure_current
from thence.pipeline.settings import Settings
from thence.pipeline.store import (
    Store,
    disk,
    locks,
    namespaces,
    presence,
    reflections,
    room,
    wakeups,
    workload,
)
from thence.pipeline.store.budget import model_available
from thence.pipeline.store.connection import Redis
from thence.pipeline.withdrawal.erasing import erase
from thence.schemas.errors import UnavailableError

log = structlog.get_logger()


def sweep(redis: Redis, settings: Settings) -> None:
    presence.note_beat(redis)
    ensure_current(redis)  # Redis may have been started again on an old backup
    rollbacks.keep_up(redis, settings)
    room.sample(redis)
    for namespace in namespaces.being_erased(redis):
        if not locks.is_held(redis, f"erase:{namespace}"):
            erase(Store(redis, namespace))
    for namespace in namespaces.busy(redis):
        try:
            _sweep_namespace(Store(redis, namespace), settings)
        except UnavailableError:
            raise
        except Exception:  # one namespace's trouble must not stall the others
            log.exception("the sweep failed", namespace=namespace)
    disk.wipe(redis)


def _sweep_namespace(store: Store, settings: Settings) -> None:
    change = store.change()
    pending = workload.watch_pending(store, change)
    applying = pending.events or pending.withdrawals
    extracting = pending.extraction and settings.extraction_model

    if applying:
        store.ensure_woken(wakeups.INGEST)
    if pending.indexing:
        store.ensure_woken(wakeups.EMBED)
    if extracting and model_available(store, settings):
        store.ensure_woken(wakeups.EXTRACT)
    if pending.jobs:
        recovery.resume(store)
    outdated = pending.watches and not pending.withdrawals and watching.refresh(store, settings)

    if not (applying or pending.indexing or extracting or pending.jobs or outdated):
        workload.mark_idle(store, change)
        change.commit()


def schedule_reflection(redis: Redis, settings: Settings) -> None:
    """Start a pass for each namespace that needs one."""
    unfinished = reflections.unfinished(redis)
    for namespace in namespaces.known(redis):
        store = Store(redis, namespace)
        if namespace in unfinished or reflecting.is_due(store, settings):
            store.ensure_woken(wakeups.REFLECT)
        else:
            workload.mark_busy_if_needed(store)
