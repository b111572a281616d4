"""Publishes files in batches, at the pace that the workers can take."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from thence.logs.files import Located, checked_options, read_paths
from thence.logs.growth import EarlierEvents
from thence.logs.repeats import SeenSteps
from thence.logs.report import Report, Unread
from thence.logs.transcripts import OPEN
from thence.schemas.errors import BacklogFullError, InvalidInputError, NotFoundError
from thence.schemas.events import Event
from thence.schemas.steps import ActionStep

if TYPE_CHECKING:
    from thence.client import Client

_BATCH_EVENTS, _BATCH_BYTES = 500, 4 * 1024 * 1024
"""Well under the limits: Redis serves nobody else while it takes a batch."""
_RETRY_SECONDS = 0.25


def publish_logs(
    client: "Client",
    paths: Iterable[str | Path],
    *,
    format: str | None = None,
    source: str | None = None,
    error_pattern: str | None = None,
    routing: bool = False,
    timeout: float = 600,
    progress: Callable[[Report], object] = lambda report: None,
) -> Report:
    """Publish files, folders or `-`, as the client's user if it has one.

    Bad records go to the report, and the rest is published.
    With `routing`, an event that names a namespace goes there; else it must name the client's.
    If the backlog stays full for `timeout` seconds, or Redis goes away, the error is raised.
    Publishing the same files again then adds only what is missing.
    """
    report, repeats = Report(), SeenSteps()
    published = EarlierEvents(client.known)
    options = replace(checked_options(format, source, error_pattern), published=published)
    client.sync(timeout, searchable=False)  # or what was published just now would seem to be new
    for batch in _batches(read_paths(paths, options, report)):
        routes: dict[str | None, list[Located]] = defaultdict(list)
        for item in batch:
            routes[item.event.namespace if routing else None].append(item)
        for namespace, items in routes.items():
            target = client if namespace is None else client.in_namespace(namespace)
            settle(target, (item.event for item in items))
            old = set(target.known([item.event.id for item in items if item.event.id]))
            for event in _publish(target, items, report, timeout):
                if repeats.is_new(event):
                    report.count(event)
                    report.already_stored += event.id in old
        progress(report)
    if published.outdated:
        client.sync(timeout, searchable=False)
    for event_id in published.outdated:
        with contextlib.suppress(NotFoundError):  # it gave way the last time
            client.forget(event_id)
    return report


def settle(client: "Client", events: Iterable[Event]) -> None:
    """Remove what was stored of these calls while they had no result."""
    finished: defaultdict[str, set[str | None]] = defaultdict(set)
    for event in events:
        # Only what a hook or a transcript reports has both an open and a finished form.
        if event.run_id and event.sighting and event.sighting.unless and event.sighting.marks:
            calls = event.tool_calls if isinstance(event, ActionStep) else []
            finished[event.run_id].update(call.id for call in calls)
    for run_id, call_ids in finished.items():
        try:
            stored = client.events(run_id) if call_ids else []
        except NotFoundError:
            continue
        for step in stored:
            is_open = isinstance(step, ActionStep) and str(step.id).endswith(OPEN)
            if is_open and isinstance(step, ActionStep) and step.tool_calls[0].id in call_ids:
                client.forget(step.id)


def _batches(found: Iterable[Located]) -> Iterator[list[Located]]:
    batch: list[Located] = []
    size = 0
    for item in found:
        batch.append(item)
        size += len(item.event.compact())
        if len(batch) >= _BATCH_EVENTS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _publish(client: "Client", batch: list[Located], report: Report, timeout: float) -> list[Event]:
    """Returns what went in. A refused batch is halved, to find the fault or to fit the backlog."""
    deadline = time.monotonic() + timeout
    events = [item.event for item in batch]
    while True:
        try:
            client.publish(events if len(events) > 1 else events[0])  # alone, it is not numbered
        except (InvalidInputError, BacklogFullError) as error:
            is_full = isinstance(error, BacklogFullError)
            if is_full and time.monotonic() >= deadline:
                raise
            if is_full and (len(batch) == 1 or client.backlog().events):
                time.sleep(_RETRY_SECONDS)
                continue
            if len(batch) == 1:
                report.fail(Unread(batch[0].file, batch[0].line, str(error)))
                return []
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return [event for half in halves for event in _publish(client, half, report, timeout)]
        report.namespaces.add(client.namespace)
        return events
