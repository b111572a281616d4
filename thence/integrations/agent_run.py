"""One run of a framework's agent.

An application may redact what its model is shown, at some point that Thence cannot see. So the task
is recorded when the model is first asked, and a call is published once the model has its result.
"""

import contextlib
import threading
from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

from thence.integrations.dialogue import Dialogue
from thence.schemas import limits
from thence.schemas.base import digest
from thence.schemas.chat import content_text
from thence.schemas.errors import ThenceError
from thence.schemas.events import Sighting
from thence.schemas.steps import ActionStep, TaskStep, ToolCall
from thence.schemas.usage import TokenUsage
from thence.timeline.live_call import LiveCall, harmless, own_text, snapshot, without_advice
from thence.timeline.loops import on_event_loop
from thence.timeline.run import Run, failure

_A = TypeVar("_A", bound=LiveCall)
_RETRACTING_SECONDS, _WAITING_SECONDS = 5, 0.5
"""For withdrawing an outcome, and how much of that the agent waits for."""


class RunTicket(TypedDict, total=False):
    """Saved with a framework's own state, so that any process can go on with the run."""

    run_id: str
    user_id: str | None
    calls: int
    """How many the conversation has held. If it holds fewer later, some have been trimmed."""
    is_whole: bool
    """Whether the run knew all of its conversation's earlier turns."""


class AgentRun:
    def __init__(self, run: Run, user_id: str | None, *, with_context: bool) -> None:
        self.run, self._user_id = run, user_id
        self.calls = 0
        self._with_context = with_context
        self._context: str | None = None if with_context else ""
        self._lock = threading.Lock()
        self._has_begun, self._is_whole = False, True
        self._unseen: list[ActionStep] = []
        """Calls whose results the model has yet to be shown."""
        self._crash_id: str | None = digest(run.run_id, "crash", size=16)

    def ticket(self) -> RunTicket:
        return RunTicket(
            run_id=self.run.run_id, user_id=self._user_id, calls=self.calls, is_whole=self._is_whole
        )

    def begin(self, dialogue: Dialogue) -> None:
        """Record the task, once. A process that resumes the run reports it again, to no effect."""
        with self._lock, harmless():
            self.calls = max(self.calls, dialogue.calls)
            if self._has_begun:
                return
            self._has_begun, self._is_whole = True, dialogue.is_whole
            if self.run.guard:
                self.run.history.recall(dialogue.steps())
                if not dialogue.is_whole:
                    self.run.history.trail.lose_history()
            if (task := dialogue.task[: limits.CONTENT_CHARS]).strip():
                once: Any = {"id": digest(self.run.run_id, "task", size=16), "sighting": Sighting()}
                follows = dialogue.follows()
                self.run.append(TaskStep(task=task, follows=follows, **once))

    def context(self) -> str:
        """Fetched once, so that the prompt stays the same and the provider can cache it."""
        if self._context is None:
            self._context = ""
            with harmless():
                self._context = self.run.context()
        return self._context

    async def acontext(self) -> str:
        if self._context is None:
            self._context = ""
            with harmless():
                self._context = await self.run.acontext()
        return self._context

    def expire_context(self) -> None:
        """For a run that is given another task."""
        self._context = None if self._with_context else ""

    def attempt(
        self, kind: type[_A], name: str, arguments: Any, id: str | None, *, withheld: bool = True
    ) -> _A:
        """Unless it is not to be `withheld`, the call is published by `shown` or `ended`."""
        sink = self._withhold if withheld and id else self.run.record
        return kind(name, arguments, sink, self.run.guard, id)

    def shown(self, results: Mapping[str, Any]) -> None:
        """Publish the calls with these ids, with no more of their results than the model has."""
        with self._lock, harmless():
            steps = [step for step in self._unseen if step.tool_calls[0].id in results]
            self._unseen = [step for step in self._unseen if step.tool_calls[0].id not in results]
            last_tries = {step.tool_calls[0].id: step for step in steps}
            for step in steps:
                (call,) = step.tool_calls
                text = without_advice(content_text(snapshot(results[str(call.id)])))
                self._publish(step, _within(call, text, last_tries[call.id] is step))

    def ended(self, *, unredacted: bool = False, error: BaseException | None = None) -> None:
        """Publish the calls whose results no model will be shown.

        Those that might be `unredacted` lose them, but for the `error` that ended the run.
        """
        with self._lock, harmless():
            steps, self._unseen = self._unseen, []
            for step in steps:
                (call,) = step.tool_calls
                allowed = own_text(error) if error else ""
                self._publish(step, _within(call, allowed, False) if unredacted else call)

    def answer(self, output: Any) -> None:
        self.ended()
        self.run.answer(output)

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        """Record what one reply of the model cost."""
        if input_tokens or output_tokens:
            with harmless():
                usage = TokenUsage(input_tokens=input_tokens, output_tokens=output_tokens)
                self.run.append(ActionStep(token_usage=usage))

    def crashed(self, error: BaseException) -> None:
        """A run that is cancelled or interrupted has no outcome."""
        self.ended()
        if isinstance(error, Exception):
            with harmless():
                once = {"id": self._crash_id, "sighting": Sighting()}
                self._crash_id = self.run.memory.append(failure(error).model_copy(update=once)).id

    def recovered(self, client: Any) -> None:
        """A run that goes on from a checkpoint has not failed after all, if it had crashed."""

        def retract(crash_id: str) -> None:
            with harmless(), contextlib.suppress(ThenceError):
                client.sync(_RETRACTING_SECONDS, searchable=False)
                if client.known([crash_id]):
                    client.forget(crash_id)

        if self._has_begun and self.run.memory.outcome is None:  # it paused, in this process
            return
        crash_id, self._crash_id = self._crash_id, None
        if crash_id is not None:
            if (outcome := self.run.memory.outcome) and outcome.id == crash_id:
                self.run.memory.outcome = None
            thread = threading.Thread(target=retract, args=[crash_id], name="thence", daemon=True)
            thread.start()
            thread.join(0 if on_event_loop() else _WAITING_SECONDS)

    def _withhold(self, call: ToolCall) -> None:
        if isinstance(step := self.run.record(call, publish=False), ActionStep):
            with self._lock:
                self._unseen.append(step)

    def _publish(self, step: ActionStep, call: ToolCall) -> None:
        self.run.memory.publish(step.model_copy(update={"tool_calls": [call]}))


def _within(call: ToolCall, text: str, is_its_result: bool) -> ToolCall:
    """The call with no words of its result that are not in `text`."""
    if call.error is None:
        is_within = content_text(call.output) in text
        return (
            call
            if is_within
            else call.model_copy(update={"output": text if is_its_result else None})
        )
    kind, _, message = call.error.partition(": ")
    is_raised = bool(message) and kind.isidentifier()
    if (message if is_raised else call.error) in text:
        return call if call.output is None else call.model_copy(update={"output": None})
    error = text if is_its_result else kind if is_raised else None
    return call.model_copy(update={"output": None, "error": error})
