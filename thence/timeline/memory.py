"""The timeline of one run."""

import threading
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Self, TypeVar

from thence.schemas.base import now
from thence.schemas.batches import owned_by
from thence.schemas.chat import ChatMessage
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event, Outcome
from thence.schemas.steps import MemoryStep, SystemPromptStep
from thence.timeline import courier
from thence.timeline.callbacks import CallbackRegistry
from thence.timeline.inputs import SentInputs
from thence.timeline.recipient import AnyRecipient, blocking

if TYPE_CHECKING:
    from thence.timeline.logger import AgentLogger

_E = TypeVar("_E", bound=MemoryStep | Outcome)
_TICK = timedelta(microseconds=1)


class _Steps(list[MemoryStep]):
    """Code written for smolagents appends to `memory.steps`. That must publish too."""

    def __init__(self, memory: "AgentMemory", steps: Iterable[MemoryStep] = ()) -> None:
        super().__init__(steps)
        self._memory = memory

    def append(self, step: MemoryStep) -> None:
        self._memory.append(step)

    def extend(self, steps: Iterable[MemoryStep]) -> None:
        for step in list(steps):
            self.append(step)

    def __iadd__(self, steps: Iterable[MemoryStep]) -> Self:  # type: ignore[override,misc]
        self.extend(steps)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class AgentMemory:
    """A system prompt and the steps taken under it.

    It needs no stack. Given a client, it also publishes each step as it is appended, and neither
    waits nor fails when the stack does. Two are equal if their prompts and steps are.
    """

    def __init__(
        self,
        system_prompt: str = "",
        client: AnyRecipient | None = None,
        *,
        run_id: str | None = None,
        agent_id: str | None = None,
        actor: str | None = None,
        user_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        callbacks: CallbackRegistry | None = None,
    ) -> None:
        self._client = None if client is None else blocking(client)
        self._lock = threading.Lock()
        envelope = {"agent_id": agent_id, "actor": actor, "metadata": metadata or {}}
        if self._client:  # `for_user` refuses to act for another
            user_id = (self._client.for_user(user_id) if user_id else self._client).user_id
        self._envelope = Event.parse({"type": "", "user_id": user_id, **envelope})
        self.callbacks = callbacks or CallbackRegistry()
        self.system_prompt = SystemPromptStep(system_prompt=system_prompt)
        self.reset(run_id)
        self._send(self._announce())

    @classmethod
    def from_events(
        cls, run_id: str, events: Iterable[Event], client: AnyRecipient | None = None
    ) -> Self:
        """A stored run, from its events in order. Appending to it continues that run."""
        memory = cls(client=client, run_id=run_id)
        for event in events:
            if isinstance(event, MemoryStep | Outcome):
                memory._keep(event)
        if memory.steps:
            last = memory.steps[-1]
            shared = {
                key: value
                for key, value in last.metadata.items()
                if all((key, value) in step.metadata.items() for step in memory.steps)
            }
            user_id = memory._envelope.user_id or last.user_id
            memory._envelope = Event(
                type="", agent_id=last.agent_id, actor=last.actor, user_id=user_id, metadata=shared
            )
        return memory

    def append(self, step: _E, *, publish: bool = True) -> _E:
        """Add a step, or the run's `Outcome`, and return it with its id, time and run.

        Without `publish`, it is for the caller to `publish` that later, perhaps in other words.
        """
        if not isinstance(step, MemoryStep | Outcome):
            raise InvalidInputError(f"a timeline holds steps, not {type(step).__name__}")
        with self._lock:
            owned_by(self._envelope.user_id, step)
            prompt = self._announce()
            step = self._stamp(step)
            self._keep(step)
            outgoing = self._inputs.without_repeats(step) if self._client else step
        self._send([*prompt, outgoing] if publish else prompt)
        if isinstance(step, MemoryStep):
            self.callbacks.callback(step, memory=self)
        return step

    def publish(self, step: MemoryStep) -> None:
        self._send([step])

    def reset(self, run_id: str | None = None) -> None:
        """Start a new run under the same system prompt. Nothing stored is deleted."""
        named = Event.parse({"type": "", "run_id": run_id}).run_id
        with self._lock:
            self.run_id: str = named or f"run-{uuid.uuid4().hex[:16]}"
            self.system_prompt = SystemPromptStep(system_prompt=self.system_prompt.system_prompt)
            self.steps: list[MemoryStep] = _Steps(self)
            self.outcome: Outcome | None = None
            self._ids: set[str | None] = set()
            self._latest: datetime | None = None
            self._inputs = SentInputs()

    def get_full_steps(self) -> list[dict[str, Any]]:
        return [step.dict() for step in self.steps]

    def get_succinct_steps(self) -> list[dict[str, Any]]:
        """The steps without their model input, which repeats everything before it."""
        return [
            {name: value for name, value in step.items() if name != "model_input_messages"}
            for step in self.get_full_steps()
        ]

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        steps = [self.system_prompt, *self.steps]
        return [message for step in steps for message in step.to_messages(summary_mode)]

    def replay(self, logger: "AgentLogger | None" = None, detailed: bool = False) -> None:
        """Print the run. `detailed` adds the model's input and shortens nothing."""
        from thence.timeline.logger import AgentLogger  # rich is slow to import

        steps = [self.system_prompt, *self.steps]
        (logger or AgentLogger()).log_run(self.run_id, steps, self.outcome, detailed)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AgentMemory):
            return NotImplemented
        return (self.system_prompt, self.steps) == (other.system_prompt, other.steps)

    def __repr__(self) -> str:
        return f"<AgentMemory {self.run_id!r}, {len(self.steps)} steps>"

    def __getstate__(self) -> dict[str, Any]:
        """A copy has no client: it would publish into the same run, and a pickle hold its URL."""
        return self.__dict__ | {"_client": None, "_lock": None, "_ids": set(self._ids)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock(), "steps": _Steps(self, state["steps"])}

    def _announce(self) -> list[Event]:
        """The system prompt, if this run has yet to publish it."""
        if self._ids or not self.system_prompt.system_prompt:
            return []
        self.system_prompt = self._stamp(self.system_prompt)
        self._ids.add(self.system_prompt.id)
        self._latest = self.system_prompt.time
        return [self.system_prompt]

    def _stamp(self, step: _E) -> _E:
        # A step that is already part of a run is being repeated, so it is a new event.
        fresh = step.run_id in (None, self.run_id) and step.id not in self._ids
        time = now() if self._latest is None else max(now(), self._latest + _TICK)
        stamps = {
            "id": (fresh and step.id) or uuid.uuid4().hex,
            "time": (fresh and step.time) or time,
            "namespace": None,
            "run_id": self.run_id,
            "agent_id": step.agent_id or self._envelope.agent_id,
            "actor": step.actor or self._envelope.actor,
            "user_id": step.user_id or self._envelope.user_id,
            "metadata": self._envelope.metadata | step.metadata,
        }
        return step.model_copy(update=stamps)  # type: ignore[return-value]

    def _keep(self, event: MemoryStep | Outcome) -> None:
        if isinstance(event, Outcome):
            self.outcome = event
        elif isinstance(event, SystemPromptStep) and self.system_prompt.id is None:
            self.system_prompt = event  # a later one is a step, where it took effect
        else:
            list.append(self.steps, event)
        self._ids.add(event.id)
        if event.time is not None:
            self._latest = max(event.time, self._latest or event.time)

    def _send(self, events: Iterable[Event]) -> None:
        if self._client is not None:
            for event in events:
                if not courier.send(self._client, event):
                    self._inputs = SentInputs()  # no later step may refer to what was lost
