"""Detects the format of each record in a file, and reads it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from thence.logs import chats, native, otlp, smolagents
from thence.logs.fields import Fields, an_object, first
from thence.logs.identity import Ids
from thence.logs.records import Record
from thence.logs.report import Problem, Report
from thence.logs.runs import Draft, finish
from thence.logs.snapshots import without_earlier_copies
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.parsing import EVENT_TYPES

_WRAPPERS = ("events", "runs", "conversations", "records", "data", "items", "results")
"""Keys under which an export may hold its records."""
_INHERITED = ("run_id", "agent_id", "actor")
"""What a wrapper says of all the events in it."""
_MAX_WRAPPING = 4
_UNKNOWN = (
    f"not a format that Thence reads: expected an event whose `type` is one of "
    f"{', '.join(EVENT_TYPES)}; a list under `messages` or `traj`; smolagents steps; or OTLP"
)


class Format(StrEnum):
    NATIVE = "native"
    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    SMOLAGENTS = "smolagents"
    OTLP = "otlp"


@dataclass(frozen=True)
class Options:
    format: Format | None = None
    source: str | None = None
    error_pattern: re.Pattern[str] | None = None


@dataclass
class _Loose:
    """Messages or steps that stand side by side, and together make a run."""

    shape: str
    line: int
    array: object
    items: list[Any] = field(default_factory=list)


_Found = Iterator[tuple[int, Event]]


class FileReader:
    """Reads one file. Whatever cannot be read goes to the report, and the rest goes on."""

    def __init__(self, name: str, options: Options, report: Report) -> None:
        self._name, self._options, self._report = name, options, report
        self._ids = Ids(options.source)
        self._loose: _Loose | None = None
        self._broken: set[object] = set()
        """The arrays that have a broken item."""
        self.shape: str | None = None
        """Of the latest record that had a known one."""
        self.unrecognised = 0

    def read(self, records: Iterable[Record]) -> _Found:
        """Each event, with the line on which its record begins."""
        for record in without_earlier_copies(records, self._report.skip):
            if record.error is not None:
                self._fail(record.line, record.error)
                if record.array is not None:
                    self._broken.add(record.array)
            else:
                yield from self._value(record.value, record.line, record.array, 0)
        yield from self._close()

    def _value(self, value: Any, line: int, array: object, depth: int) -> _Found:
        shape = self._shape_of(value)
        if shape in ("message", "step"):
            if shape == "message" or self._is_dump([value]):
                self.shape = shape
            if self._loose and (self._loose.shape, self._loose.array) != (shape, array):
                yield from self._close()
            self._loose = self._loose or _Loose(shape, line, array)
            self._loose.items.append(value)
        elif shape is None and (items := _wrapped(value)) is not None and depth < _MAX_WRAPPING:
            inner = object()
            for item in items:
                yield from self._value(item, line, inner, depth + 1)
        elif shape is None and self.shape != "event":
            self._unknown(line)
        else:
            yield from self._close()
            self.shape = shape or "event"
            yield from self._whole(self.shape, value, line)

    def _shape_of(self, value: Any) -> str | None:
        if not isinstance(value, dict):
            return None
        fields = an_object(value, "a record")
        steps = fields.get("steps")
        if _are_events(steps) and self._options.format != Format.SMOLAGENTS:
            return None  # it wraps them
        # The Responses API gives its messages the type that Thence's own have.
        in_chat = self.shape == "message" and chats.is_message(fields)
        shapes = {
            "event": native.recognises(fields) and not in_chat,
            "trace": otlp.recognises(fields),
            "chat": isinstance(first(fields, *chats.LIST_KEYS), list),
            "result": isinstance(steps, list) and self._is_dump(steps),
            # Among events, one that lacks its type is a mistake and no log of another kind.
            "message": self.shape != "event" and chats.is_message(fields),
            "step": self.shape != "event" and smolagents.kind_of(fields) is not None,
        }
        allowed = _SHAPES[self._options.format] if self._options.format else shapes
        return next((shape for shape in allowed if shapes[shape]), None)

    def _is_dump(self, steps: list[Any]) -> bool:
        if self._options.format == Format.SMOLAGENTS or not steps:
            return True
        return smolagents.is_dump(steps) and not _are_events(steps)

    def _close(self) -> _Found:
        loose, self._loose = self._loose, None
        if loose is None:
            return
        if loose.array in self._broken:
            # Part of a run would count again, under other ids, once the file was mended.
            self._report.skip("the rest of a run that has a broken record")
        elif loose.shape == "message":
            for record in chats.as_records(loose.items):
                yield from self._whole("chat", record, loose.line)
        elif self._is_dump(loose.items):
            yield from self._whole("result", {"steps": loose.items}, loose.line)
        else:
            self._unknown(loose.line)

    def _whole(self, shape: str, value: Any, line: int) -> _Found:
        try:
            name, events = self._events(shape, an_object(value, "a record"), line)
        except InvalidInputError as error:
            self._fail(line, str(error))
        else:
            self._report.formats.add(name)
            yield from ((line, event) for event in events)

    def _events(self, shape: str, record: Fields, line: int) -> tuple[str, list[Event]]:
        skip = self._report.skip
        if shape == "event":
            return "native", [native.read_event(record, self._ids, skip)]
        if shape == "trace":
            return "otlp", list(self._trace(record, line))
        if shape == "result":
            drafts = list(smolagents.read_runs(record, record["steps"], skip))
            return "smolagents", [event for draft in drafts for event in self._run(draft)]
        messages = first(record, *chats.LIST_KEYS)
        name, draft = chats.read_chat(record, messages, self._options.format, skip)
        return name, self._run(draft)

    def _run(self, draft: Draft) -> list[Event]:
        if not draft.steps:
            self._report.skip("a run with no steps")
            return []
        return finish(draft, self._ids, self._options.error_pattern, self._report.skip)

    def _trace(self, request: Fields, line: int) -> Iterator[Event]:
        for resource in otlp.read_request(request):
            for reason in resource.rejected:
                self._fail(line, reason)
            for _ in range(resource.ignored):
                self._report.skip("a span that shows no task, model call, retrieval or tool call")
            for event in resource.events:
                names = {"id": event.id, "run_id": event.run_id}
                yield event.model_copy(
                    update={key: self._ids.qualified(str(name)) for key, name in names.items()}
                )

    def _unknown(self, line: int) -> None:
        self.unrecognised += 1
        wanted = self._options.format
        self._fail(line, f"not in the {wanted} format" if wanted else _UNKNOWN)

    def _fail(self, line: int, message: str) -> None:
        self._report.fail(Problem(self._name, line, message))


_SHAPES = {
    Format.NATIVE: ["event"],
    Format.OPENAI: ["chat", "message"],
    Format.ANTHROPIC: ["chat", "message"],
    Format.SMOLAGENTS: ["result", "step"],
    Format.OTLP: ["trace"],
}


def _wrapped(value: Any) -> list[Any] | None:
    shared = {}
    if isinstance(value, dict) and "type" not in value:
        shared = {key: value[key] for key in _INHERITED if value.get(key) is not None}
        value = _replayed(value) if _are_events(value.get("steps")) else first(value, *_WRAPPERS)
    if not isinstance(value, list) or not all(isinstance(item, dict | list) for item in value):
        return None
    return [shared | an_object(v, "an event") if _are_events([v]) else v for v in value]


def _replayed(run: Fields) -> list[Any]:
    """The events of a run as `thence replay --json` prints it."""
    steps, outcome = run["steps"], [run.get("outcome")]
    prompt = {"type": "system_prompt", "system_prompt": run.get("system_prompt")}
    opening = [prompt | {"time": steps[0].get("time")}] if prompt["system_prompt"] else []
    return [*opening, *steps, *(outcome if _are_events(outcome) else [])]


def _are_events(items: Any) -> bool:
    if not isinstance(items, list) or not items:
        return False
    return all(isinstance(item, dict) and native.recognises(item) for item in items)
