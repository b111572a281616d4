"""Reads the events of files, folders and standard input."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from thence.logs.decoding import read_lines
from thence.logs.detection import FileReader
from thence.logs.formats import FORMATS
from thence.logs.reading import Options
from thence.logs.records import Parsed, read_records
from thence.logs.repeats import SeenSteps
from thence.logs.report import Report, Unread
from thence.schemas.base import plain_word
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event

STDIN = "-"
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SOURCE_CHARS = 100
_NOISE_LINES = 100
"""A file that has this many bad records, and not one that looks like a log's, is given up on."""


@dataclass(frozen=True)
class Located:
    event: Event
    file: str
    line: int


def read_events(
    paths: Iterable[str | Path],
    *,
    format: str | None = None,
    source: str | None = None,
    error_pattern: str | None = None,
    user_id: str | None = None,
) -> tuple[list[Event], Report]:
    """The events that publishing these paths would store, run by run, and a report of them."""
    report, repeats = Report(), SeenSteps()
    options = checked_options(format, source, error_pattern)
    found = [item.event for item in read_paths(paths, options, report)]
    runs: dict[str | None, list[Event]] = {}
    for event in filter(repeats.is_new, found):
        if event.id in options.published.outdated:
            continue
        report.count(event)
        owned = event.model_copy(update={"user_id": event.user_id or user_id})
        runs.setdefault(event.run_id, []).append(owned)
    for events in runs.values():
        if all(event.time for event in events):  # spans are written as they end
            events.sort(key=attrgetter("time"))
    return [event for events in runs.values() for event in events], report


def checked_options(format: str | None, source: str | None, error_pattern: str | None) -> Options:
    if (format := plain_word(format)) is not None and format not in FORMATS:
        raise InvalidInputError(f"the format must be one of {', '.join(FORMATS)}")
    if source is not None and not 0 < len(source.strip()) <= _SOURCE_CHARS:
        raise InvalidInputError(f"the source must have 1 to {_SOURCE_CHARS} characters")
    try:
        pattern = None if error_pattern is None else re.compile(error_pattern)
    except re.error as error:
        raise InvalidInputError(f"the error pattern is no regular expression: {error}") from None
    return Options(format, Event.parse({"type": "", "id": source}).id, pattern)


def read_paths(paths: Iterable[str | Path], options: Options, report: Report) -> Iterator[Located]:
    for path in paths:
        if path != STDIN and os.path.isdir(path):  # noqa: PTH112 - unlike Path's, it never raises
            yield from _read_folder(Path(path), options, report)
        else:
            yield from _read_file(path, options, report)


def _read_folder(root: Path, options: Options, report: Report) -> Iterator[Located]:
    def unreadable(error: OSError) -> None:
        report.fail(Unread(str(error.filename), None, f"cannot be read: {error.strerror}"))

    before = report.files
    for folder, folders, names in os.walk(root, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            path = Path(folder, name)
            if name.lower().removesuffix(".gz").endswith(_SUFFIXES) and path.is_file():
                yield from _read_file(path, options, report, in_folder=True)
            else:
                report.skip(f"{path}, which is not named *{', *'.join(_SUFFIXES)}")
    if report.files == before:
        report.fail(Unread(str(root), None, "holds no events or logs"))


def _read_file(
    path: str | Path, options: Options, report: Report, in_folder: bool = False
) -> Iterator[Located]:
    name = "standard input" if path == STDIN else str(path)
    reader = FileReader(name, options, report)
    errors, listed = report.error_count, len(report.errors)

    def unless_hopeless(record: Parsed) -> Parsed:
        if reader.format is None and report.error_count - errors >= _NOISE_LINES:
            raise InvalidInputError(
                f"gave up after {_NOISE_LINES} bad records: it is not JSON in a known format"
            )
        return record

    try:
        with contextlib.ExitStack() as stack:
            file = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            records = map(unless_hopeless, read_records(read_lines(file)))
            yield from (Located(event, name, line) for line, event in reader.read(records))
    except InvalidInputError as error:
        if reader.format is None:
            del report.errors[listed + 1 :]
        report.fail(Unread(name, None, str(error)))
    except OSError as error:
        report.fail(Unread(name, None, f"cannot be read: {error.strerror or error}"))
    if reader.format is not None:
        report.files += 1
    elif report.error_count == errors:
        report.skip(f"{name}, which is empty")
    elif in_folder and report.error_count - errors == reader.unrecognised:
        # A folder of logs often holds other JSON beside them.
        report.error_count = errors
        del report.errors[listed:]
        report.skip(f"{name}, which is JSON but no log")
