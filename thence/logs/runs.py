"""Makes the events of an imported run: its ids, its times, and the status of its calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from thence.logs.fields import TIME_KEYS, Fields, dig, first, parse
from thence.logs.reading import FileReading
from thence.logs.run_ids import identify
from thence.schemas.chat import ToolCall, content_text
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event, Outcome, Sighting
from thence.schemas.failures import failure_in
from thence.schemas.parsing import EVENT_TYPES
from thence.schemas.steps import ActionStep

OUTCOME_KEYS = ("reward", "success")
_SUCCESS_ABOVE = 0.5
"""Rewards are mostly 0 or 1, or a share between them."""
_TICK = timedelta(microseconds=1)


@dataclass
class DraftRun:
    """A run as its format's reader understood it."""

    steps: list[Fields]
    """Events without envelopes. A call with an output and no status is yet to be judged."""
    record: Fields = field(default_factory=dict)
    """The object that held them, which may give an id, a time, an agent or a reward."""
    reflowed: dict[str, str] = field(default_factory=dict)
    """Replies as their blocks give them, a line each, and as they should be read."""


def finish(draft: DraftRun, reading: FileReading) -> list[Event]:
    """The events of a run whose ids come from their content and their place in it."""
    if not draft.steps:
        reading.skip("a run with no steps")
        return []
    envelope = _envelope(draft.record)
    shared = envelope.model_dump(exclude_defaults=True, exclude={"type", "time", "run_id"})
    steps = [*draft.steps, *_outcome(draft)]
    events = [parse(EVENT_TYPES[step["type"]], shared | step, reading.skip) for step in steps]
    run_id, ids = identify(events, envelope, reading)
    finished = []
    for event, id_, time in zip(events, ids, rising_times(events, envelope.time), strict=True):
        stamps: Fields = {"id": id_, "run_id": run_id, "time": time, "sighting": Sighting()}
        if isinstance(event, ActionStep):
            pattern = reading.options.error_pattern
            stamps["tool_calls"] = [judged(call, pattern) for call in event.tool_calls]
        for key in ("content", "output", "model_output") if draft.reflowed else ():
            if isinstance(said := getattr(event, key, None), str):
                stamps[key] = draft.reflowed.get(said, said)
        finished.append(event.model_copy(update=stamps))
    return finished


def name_of(record: Fields) -> object:
    """What a record calls its run, if anything."""
    named = first(record, "run_id", "conversation_id", "trace_id")
    if named is None and isinstance(record.get("id"), str) and not record["id"].isdigit():
        return record["id"]  # a bare number is a row's, which the next file will have too
    return named


def _envelope(record: Fields) -> Event:
    agent = first(record, "agent_id", "agent_name", "agent")
    metadata = record.get("metadata")
    user = first(record, "user_id", "user") or dig(metadata, "user_id")
    return Event.parse(
        {
            "type": "",
            "run_id": name_of(record),
            "time": first(record, *TIME_KEYS),
            "agent_id": agent if isinstance(agent, str | int) else None,
            "actor": first(record, "actor"),
            "user_id": user if type(user) in (str, int) else None,
            "metadata": metadata if isinstance(metadata, dict) else {},
        }
    )


def _outcome(draft: DraftRun) -> list[Fields]:
    reward, success = (first(draft.record, key) for key in OUTCOME_KEYS)
    if reward is None and success is None:
        return []
    try:
        score = None if reward is None else float(reward)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError("reward: must be a number") from None
    if success is None:
        success = score is not None and score > _SUCCESS_ABOVE
    outcome = Outcome.parse({"success": success, "score": score})
    return [{"type": "outcome", "success": outcome.success, "score": outcome.score}]


def rising_times(events: list[Event], start: datetime | None) -> Iterator[datetime | None]:
    """Rising times, so that the timeline keeps the log's order. None if the log has none."""
    start = start or next((event.time for event in events if event.time), None)
    previous = None
    for event in events:
        time = event.time or start
        if time is not None and previous is not None and time <= previous:
            try:
                time = previous + _TICK
            except OverflowError:
                raise InvalidInputError("time: is outside the years 1 to 9999") from None
        yield (previous := time)


def judged(call: ToolCall, pattern: re.Pattern[str] | None, flagged: bool = False) -> ToolCall:
    """Gives a verdict to a result that has none: by `pattern`, else by the usual rule.

    In a log that is `flagged`, every failure is marked as one, so the usual rule has no say.
    """
    if call.status != "unknown" or call.output is None:
        return call
    if pattern is not None:
        text = content_text(call.output)
        error = text if pattern.search(text) else None
    else:
        error = None if flagged else failure_in(call.output)
    if error is None:
        return call.model_copy(update={"status": "success"})
    return ToolCall.parse(dict(call) | {"status": "error", "error": error, "output": None})
