"""The Celery tasks. Each claims some stored work, calls the pipeline, and records the result."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import structlog
from celery import Celery

from thence.pipeline.ingest.applying import apply_next
from thence.pipeline.ingest.foreign import append_foreign
from thence.pipeline.store import Store, announcements, locks, reflections, requests, wakeups
from thence.pipeline.withdrawal.copies import scrub_next
from thence.pipeline.withdrawal.settling import settle
from thence.schemas.errors import IncompatibleDataError, TimedOutError, UnavailableError
from thence.schemas.queries import STAGES, Stage
from thence.workers.app import SWEEP_SECONDS
from thence.workers.broker import PUBLISH_TASK
from thence.workers.runtime import Runtime

TURN_SECONDS = 0.5
"""After this long on one namespace, a task goes to the back of its queue."""

log = structlog.get_logger()
_applying: WeakValueDictionary[str, AbstractContextManager[object]] = WeakValueDictionary()

# Modules are imported inside the tasks, so that a worker loads only what its own queues need.


def ingest(runtime: Runtime, namespace: str) -> None:
    def step(store: Store) -> bool:
        # Threads would gain nothing here, and in turn they apply events in the order published.
        with _applying.setdefault(namespace, threading.Lock()):
            applied = apply_next(store)
        settle(store, TURN_SECONDS)
        return bool(applied) or scrub_next(store)

    _take_a_turn(runtime, namespace, wakeups.INGEST, step)


def embed(runtime: Runtime, namespace: str) -> None:
    from thence.pipeline.index.feeding import index_next, should_give_way

    def step(store: Store) -> bool:
        if should_give_way(store):
            return False  # ingest wakes this again with its next batch
        return bool(index_next(store, runtime.embedder, runtime.write_index, runtime.renewing))

    _take_a_turn(runtime, namespace, wakeups.EMBED, step)


def extract(runtime: Runtime, namespace: str) -> None:
    from thence.pipeline.reasoners.model.enrichment import enrich_next

    def step(store: Store) -> bool:
        with locks.holding(runtime.redis, f"extract:{namespace}") as held:
            return held and bool(enrich_next(store, runtime.settings))

    _take_a_turn(runtime, namespace, wakeups.EXTRACT, step)


def stage(name: Stage, runtime: Runtime, namespace: str, job_id: str) -> None:
    from thence.pipeline.jobs.running import run_stage

    store = runtime.store(namespace)
    structlog.contextvars.bind_contextvars(job=job_id, stage=name)
    if job := store.jobs.claim(job_id, name):
        with runtime.renewing(partial(store.jobs.renew, job)):
            run_stage(job, store, runtime.settings, partial(runtime.resources, store))


def reflect(runtime: Runtime, namespace: str, request_id: str | None = None) -> None:
    """With a `request_id`, someone is waiting for the report."""
    from thence.pipeline.reflection import reflecting

    store = runtime.store(namespace)

    def work() -> dict[str, Any]:
        with reflections.watched(runtime.redis, namespace):
            report, jobs = reflecting.reflect(
                store, runtime.embedder, runtime.settings, on_demand=request_id is not None
            )
        return {"report": report.model_dump(), "jobs": jobs}

    if request_id is not None:
        requests.answer(runtime.redis, request_id, work)
        return
    store.accept_wakeup(wakeups.REFLECT)
    with locks.holding(runtime.redis, f"reflect:{namespace}") as held:
        if held:
            work()


def sweep(runtime: Runtime) -> None:
    from thence.pipeline.service.sweep import sweep as sweep_all

    if _first_tick(runtime, "sweep", SWEEP_SECONDS):
        sweep_all(runtime.redis, runtime.settings)
        if runtime.settings.webhook_url and announcements.next_due(runtime.redis):
            # On a thread of its own, so that a slow receiver keeps no queue waiting.
            threading.Thread(target=_tolerant(_send_webhooks, runtime), daemon=True).start()


def _send_webhooks(runtime: Runtime) -> None:
    from thence.pipeline.service.webhooks import deliver_due

    deliver_due(runtime.redis, runtime.settings)


def schedule_reflection(runtime: Runtime) -> None:
    from thence.pipeline.service.sweep import schedule_reflection as schedule

    if _first_tick(runtime, "reflection", runtime.settings.reflect_every_seconds):
        schedule(runtime.redis, runtime.settings)


def publish(runtime: Runtime, events: Any, namespace: str | None = None) -> None:
    """The door for producers that speak Celery or kombu: one event, or a list of them."""
    for event in events if isinstance(events, list) else [events]:
        append_foreign(runtime.redis, event, namespace, runtime.settings)


def register(app: Celery, runtime: Runtime) -> None:
    plain: list[Callable[..., None]] = [ingest, embed, extract, reflect, sweep, schedule_reflection]
    tasks: dict[str, Callable[..., None]] = {task.__name__: task for task in plain}
    tasks |= {name: partial(stage, name) for name in STAGES}
    for name, task in tasks.items():
        app.task(name=f"thence.{name}", typing=False, shared=False)(_tolerant(task, runtime))

    @app.task(  # type: ignore[untyped-decorator]
        name=PUBLISH_TASK, autoretry_for=(UnavailableError,), max_retries=None, shared=False
    )
    def publish_task(events: Any, namespace: str | None = None) -> None:
        publish(runtime, events, namespace)


def _tolerant(task: Callable[..., None], runtime: Runtime) -> Callable[..., None]:
    def run(*args: str) -> None:
        structlog.contextvars.clear_contextvars()
        if args:
            structlog.contextvars.bind_contextvars(namespace=args[0])
        try:
            task(runtime, *args)
        except (UnavailableError, IncompatibleDataError, TimedOutError) as error:
            # The work is stored, and the sweep will wake a worker for it again.
            log.warning("work put off", reason=str(error))

    return run


def _take_a_turn(
    runtime: Runtime, namespace: str, task: wakeups.Task, step: Callable[[Store], bool]
) -> None:
    """Repeat `step` until it finds nothing to do, or until it is another namespace's turn."""
    store, until = runtime.store(namespace), time.monotonic() + TURN_SECONDS
    store.accept_wakeup(task)
    while step(store):
        if time.monotonic() > until or runtime.stopping.is_set():
            store.ensure_woken(task)
            return


def _first_tick(runtime: Runtime, name: str, period: float) -> bool:
    """False for the second of two beats, and for ticks that piled up while no worker ran."""
    return locks.first_within(runtime.redis, name, period * 0.75)
