"""Reads the events of files, folders and standard input."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from thence.logs.decoding import read_lines
from thence.logs.reading import FileReader, Options
from thence.logs.records import Record, read_records
from thence.logs.report import Problem, Report
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event

STDIN = "-"
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_NOISE_LINES = 100
"""A file that has this many bad records, and not one that looks like a log's, is given up on."""


@dataclass(frozen=True)
class Found:
    event: Event
    file: str
    line: int


def read_paths(paths: Iterable[str | Path], options: Options, report: Report) -> Iterator[Found]:
    for path in paths:
        if path != STDIN and os.path.isdir(path):  # noqa: PTH112 - unlike Path's, it never raises
            yield from _read_folder(Path(path), options, report)
        else:
            yield from _read_file(path, options, report)


def _read_folder(root: Path, options: Options, report: Report) -> Iterator[Found]:
    def unreadable(error: OSError) -> None:
        report.fail(Problem(str(error.filename), None, f"cannot be read: {error.strerror}"))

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
        report.fail(Problem(str(root), None, "holds no events or logs"))


def _read_file(
    path: str | Path, options: Options, report: Report, in_folder: bool = False
) -> Iterator[Found]:
    name = "standard input" if path == STDIN else str(path)
    reader = FileReader(name, options, report)
    errors, listed = report.error_count, len(report.errors)

    def unless_hopeless(record: Record) -> Record:
        if reader.shape is None and report.error_count - errors >= _NOISE_LINES:
            raise InvalidInputError(
                f"gave up after {_NOISE_LINES} bad records: it is not JSON in a known format"
            )
        return record

    try:
        with contextlib.ExitStack() as stack:
            file = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
            records = map(unless_hopeless, read_records(read_lines(file)))
            yield from (Found(event, name, line) for line, event in reader.read(records))
    except InvalidInputError as error:
        if reader.shape is None:
            del report.errors[listed + 1 :]
        report.fail(Problem(name, None, str(error)))
    except OSError as error:
        report.fail(Problem(name, None, f"cannot be read: {error.strerror or error}"))
    if reader.shape is not None:
        report.files += 1
    elif report.error_count == errors:
        report.skip(f"{name}, which is empty")
    elif in_folder and report.error_count - errors == reader.unrecognised:
        # A folder of logs often holds other JSON beside them.
        report.error_count = errors
        del report.errors[listed:]
        report.skip(f"{name}, which is JSON but no log")
