"""Answers a coding agent's hook event, and records what the event shows.

Steps are built as they are from a transcript, so that publishing that later adds nothing twice.
"""

import contextlib
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from thence.advice import Guard
from thence.client import Client
from thence.hooks import results
from thence.hooks.blocks import checksum
from thence.hooks.histories import run_so_far
from thence.hooks.payloads import BASH, BLOCKS_KEY, TIME_KEY, without_files
from thence.hooks.reminders import COMPACTED, GIVEN
from thence.hooks.subagents import task_of
from thence.logs.codex_calls import SHELL
from thence.logs.detection import FileReader
from thence.logs.fields import Fields, an_object, dig, text_of
from thence.logs.formats import claude_code, codex
from thence.logs.prompts import typed_words
from thence.logs.publishing import settle
from thence.logs.reading import FileReading, Options
from thence.logs.records import Parsed
from thence.logs.report import Report
from thence.logs.transcripts import OPEN, Transcript
from thence.schemas.base import digest, now
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event, Sighting
from thence.schemas.lessons import Advice, Playbook
from thence.schemas.steps import ActionStep, AdviceStep, ToolCall
from thence.timeline.guard import NOTE, REMEDY, CallStoppedError

_REPLY_CHARS = 10_000
"""Claude Code takes no more."""
_BACKLOG_SECONDS = 0.4
"""For one request's events that had to wait. The agent is waiting too."""


def reply_to(client: Client, given: Any) -> Fields:
    """The JSON for the hook to print, which is empty if there is nothing to say.

    A list is of events that have waited for the stack. The reply says how many were recorded.
    """
    if not isinstance(given, list):
        return _reply(client, given, late=False) | _newer_blocks(client, given.get(BLOCKS_KEY))
    deadline, recorded = time.monotonic() + _BACKLOG_SECONDS, 0
    while recorded < len(given) and (not recorded or time.monotonic() < deadline):
        with contextlib.suppress(InvalidInputError):  # it must not hold up those behind it
            _reply(client, given[recorded], late=True)
        recorded += 1
    return {"recorded": recorded}


def _newer_blocks(client: Client, held: Any) -> Fields:
    if held is None:  # the event came by no relay
        return {}
    blocks = [rule for rule in client.adviser.rulebook(strict=True).rules if rule.action == "block"]
    text = Playbook(revision="", rules=blocks).compact()
    return {} if checksum(text) == held else {BLOCKS_KEY: text}


def _reply(client: Client, given: Any, late: bool) -> Fields:
    event = without_files(an_object(given, "a hook event"))
    name = text_of(event.get("hook_event_name"))
    if not name or not event.get("session_id"):
        raise InvalidInputError("a hook event needs its `hook_event_name` and its `session_id`")
    said = _HANDLERS[name](_Moment(client, event, late)) if name in _HANDLERS else {}
    return {"hookSpecificOutput": {"hookEventName": name, **said}} if said else {}


