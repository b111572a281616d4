"""What publishing some files did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from thence.schemas.events import Event
from thence.schemas.steps import ActionStep, MemoryStep

LISTED = 100
"""Errors, and reasons for skipping, that a report spells out. The rest are only counted."""


@dataclass(frozen=True)
class Unread:
    """A file or a record that could not be published."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.message}"


@dataclass
class Report:
    """Counts of what was published, whether or not the namespace had it already."""

    files: int = 0
    events: int = 0
    steps: int = 0
    calls: int = 0
    failures: int = 0
    already_stored: int = 0
    """How many of the events the namespace had, or had forgotten."""
    run_ids: set[str] = field(default_factory=set)
    namespaces: set[str] = field(default_factory=set)
    formats: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    """What was left out on purpose, by reason."""
    errors: list[Unread] = field(default_factory=list)
    error_count: int = 0

    def count(self, event: Event) -> None:
        self.events += 1
        self.steps += isinstance(event, MemoryStep)
        if event.run_id is not None:
            self.run_ids.add(event.run_id)
        if isinstance(event, ActionStep):
            self.calls += len(event.tool_calls)
            self.failures += sum(call.status == "error" for call in event.tool_calls)

    def skip(self, reason: str) -> None:
        listed = reason in self.skipped or len(self.skipped) < LISTED
        self.skipped[reason if listed else "other keys, files or parts"] += 1

    def fail(self, problem: Unread) -> None:
        self.error_count += 1
        if len(self.errors) < LISTED:
            self.errors.append(problem)

    def summary(self) -> dict[str, Any]:
        """The report as plain JSON."""
        return {
            "files": self.files,
            "formats": sorted(self.formats),
            "namespaces": sorted(self.namespaces),
            "events": self.events,
            "already_stored": self.already_stored,
            "runs": len(self.run_ids),
            "steps": self.steps,
            "calls": self.calls,
            "failures": self.failures,
            "skipped": [{"reason": reason, "count": n} for reason, n in self.skipped.items()],
            "errors": [vars(problem) for problem in self.errors],
            "error_count": self.error_count,
        }
