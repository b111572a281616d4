"""Publishes files in batches, at the pace that the workers can take."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from thence.logs.files import Found, read_paths
from thence.logs.reading import Format, Options
from thence.logs.report import Problem, Report
from thence.schemas.errors import BacklogFullError, InvalidInputError
from thence.schemas.events import Event

if TYPE_CHECKING:
    from thence.client import Client

_BATCH_EVENTS, _BATCH_BYTES = 500, 4 * 1024 * 1024
"""Well under the limits: Redis serves nobody else while it takes a batch."""
_RETRY_SECONDS = 0.25
_SOURCE_CHARS = 100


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
    """Publish files, folders or `-`. Bad records go to the report, and the rest is published.

    With `routing`, an event that names a namespace goes there; else it must name the client's.
    If the backlog stays full for `timeout` seconds, or Redis goes away, the error is raised.
    Publishing the same files again then adds only what is missing.
    """
    report = Report()
    found = read_paths(paths, _options(format, source, error_pattern), report)
    for batch in _batches(found):
        routes: dict[str | None, list[Found]] = defaultdict(list)
        for item in batch:
            routes[item.event.namespace if routing else None].append(item)
        for namespace, items in routes.items():
            target = client if namespace is None else client.in_namespace(namespace)
            _publish(target, items, report, timeout)
        progress(report)
    return report


def _options(format: str | None, source: str | None, error_pattern: str | None) -> Options:
    if format is not None and format not in list(Format):
        raise InvalidInputError(f"the format must be one of {', '.join(Format)}")
    if source is not None and not 0 < len(source.strip()) <= _SOURCE_CHARS:
        raise InvalidInputError(f"the source must have 1 to {_SOURCE_CHARS} characters")
    try:
        pattern = None if error_pattern is None else re.compile(error_pattern)
    except re.error as error:
        raise InvalidInputError(f"the error pattern is no regular expression: {error}") from None
    source = Event.parse({"type": "", "id": source}).id
    return Options(Format(format) if format else None, source, pattern)


def _batches(found: Iterable[Found]) -> Iterator[list[Found]]:
    batch: list[Found] = []
    size = 0
    for item in found:
        batch.append(item)
        size += len(item.event.compact())
        if len(batch) >= _BATCH_EVENTS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _publish(client: "Client", batch: list[Found], report: Report, timeout: float) -> None:
    """A refused batch is halved: to find the event at fault, or to fit a small backlog."""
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
                report.fail(Problem(batch[0].file, batch[0].line, str(error)))
            else:
                _publish(client, batch[: len(batch) // 2], report, timeout)
                _publish(client, batch[len(batch) // 2 :], report, timeout)
        else:
            report.namespaces.add(client.namespace)
            for item in batch:
                report.count(item.event)
        return
