"""What every integration shares. An adapter only tells it what its framework is doing."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar, Unpack

from thence.schemas.events import Event, Outcome
from thence.schemas.failures import failure_in
from thence.schemas.steps import ActionStep, MemoryStep, SystemPromptStep, ToolCall
from thence.schemas.usage import TokenUsage
from thence.timeline.guard import holdout_share
from thence.timeline.live_call import LiveCall, harmless, snapshot
from thence.timeline.memory import AgentMemory
from thence.timeline.recipient import AnyRecipient, blocking
from thence.timeline.run import Run, failure, start_run

_A = TypeVar("_A", bound=LiveCall)

_KEPT_RUNS = 1_000
"""Runs that are under way or wait for a person. One that crashed unseen is never handed back."""


class CaptureOptions(TypedDict, total=False):
    """The keyword arguments of every integration."""

    guard: bool
    """Stop a doomed call once, and add remedies to errors."""
    holdout: float | None
    context: bool
    """Put what bears on the task in the prompt. On unless it is False."""
    user_id: str | Callable[[Any], str | None] | None
    """A function is called for each run, with what the framework knows of the run."""
    agent_id: str | None
    actor: str | None
    metadata: Mapping[str, Any] | None


class AgentRun:
    """One run of a framework's agent."""

    def __init__(self, run: Run, options: CaptureOptions) -> None:
        self.run = run
        self._context: str | None = None if options.get("context", True) else ""
        self._lock = threading.Lock()
        self._recalled = False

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

    def recall(self, earlier: Callable[[], Iterable[MemoryStep]]) -> None:
        """Before the first call, show the guard the conversation so far.

        Else it would stop a call for want of a sign-in that was made a turn ago.
        """
        with self._lock, harmless():
            if self.run.guard and not self._recalled:
                self._recalled = True
                self.run.history.recall(earlier())

    def attempt(self, kind: type[_A], name: str, arguments: Any, id: str | None = None) -> _A:
        return kind(name, arguments, self.run.record, self.run.guard, id)

    def spent(self, input_tokens: int, output_tokens: int) -> None:
        """Record what one reply of the model cost."""
        if input_tokens or output_tokens:
            with harmless():
                usage = TokenUsage(input_tokens=input_tokens, output_tokens=output_tokens)
                self.run.append(ActionStep(token_usage=usage))

    def crashed(self, error: BaseException) -> None:
        """A run that is cancelled or interrupted has no outcome."""
        if isinstance(error, Exception):
            with harmless():
                self.run.memory.append(failure(error))


class Recorder:
    """Starts the runs of one agent. Threads and tasks may share it."""

    def __init__(self, client: AnyRecipient, **options: Unpack[CaptureOptions]) -> None:
        self._configure(client, options)

    def _configure(self, client: AnyRecipient, options: CaptureOptions) -> None:
        """A bad option is refused now. Once the agent runs, nothing may be raised into it."""
        if unknown := options.keys() - CaptureOptions.__annotations__:
            raise TypeError(
                f"{min(unknown)} is not one of {', '.join(CaptureOptions.__annotations__)}"
            )
        self._client, self._options = blocking(client), options
        if (user := options.get("user_id")) is not None and not callable(user):
            self._client = self._client.for_user(user)
        self._share = holdout_share(self._client, options.get("holdout"))
        envelope = {name: options.get(name) for name in ("agent_id", "actor")}
        Event.parse({"type": "", "metadata": options.get("metadata") or {}, **envelope})
        self._latest = Run(AgentMemory())
        self._kept: OrderedDict[str, AgentRun] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def memory(self) -> AgentMemory:
        """The timeline of the latest run."""
        return self._latest.memory

    @property
    def run_id(self) -> str:
        """The id of the latest run."""
        return self._latest.run_id

    def outcome(
        self, success: bool, score: float | None = None, *, run_id: str | None = None
    ) -> None:
        """Say how a run went, by default the latest. A final answer alone does not show that."""
        if run_id is None or str(run_id) == self.run_id:
            self._latest.outcome(success, score)
        elif episode := self._kept.get(str(run_id)):
            episode.run.outcome(success, score)
        else:
            with harmless():
                memory = AgentMemory(client=self._client, run_id=str(run_id))
                memory.append(Outcome(success=success, score=score))

    def _start(
        self,
        task: str,
        about: Any,
        *,
        name: str | None = None,
        user_id: str | None = None,
        run_id: str | None = None,
        system_prompt: str = "",
        task_images: Sequence[Any] = (),
    ) -> AgentRun:
        """`about` is for a `user_id` function. If that fails, the run is not recorded at all."""
        run, user = Run(AgentMemory()), self._options.get("user_id")
        with harmless():
            run = start_run(
                self._client,
                task,
                agent_id=self._options.get("agent_id") or name or None,
                actor=self._options.get("actor"),
                user_id=user(about) if callable(user) else user or user_id,
                run_id=run_id,
                system_prompt=system_prompt,
                metadata=self._options.get("metadata"),
                task_images=task_images,
                guard=self._options.get("guard", False),
                holdout=self._share,
            )
        self._latest = run
        return AgentRun(run, self._options)

    def _keep(self, key: str, episode: AgentRun) -> AgentRun:
        with self._lock:
            self._kept[key] = episode
            self._kept.move_to_end(key)
            if len(self._kept) > _KEPT_RUNS:
                self._kept.popitem(last=False)
        return episode

    def _take(self, key: str) -> AgentRun | None:
        with self._lock:
            return self._kept.pop(key, None)


def past_words(text: str) -> MemoryStep:
    """What a user or the system said earlier in a conversation, for `AgentRun.recall`."""
    return SystemPromptStep(system_prompt=text)


def past_call(name: str, arguments: Any, result: Any, failed: bool = False) -> MemoryStep:
    """A call made earlier in a conversation, for `AgentRun.recall`."""
    output = snapshot(result)
    status = "error" if failed or failure_in(output) else "success"
    call = {"name": name, "arguments": snapshot(arguments), "output": output, "status": status}
    return ActionStep(tool_calls=[ToolCall.parse(call)])


def with_context(prompt: str | None, context: str) -> str:
    return "\n\n".join(filter(None, [prompt, context]))
