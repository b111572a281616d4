"""Builds the run of a log whose calls have ids of their own, such as a coding agent's.

Such a log grows, is copied when its conversation is resumed, and repeats what a hook has recorded.
So an event's id comes from the call or the words that it holds, and not from its place in a file.
"""

import re
from collections import Counter
from typing import Any

from thence.logs.fields import Fields, parse, text_of
from thence.logs.reading import FileReading
from thence.logs.runs import judged, rising_times
from thence.schemas.base import digest
from thence.schemas.chat import content_text
from thence.schemas.events import Event, Sighting
from thence.schemas.parsing import EVENT_TYPES
from thence.schemas.steps import ActionStep
from thence.schemas.values import to_json
from thence.timeline.guard import DENIED

OPEN = "-open"
"""Ends the id of a call that had no result yet. The finished call takes its place."""

_STOPPED = re.compile(r"\A[^\n]{0,120}?" + re.escape(DENIED).replace(r"\{\}", r"(\S{1,200})"))
_RANDOM = re.compile(r"(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}")
"""An id with this in it is unique everywhere. One like `call_1` is not, even within its run."""


class Transcript:
    """The first thing that the user says is the task, and a reply that ends a turn is an answer."""

    def __init__(
        self, reading: FileReading, run_id: str, *, live: bool = False, **envelope: Any
    ) -> None:
        """`live` is for a hook, which sees each step once and as it happens."""
        self._reading, self._live = reading, live
        self._envelope = envelope | {"run_id": reading.ids.qualified(run_id)}
        self._steps: list[Fields] = []
        self._waiting: list[Fields] = []
        self._reply: Fields | None = None
        """What the agent has said since its last call. What comes next shows what it was."""
        self.has_task = False
        self.time: Any = None
        """Of what is added next."""
        self.cwd: Any = None
        """The folder in which the agent works."""

    def system(self, text: str) -> None:
        if text.strip() and not self._steps:
            self._add("system_prompt", system_prompt=text)

    def user(self, text: str) -> None:
        self.end_turn()
        if text.strip() and self.has_task:
            self._add("message", content=text.strip(), role="user")
        elif text.strip():
            self._add("task", task=text.strip(), cwd=text_of(self.cwd) or None)
            self.has_task = True

    def say(self, text: str) -> None:
        if text.strip():
            earlier = [self._reply["output"]] if self._reply else []
            self._reply = {"output": "\n\n".join([*earlier, text.strip()]), "time": self.time}

    def end_turn(self) -> None:
        if self._reply:
            self._add("final_answer", **self._reply)
        self._reply = None

    def call(self, call_id: Any, name: Any, arguments: Any, usage: Fields | None = None) -> Fields:
        """Returns the call, to be given to `answer`."""
        call = {"id": call_id or None, "name": name, "arguments": arguments}
        said, self._reply = self._reply and self._reply["output"], None
        self._add("action", tool_calls=[call], model_output=said, token_usage=usage)
        self._waiting.append(call)
        return call

    def waiting(self, call_id: Any) -> Fields | None:
        """The latest call with this id that has no result."""
        return next((call for call in reversed(self._waiting) if call["id"] == call_id), None)

    def answer(self, call: Fields | None, output: Any, failed: bool | None = None) -> None:
        """With no verdict in `failed`, the result is judged by what it says."""
        if call is None:
            self._reading.skip("a tool result that answers no call")
            return
        self.leave(call)
        output = to_json("" if output is None else output)
        if failed:
            call.update(status="error", error=content_text(output))
        else:
            call.update(output=output, status="unknown" if failed is None else "success")

    def leave(self, call: Fields) -> None:
        """The log will never show this call's result."""
        self._waiting = [other for other in self._waiting if other is not call]

    def observe(self, text: str) -> None:
        """Something that the agent was told, and that is no call's result."""
        said, self._reply = self._reply and self._reply["output"], None
        self._add("action", model_output=said, observations=text)

    def outcome(self, success: bool) -> None:
        self.end_turn()
        self._add("outcome", success=success)

    def events(self, *, flagged: bool = False, salt: str = "") -> list[Event]:
        """`flagged`: the log marks every failure. `salt` tells apart logs that share a name."""
        self.end_turn()
        if not self._steps:
            self._reading.skip("a run with no steps")
        unanswered = {id(call) for call in self._waiting}
        events: dict[str, Event] = {}
        seen: Counter[str] = Counter()
        for step in self._steps:
            event = parse(EVENT_TYPES[step["type"]], self._envelope | step, self._reading.skip)
            call = step.get("tool_calls", [{}])[0]
            is_open = id(call) in unanswered
            if isinstance(event, ActionStep):
                event = event.model_copy(update={"step_number": len(events)})
                event = event if is_open else self._judged(event, flagged)
            name, sighting = self._identify(event, call.get("id"), is_open, salt, seen)
            events.setdefault(name, event.model_copy(update={"id": name, "sighting": sighting}))
        found = list(events.values())
        times = rising_times(found, None)
        return [e.model_copy(update={"time": time}) for e, time in zip(found, times, strict=True)]

    def _add(self, kind: str, **fields: Any) -> None:
        self._steps.append({"type": kind, "time": self.time, **fields})

    def _judged(self, action: ActionStep, flagged: bool) -> Event:
        pattern = self._reading.options.error_pattern
        calls = [judged(call, pattern, flagged) for call in action.tool_calls]
        for call in calls:
            if call.status == "error" and (stopped := _STOPPED.match(call.error or "")):
                advice = {"lesson_id": stopped[1], "moment": "check", "stopped": True}
                advice |= {"tool": call.name, "arguments": call.arguments, "time": action.time}
                advice["step_number"] = action.step_number
                return parse(EVENT_TYPES["advice"], self._envelope | advice, self._reading.skip)
        return action.model_copy(update={"tool_calls": calls})

    def _identify(
        self, event: Event, call_id: Any, is_open: bool, salt: str, seen: Counter[str]
    ) -> tuple[str, Sighting]:
        """The event's id, and the marks by which a hook's report and a log's know each other."""
        words = text_of(next((w for key in _WORDS if (w := getattr(event, key, None))), None))
        is_talk = event.type in ("task", "message")
        what = digest("talk" if is_talk else event.type, str(call_id or words))
        if call_id and _RANDOM.search(str(call_id)):
            parts = [what]
        elif event.time and event.type not in _ONCE and not (self._live and call_id):
            calls = [[call.name, call.arguments] for call in getattr(event, "tool_calls", [])]
            parts = [what, text_of(calls), event.time.isoformat()]
            # Only calls are sure to be copies when another run has them at the same moment.
            parts += [] if call_id else [str(event.run_id)]
        else:
            seen[what] += 1
            content = text_of([call.arguments for call in getattr(event, "tool_calls", [])])
            parts = [what, str(event.run_id), salt, content, str(seen[what])]
        name = digest(self._reading.options.source or "", *parts, size=10)
        mine, theirs = (digest(by, what) for by in _WITNESSES[:: 1 if self._live else -1])
        if is_open:
            return name + OPEN, Sighting(unless=[mine, theirs])
        return name, Sighting(marks=[mine], unless=[theirs])


_ONCE = ("task", "system_prompt", "outcome")
_WITNESSES = ("hook", "log")
_WORDS = ("task", "content", "output", "system_prompt", "observations")
