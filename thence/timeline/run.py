"""Live capture of one run: its task, its tool calls, the advice it was given and its outcome."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeVar, cast, overload

from thence.advice import Advice, Guard
from thence.advice.adviser import Call
from thence.schemas import limits
from thence.schemas.events import Entity, Outcome
from thence.schemas.steps import (
    ActionStep,
    AdviceStep,
    FinalAnswerStep,
    MemoryStep,
    TaskStep,
    ToolCall,
)
from thence.schemas.usage import Timing
from thence.timeline.guard import TimelineHistory, holdout_share, is_held_out
from thence.timeline.live_call import LiveCall, harmless, own_text, snapshot
from thence.timeline.loops import off_loop
from thence.timeline.memory import AgentMemory
from thence.timeline.recipient import AdvisingRecipient
from thence.timeline.watch import watch

_F = TypeVar("_F", bound=Callable[..., Any])
_ERROR_CHARS = 1_000
"""Of an exception's text in an outcome's metadata, which is indexed."""


class Run:
    """A run that is being recorded. Use it in `with` or `async with`.

    Unless `outcome` was called, a block that raises is a failure, and any other has no outcome.
    """

    def __init__(
        self,
        memory: AgentMemory,
        client: AdvisingRecipient | None = None,
        *,
        guard: bool = False,
        held_out: bool | None = None,
    ) -> None:
        self.memory = memory
        self.held_out = held_out
        """Whether a holdout trial denies it advice. None outside a trial."""
        self._client = client
        self.history = TimelineHistory(memory)
        adviser = client.adviser if client else None
        self._advice = Guard(
            adviser, memory.run_id, self.history, self.append, held_out=bool(held_out)
        )
        self.guard = self._advice if guard else None
        """What stops calls and adds remedies, if anything does."""
        self._lock = threading.RLock()
        self._last_number = 0
        self._task = ""

    @property
    def run_id(self) -> str:
        return self.memory.run_id

    @overload
    def tool(self, function: _F, *, name: str | None = None) -> _F: ...
    @overload
    def tool(self, *, name: str | None = None) -> Callable[[_F], _F]: ...
    def tool(
        self, function: _F | None = None, *, name: str | None = None
    ) -> _F | Callable[[_F], _F]:
        """A decorator that records each call as a step. Results and exceptions pass through.

        In a guarded run, a call that is likely to fail raises `CallStoppedError` instead, once,
        and an error gains its remedy.
        """

        def decorate(function: _F) -> _F:
            begin = partial(
                LiveCall, name or _name_of(function), sink=self.record, guard=self.guard
            )
            return cast(_F, watch(function, begin))

        return decorate if function is None else decorate(function)

    def context(self, max_tokens: int = 1000) -> str:
        """A block for the prompt: what bears on the task. Empty if the stack is down."""
        if self._client is None:
            return ""
        lessons = not self.held_out
        return self._client.context(self._task, max_tokens, lessons=lessons, run_id=self.run_id)

    async def acontext(self, max_tokens: int = 1000) -> str:
        """`context`, awaited, since it waits for a search."""
        return await off_loop(partial(self.context, max_tokens))

    def check(self, call: Call) -> Advice | None:
        """Advice if, after what the run has done so far, this call is likely to fail."""
        return self._advice.check(call)

    def remedy(self, call: Call) -> Advice | None:
        """What has mended this failure before, if anything has."""
        return self._advice.remedy(call)

    def append(self, step: MemoryStep, *, publish: bool = True) -> MemoryStep | None:
        """Record any step, and return it as recorded. An action with no number gets the next."""
        recorded = None
        with harmless(), self._lock:
            if isinstance(step, ActionStep | AdviceStep):
                if not step.step_number:
                    step = step.model_copy(update={"step_number": self._last_number + 1})
                self._last_number = max(self._last_number, step.step_number)
            elif isinstance(step, TaskStep):
                self._task = step.task
                step = step.model_copy(update={"held_out": self.held_out})
            recorded = self.memory.append(step, publish=publish)
        with harmless():
            for call in step.tool_calls if isinstance(step, ActionStep) else ():
                self._advice.ended(call, self.history.trail)
        return recorded

    def record(self, call: ToolCall, *, publish: bool = True) -> MemoryStep | None:
        """Record a call that has just ended, as a step of its own."""
        end = time.time()
        timing = Timing(start_time=end - (call.duration or 0), end_time=end)
        return self.append(ActionStep(tool_calls=[call], timing=timing), publish=publish)

    def answer(self, output: Any) -> None:
        """Record the final answer."""
        self.append(FinalAnswerStep(output=snapshot(output)))

    def outcome(self, success: bool, score: float | None = None) -> None:
        """Say how the run went. The latest outcome counts, also after the block has ended."""
        with harmless():
            self.memory.append(Outcome(success=success, score=score))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.memory.outcome is None and isinstance(error, Exception):
            with harmless():
                self.memory.append(failure(error))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)


def failure(error: BaseException) -> Outcome:
    """The outcome of a run that ended with an exception."""
    return Outcome(success=False, metadata={"error": own_text(error)[:_ERROR_CHARS]})


def _name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)  # a partial
    return str(getattr(function, "__name__", type(function).__name__))


def start_run(
    client: AdvisingRecipient,
    task: str,
    *,
    agent_id: str | None = None,
    actor: str | None = None,
    user_id: str | None = None,
    run_id: str | None = None,
    system_prompt: str = "",
    metadata: Mapping[str, Any] | None = None,
    entities: Sequence[Entity | str] = (),
    task_images: Sequence[Any] = (),
    guard: bool | None = None,
    holdout: float | None = None,
) -> Run:
    """Begin to record a run of `task`. `holdout` is the share of guarded runs left unadvised.

    Unless `guard` says otherwise, a run is guarded if its client was given a rules file.
    """
    guard = client.adviser.own.file is not None if guard is None else guard
    share = holdout_share(client, holdout)
    # The steps are sent as the caller, who may name the user of a run that has begun without one.
    sender, client = client, client if user_id is None else client.for_user(user_id)
    memory = AgentMemory(
        system_prompt,
        sender if client.has_stack else None,
        run_id=run_id,
        agent_id=agent_id,
        actor=actor,
        user_id=client.user_id,
        metadata=metadata,
    )
    held_out = is_held_out(memory.run_id, share) if guard else None
    run = Run(memory, client, guard=guard, held_out=held_out)
    with harmless():  # the task is the agent's input, so it may be anything
        if (text := task[: limits.CONTENT_CHARS]).strip():
            run.append(TaskStep(task=text, entities=entities, task_images=task_images))
    return run
