"""Answers a coding agent's hook event, and records what the event shows.

Steps are built as they are from a transcript, so that publishing that later adds nothing twice.
"""

from collections.abc import Callable
from typing import Any

from thence.client import Client
from thence.hooks.histories import RunSoFar, run_so_far, same_call
from thence.hooks.relay import TAIL_KEY
from thence.logs.codex_calls import SHELL, CodexCall, plain_call, read_output
from thence.logs.content import tool_output
from thence.logs.detection import FileReader
from thence.logs.fields import Fields, an_object, dig, text_of
from thence.logs.formats import claude_code, codex
from thence.logs.prompts import typed_words
from thence.logs.publishing import settle
from thence.logs.reading import FileReading, Options
from thence.logs.records import Parsed, read_records
from thence.logs.report import Report
from thence.logs.transcripts import OPEN, STOPPED, Transcript
from thence.schemas.base import now
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event, Sighting
from thence.schemas.failures import failure_in
from thence.schemas.lessons import Advice
from thence.schemas.refusals import INTERRUPTED
from thence.schemas.steps import ActionStep, AdviceStep, ToolCall
from thence.schemas.values import to_json

_REPLY_CHARS = 10_000
"""Claude Code takes no more."""
_INSIST = " The same call will go through if it is made again."
_BASH = "Bash"
"""What both agents call their shell in a hook event."""


def reply_to(client: Client, given: Any) -> Fields:
    """The JSON for the hook to print, which is empty if there is nothing to say."""
    event = an_object(given, "a hook event")
    name = text_of(event.get("hook_event_name"))
    if not name or not event.get("session_id"):
        raise InvalidInputError("a hook event needs its `hook_event_name` and its `session_id`")
    if name not in _HANDLERS:
        return {}
    moment = _Moment(client, event)
    with moment.so_far.lock:
        moment.so_far.catch_up(client, moment.run_id)
    said = _HANDLERS[name](moment)
    return {"hookSpecificOutput": {"hookEventName": name, **said}} if said else {}


