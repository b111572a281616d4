"""Hook events that wait on disk for the stack, one to a file, beside the client's spool.

The client's own spool holds finished steps, and takes longer to import than a hook may run.
"""

import contextlib
import json
import os
import time
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from thence.hooks import transport
from thence.hooks.payloads import TAIL_KEY, Json
from thence.hooks.projects import home, write_private

_SPOOL_BYTES = 256 * 1024 * 1024
"""The default of THENCE_SPOOL_BYTES."""
_BATCH_EVENTS, _BATCH_BYTES = 100, 4 * 1024 * 1024
_NO = ("0", "f", "false", "n", "no", "off")


class WaitingEvents:
    """Of one stack, and of the namespace and user that `path` names."""

    def __init__(self, path: str) -> None:
        self._path = path
        target = f"{os.environ.get('THENCE_URL', '')}{path}".encode(errors="replace")
        self._folder = home() / "spool" / f"hook-{zlib.crc32(target):08x}"

    def keep(self, event: dict[str, Json]) -> None:
        """Unless the spool is full."""
        text = json.dumps(_redacted(event))
        limit = int(os.environ.get("THENCE_SPOOL_BYTES") or _SPOOL_BYTES)
        if len(text) + sum(file.stat().st_size for file in self._files()) > limit:
            return
        write_private(self._folder / f"{time.time_ns()}-{os.getpid()}.jsonl", text)

    def deliver(self, deadline: float) -> None:
        """All of it, in order, or raise `OSError`. An event that arrives twice counts once."""
        while batch := self._oldest():
            try:
                recorded = transport.post(self._path, list(batch.values()), deadline)["recorded"]
            except transport.UnacceptableError:
                recorded = 1
            for file in list(batch)[:recorded]:
                file.unlink(missing_ok=True)

    def waiting(self) -> Iterator[Json]:
        return (event for _, _, event in self._read())

    def _oldest(self) -> dict[Path, Json]:
        batch: dict[Path, Json] = {}
        total = 0
        for file, size, event in islice(self._read(), _BATCH_EVENTS):
            if (total := total + size) > _BATCH_BYTES and batch:
                break
            batch[file] = event
        return batch

    def _read(self) -> Iterator[tuple[Path, int, Json]]:
        for file in self._files():
            try:
                text = file.read_bytes()
                event = json.loads(text)
            except (FileNotFoundError, ValueError):  # just delivered, or torn by a crash
                file.unlink(missing_ok=True)
            else:
                yield file, len(text), event

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.jsonl"))


def _redacted(event: dict[str, Json]) -> Json:
    if os.environ.get("THENCE_REDACT", "").strip().lower() in _NO:
        return event
    from thence.schemas.redaction import redact

    lines = []
    for line in event.get(TAIL_KEY, ()):
        with contextlib.suppress(ValueError):  # the first may be cut short
            lines.append(json.dumps(redact(json.loads(line))))
    return redact(event | {TAIL_KEY: []}) | {TAIL_KEY: lines}
