"""What every integration shares. An adapter only tells it what its framework is doing."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, Unpack

from thence.integrations.agent_run import AgentRun, RunTicket
from thence.schemas.events import Event, Outcome
from thence.timeline.guard import holdout_share
from thence.timeline.live_call import harmless
from thence.timeline.memory import AgentMemory
from thence.timeline.recipient import AnyRecipient, blocking
from thence.timeline.run import Run, start_run

_KEPT_RUNS = 1_000
"""Runs that wait for a person or have crashed. Older ones go on from their tickets alone."""


class CaptureOptions(TypedDict, total=False):
    """The keyword arguments of every integration."""

    guard: bool
    """Stop a doomed call once, and add remedies to errors. On if the client has a rules file."""
    holdout: float | None
    context: bool
    """Put what bears on the task in the prompt. On unless it is False."""
    user_id: str | Callable[[Any], str | None] | None
    """A function is called for each run, with what the framework knows of the run."""
    agent_id: str | None
    actor: str | None
    metadata: Mapping[str, Any] | None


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
        self._lock = threading.RLock()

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
        about: Any,
        ticket: RunTicket | None = None,
        *,
        name: str | None = None,
        user_id: str | None = None,
        system_prompt: str = "",
    ) -> AgentRun:
        """A run that has yet to `begin`, under the ticket's id and for its user, if it has them.

        `about` is for a `user_id` function. If that fails, the run is not recorded at all.
        """
        run, ticket, user = Run(AgentMemory()), ticket or {}, None
        with harmless():
            user = ticket.get("user_id") or self._user(about) or user_id
            run = start_run(
                self._client,
                "",
                agent_id=self._options.get("agent_id") or name or None,
                actor=self._options.get("actor"),
                user_id=user,
                run_id=ticket.get("run_id"),
                system_prompt=system_prompt,
                metadata=self._options.get("metadata"),
                guard=self._options.get("guard"),
                holdout=self._share,
            )
        self._latest = run
        return AgentRun(run, user and str(user), with_context=self._options.get("context", True))

    def _user(self, about: Any) -> str | None:
        user = self._options.get("user_id")
        return user(about) if callable(user) else user or self._client.user_id

    def _resume(self, about: Any, ticket: RunTicket, *, name: str | None = None) -> AgentRun:
        """Go on with a run, whichever process began it."""
        with self._lock:
            episode = self._kept.pop(str(ticket.get("run_id")), None)
        episode = episode or self._start(about, ticket, name=name)
        self._latest = episode.run
        return episode

    def _keep(self, episode: AgentRun, name: str | None = None) -> None:
        """For `_resume`, or under the other `name` that its framework has for it, for `outcome`."""
        with self._lock:
            self._kept[name or episode.run.run_id] = episode
            if len(self._kept) > _KEPT_RUNS:
                self._kept.popitem(last=False)


def with_context(prompt: str | None, context: str) -> str:
    return "\n\n".join(filter(None, [prompt, context]))