class _Moment:
    """One event, in its conversation."""

    def __init__(self, client: Client, event: Fields) -> None:
        self._client, self._event = client, event
        self._is_codex = "turn_id" in event
        self._agent = codex.NAME if self._is_codex else claude_code.NAME
        session, subagent = text_of(event["session_id"]), text_of(event.get("agent_id"))
        named = claude_code.run_name(session, subagent)
        self.run_id = (subagent or session) if self._is_codex else named
        self.so_far: RunSoFar = run_so_far(client.namespace, client.user_id, self.run_id)
        reading = FileReading(Options(), Report(), lambda record, reason: None)
        self._steps = Transcript(reading, self.run_id, live=True, agent_id=self._agent)
        self._steps.time, self._steps.cwd = now(), event.get("cwd")

    def prompt(self) -> Fields:
        words = typed_words(text_of(self._event.get("prompt")))
        self._steps.has_task = self.so_far.has_task
        self._steps.user(words)
        context = self._client.context(words)  # first, or it would hold the prompt itself
        self._record()
        return {"additionalContext": context[:_REPLY_CHARS]} if context else {}

    def before_call(self) -> Fields:
        """Never "allow", which would skip the agent's own permission prompts."""
        call = self._call()
        if same_call(call.name, call.arguments) in self.so_far.stopped:
            return {}
        if (advice := self._advice(self._client.check, call)) is None:
            return {}
        reason = STOPPED.format(advice.lesson_id) + advice.text + _INSIST
        self._steps.answer(self._steps.call(call.id, call.name, call.arguments), reason, True)
        self._record()  # if this fails the call goes ahead, since its retry could not be known
        return {"permissionDecision": "deny", "permissionDecisionReason": reason[:_REPLY_CHARS]}

    def after_call(self) -> Fields:
        call = self._call()
        step = self._steps.call(call.id, call.name, call.arguments)
        if isinstance(took := self._event.get("duration_ms"), int | float) and took >= 0:
            step["duration"] = took / 1000
        if self._is_codex:
            self._codex_call(call).settle(self._steps, step)
        else:
            self._steps.answer(step, *self._claude_result())
        (recorded,) = self._record()
        if not isinstance(recorded, ActionStep):
            return {}
        call = recorded.tool_calls[0]
        if call.status != "error" or not (advice := self._advice(self._client.remedy, call)):
            return {}
        given = AdviceStep(
            lesson_id=advice.lesson_id,
            moment="remedy",
            tool=call.name,
            arguments=call.arguments,
            step_number=recorded.step_number,
        )
        stamps = {"id": f"{recorded.id}-remedy", "run_id": self.run_id, "agent_id": self._agent}
        self._client.publish(given.model_copy(update=stamps | {"sighting": Sighting()}))
        return {"additionalContext": f"From Thence: {advice.text}"[:_REPLY_CHARS]}

    def stop(self) -> Fields:
        """Says nothing, since any reply would prolong the turn."""
        header = {"type": "session_meta", "payload": {"id": self.run_id}}
        records = [Parsed(0, None, header)] if self._is_codex else []
        reader = FileReader("the transcript", Options(self._agent), Report())
        missed = [
            event
            for _, event in reader.read([*records, *self._tail()])
            if isinstance(event, ActionStep)
            and not str(event.id).endswith(OPEN)
            and event.tool_calls[0].id not in self.so_far.finished
        ]
        settle(self._client, missed)
        self._client.publish(missed)
        self._steps.say(text_of(self._event.get("last_assistant_message")))
        self._record()
        return {}

    def _call(self) -> ToolCall:
        name, arguments = self._event.get("tool_name"), self._event.get("tool_input")
        if self._is_codex:
            name, arguments = plain_call(SHELL if name == _BASH else name, arguments)
        call_id = self._event.get("tool_use_id") or None
        return ToolCall.parse({"id": call_id, "name": name, "arguments": arguments})

    def _advice(self, ask: Callable[..., Advice | None], call: ToolCall) -> Advice | None:
        """What Claude Code has learned of a project's commands holds for Codex too."""
        advice = ask(call, self.so_far.trail)
        if advice is None and self._is_codex and call.name == SHELL:
            as_bash = call.model_copy(update={"name": _BASH})
            return ask(as_bash, self.so_far.trail)
        return advice

    def _claude_result(self) -> tuple[Any, bool]:
        response = to_json(self._event.get("tool_response"))
        if self._event.get("is_interrupt") is True or claude_code.was_interrupted(response):
            return INTERRUPTED, True
        if self._event["hook_event_name"] == "PostToolUseFailure":
            return self._event.get("error"), True
        if isinstance(response, dict) and (error := failure_in(response)):
            return error, True
        if isinstance(response, dict) and "stdout" in response:
            printed = (text_of(response.get(key)) for key in ("stdout", "stderr"))
            return "\n".join(filter(None, printed)), False
        return tool_output(response, lambda _: None), False

    def _codex_call(self, call: ToolCall) -> CodexCall:
        """The event has no exit code. Unless the rollout has it yet, the call is left open."""
        output, ending = to_json(self._event.get("tool_response")), {}
        for payload in (dig(line.value, "payload") for line in self._tail()):
            if dig(payload, "item", "id") == call.id:
                ending = payload["item"]
            elif dig(payload, "call_id") == call.id and "exit_code" in payload:
                ending = payload
        return CodexCall(call.name, [read_output(tool_output(output, lambda _: None))], ending)

    def _tail(self) -> list[Parsed]:
        lines = self._event.get(TAIL_KEY)
        texts = [f"{line}\n" for line in lines] if isinstance(lines, list) else []
        return [record for text in texts for record in read_records(iter([text]))]

    def _record(self) -> list[Event]:
        place = {"step_number": self.so_far.length}
        events = [
            event.model_copy(update=place) if hasattr(event, "step_number") else event
            for event in self._steps.events()
        ]
        self._client.publish(events)
        return events


_HANDLERS: dict[str, Callable[[_Moment], Fields]] = {
    "UserPromptSubmit": _Moment.prompt,
    "PreToolUse": _Moment.before_call,
    "PostToolUse": _Moment.after_call,
    "PostToolUseFailure": _Moment.after_call,
    "Stop": _Moment.stop,
}
