"""Makes the events of an imported run: its ids, its times, and the status of its calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from thence.logs.fields import TIME_KEYS, Fields, Skip, first, parse
from thence.logs.identity import Ids, content_of
from thence.schemas.base import digest
from thence.schemas.chat import ToolCall, content_text
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event, Outcome
from thence.schemas.parsing import EVENT_TYPES
from thence.schemas.steps import ActionStep

DEFAULT_ERROR_PATTERN = re.compile(
    r"""\A\s*(?:
        (?i:error|exception)\b(?![ -](?i:rates?|counts?|logs?|budgets?|free|handling)\b)
      | [A-Z][\w.]*(?:Error|Exception)(?::|\(|\s*\Z)
      | Traceback\ \(most\ recent\ call\ last\)
      | \{\s*"error"\s*:(?!\s*(?:null|false|0|""|\[\]|\{\})\s*[,}])
    )""",
    re.VERBOSE,
)
"""Only how a result begins counts: a good one may well mention an error further on."""

OUTCOME_KEYS = ("reward", "success")
_SUCCESS_ABOVE = 0.5
"""Rewards are mostly 0 or 1, or a share between them."""
_TICK = timedelta(microseconds=1)


@dataclass
class Draft:
    """A run as its format's reader understood it."""

    steps: list[Fields]
    """Events without envelopes. A call with an output and no status is yet to be judged."""
    record: Fields = field(default_factory=dict)
    """The object that held them, which may give an id, a time, an agent or a reward."""
    has_error_flag: bool = False


def finish(draft: Draft, ids: Ids, pattern: re.Pattern[str] | None, skip: Skip) -> list[Event]:
    envelope = _envelope(draft.record)
    shared = envelope.model_dump(exclude_defaults=True, exclude={"type", "time", "run_id"})
    steps = [*draft.steps, *_outcome(draft)]
    events = [parse(EVENT_TYPES[step["type"]], shared | step, skip) for step in steps]
    # Ids come before the verdicts and ignore model input, so neither another error pattern nor
    # the succinct dump of a run makes its calls count again.
    contents = [content_of(event, "model_input_messages") for event in events]
    named = envelope.run_id
    run_id = ids.for_run(named, digest(str(envelope.time), *contents, size=12))
    Event.parse({"type": "", "run_id": run_id})
    if pattern is None and not draft.has_error_flag:
        pattern = DEFAULT_ERROR_PATTERN
    finished = []
    for position, (event, time) in enumerate(zip(events, _times(events, envelope), strict=True)):
        event_id = digest(run_id, str(position), contents[position], size=10)
        stamps: Fields = {"id": event_id, "run_id": run_id, "time": time}
        if isinstance(event, ActionStep):
            stamps["tool_calls"] = [_judged(call, pattern) for call in event.tool_calls]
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
    return Event.parse(
        {
            "type": "",
            "run_id": name_of(record),
            "time": first(record, *TIME_KEYS),
            "agent_id": agent if isinstance(agent, str | int) else None,
            "actor": first(record, "actor"),
            "metadata": metadata if isinstance(metadata, dict) else {},
        }
    )


def _outcome(draft: Draft) -> list[Fields]:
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


def _times(events: list[Event], envelope: Event) -> Iterator[datetime | None]:
    """Rising times, so that the timeline keeps the log's order. None if the log has none."""
    start = envelope.time or next((event.time for event in events if event.time), None)
    previous = None
    for event in events:
        time = event.time or start
        if time is not None and previous is not None and time <= previous:
            try:
                time = previous + _TICK
            except OverflowError:
                raise InvalidInputError("time: is outside the years 1 to 9999") from None
        yield (previous := time)


def _judged(call: ToolCall, pattern: re.Pattern[str] | None) -> ToolCall:
    if call.status != "unknown" or call.output is None:
        return call
    text = content_text(call.output)
    if pattern is not None and pattern.search(text):
        return call.model_copy(update={"status": "error", "error": text, "output": None})
    return call.model_copy(update={"status": "success"})