class _Moment:
    """One event, in its conversation. If it is `late`, the agent is past hearing any advice."""

    def __init__(self, client: Client, event: Fields, late: bool) -> None:
        self._client, self._event, self._late = client, event, late
        self._is_codex = results.is_codex(event)
        session, subagent = text_of(event["session_id"]), text_of(event.get("agent_id"))
        named = claude_code.run_name(session, subagent)
        self.run_id = (subagent or session) if self._is_codex else named
        self.so_far = run_so_far(client.namespace, client.user_id, self.run_id)
        with self.so_far.lock:
            self.so_far.catch_up(client, self.run_id)
        self._delegations = run_so_far(client.namespace, client.user_id, session).delegations
        agent = codex.NAME if self._is_codex else claude_code.NAME
        self._agent = (self.so_far.first and self.so_far.first.agent_id) or agent
        reading = FileReading(Options(), Report(), lambda record, reason: None)
        self._steps = Transcript(reading, self.run_id, live=True, agent_id=self._agent)
        self._steps.time = Event.parse({"type": "", "time": event.get(TIME_KEY)}).time or now()
        self._steps.cwd = event.get("cwd")
        self._guard = Guard(client.adviser, self.run_id, lambda: self.so_far.trail, self._advised)

    def prompt(self) -> Fields:
        self._delegations.clear()
        words = typed_words(text_of(self._event.get("prompt")))
        return self._tasked(words, words)

    def subagent_start(self) -> Fields:
        tasks = self._delegations.started(text_of(self._event.get("agent_type")))
        return self._tasked(tasks[0] if len(tasks) == 1 else "", "\n".join(tasks))

    def _tasked(self, words: str, about: str) -> Fields:
        tasked_at = self.so_far.tasked_at  # the same time, if this event is being sent again
        self._steps.has_task = tasked_at is not None and tasked_at != self._steps.time
        self._steps.user(words)
        # The context comes first, or it would hold the prompt itself.
        block = "" if self._late else self._client.context(about, run_id=self.run_id)
        context, given = self.so_far.reminders.unsaid(block)
        self._record(metadata={GIVEN: " ".join(given)} if given else {})
        return {"additionalContext": context[:_REPLY_CHARS]} if context else {}

    def compacted(self) -> Fields:
        """The agent no longer has what it was told, so it may be told again."""
        if self._event.get("source", "compact") == "compact" and self.so_far.length:
            self._steps.observe(COMPACTED)
            self._record()
        return {}

    def before_call(self) -> Fields:
        """Never "allow", which would skip the agent's own permission prompts."""
        call, note = results.call_in(self._event), None
        # A command that was stopped under one of its names is not stopped under the other.
        stopped = [dig(each, "command") for each in self.so_far.trail.stopped(SHELL)]
        for named in self._names_of(call):
            is_retried = named is not call and dig(call.arguments, "command") in stopped
            advice = self._guard.stop(named, approved=is_retried)
            if advice and advice.action != "advise":
                return self._denied(named, advice)
            note = note or advice
        self._delegations.made(call)
        return {"additionalContext": f"{NOTE} {note.text}"[:_REPLY_CHARS]} if note else {}

    def _denied(self, call: ToolCall, advice: Advice) -> Fields:
        """It is recorded as the transcript will show it, so that the two count once."""
        denial = CallStoppedError(advice).denial()
        step = self._steps.call(call.id, call.name, call.arguments)
        self._steps.answer(step, denial["permissionDecisionReason"], True)
        self._record()  # if this fails only a block holds, since a retry could not be known
        return denial

    def after_call(self) -> Fields:
        call = results.call_in(self._event)
        step = self._steps.call(call.id, call.name, call.arguments)
        if isinstance(took := self._event.get("duration_ms"), int | float) and took >= 0:
            step["duration"] = took / 1000
        if self._is_codex:
            results.codex_result(self._event, call).settle(self._steps, step)
        else:
            self._steps.answer(step, *results.claude_result(self._event))
        (recorded,) = self._record()
        if subagent := dig(self._event, "tool_response", "agentId"):
            _Moment(self._client, self._event | {"agent_id": subagent}, True).had(task_of(call))
        if self._late or not isinstance(recorded, ActionStep):
            return {}
        for named in self._names_of(recorded.tool_calls[0]):
            self._guard.ended(named, self.so_far.trail)
            if named.status == "error" and (advice := self._guard.remedy(named)):
                return {"additionalContext": f"{REMEDY} {advice.text}"[:_REPLY_CHARS]}
        return {}

    def had(self, task: str) -> None:
        """A subagent that started beside others of its type is known by its result."""
        if self.so_far.tasked_at is None:
            if self.so_far.first and self.so_far.first.time:
                self._steps.time = self.so_far.first.time - timedelta(microseconds=1)
            self._tasked(task, "")

    def stop(self) -> Fields:
        """Says nothing, since any reply would prolong the turn."""
        header = {"type": "session_meta", "payload": {"id": self.run_id}}
        records = [Parsed(0, None, header)] if self._is_codex else []
        reader = FileReader("the transcript", Options(self._agent), Report())
        missed = [
            event
            for _, event in reader.read([*records, *results.transcript_tail(self._event)])
            if isinstance(event, ActionStep)
            and not str(event.id).endswith(OPEN)
            and event.tool_calls[0].id not in self.so_far.finished
        ]
        settle(self._client, missed)
        self._client.publish(missed)
        self._steps.say(text_of(self._event.get("last_assistant_message")))
        self._record()
        return {}

    def _names_of(self, call: ToolCall) -> list[ToolCall]:
        """What holds for Claude Code's shell holds for Codex's too."""
        is_shell = self._is_codex and call.name == SHELL
        return [call, call.model_copy(update={"name": BASH})] if is_shell else [call]

    def _advised(self, step: AdviceStep) -> None:
        if not step.stopped:
            about = text_of(self._event.get("tool_use_id") or step.arguments)
            name = digest(self.run_id, about, step.moment, step.lesson_id, size=10)
            stamps: Fields = {"id": name, "run_id": self.run_id, "agent_id": self._agent}
            stamps |= {"time": self._steps.time, "step_number": self.so_far.length + 1}
            self._client.publish(step.model_copy(update=stamps | {"sighting": Sighting()}))

    def _record(self, **stamps: Any) -> list[Event]:
        place = {"step_number": self.so_far.length}
        events = [
            event.model_copy(update=stamps | place if hasattr(event, "step_number") else stamps)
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
    "SubagentStart": _Moment.subagent_start,
    "SubagentStop": _Moment.stop,
    "SessionStart": _Moment.compacted,
    "PreCompact": _Moment.compacted,
    "PostCompact": _Moment.compacted,
}
