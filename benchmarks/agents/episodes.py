"""The agent: a loop that shows a model its task, makes the calls it asks for, and records them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import cycle
from typing import Protocol

from benchmarks.chat_model import Chat, Model
from thence import ActionStep, CallStoppedError, Run, ToolCall


class ToolError(Exception):
    """A call was refused. The model is shown the text."""


class Scene(Protocol):
    """A fresh world in which one task is tried."""

    @property
    def tools(self) -> Mapping[str, Callable[..., str]]: ...
    @property
    def over(self) -> bool:
        """Whether the agent has handed in its work, right or wrong."""

    @property
    def right(self) -> bool: ...


@dataclass(frozen=True)
class Task:
    text: str
    scene: Callable[[], AbstractContextManager[Scene]]
    solution: Sequence[ToolCall] = ()
    """The right calls, if they are known. Only a correction reads them."""


@dataclass(frozen=True)
class Environment:
    name: str
    instructions: str
    read: Callable[[str], ToolCall | None]
    """The call that a reply asks for."""
    stop: Sequence[str]
    turns: int
    learn: Sequence[Task]
    test: Sequence[Task]
    primer: Sequence[str] = ()
    """Turns that every chat begins with: the user's and the model's, by turns."""
    gain: float = 0
    """The target: how many more of 100 tasks come out right, from the model's own runs."""
    failing: float | None = None
    """Likewise, the most failed calls, as a share of the unaided model's."""
    taught_gain: float = 0


@dataclass
class Episode:
    chat: Chat = field(repr=False)
    right: bool = False
    calls: int = 0
    """Those that were stopped included: each cost a turn."""
    failed: int = 0
    stopped: int = 0
    tokens: int = 0


def play(model: Model, environment: Environment, task: Task, run: Run, context: str) -> Episode:
    """The context comes after the instructions, so that a server can reuse its work on those."""
    episode = Episode([{"role": "system", "content": environment.instructions}])
    turns = zip(cycle(["user", "assistant"]), environment.primer, strict=False)
    episode.chat += [{"role": role, "content": text} for role, text in turns]
    heard = f"{context}\n\n{task.text}".strip()
    with task.scene() as scene:
        for _ in range(environment.turns):
            episode.chat.append({"role": "user", "content": heard})
            said, usage = model.reply(episode.chat, environment.stop)
            episode.chat.append({"role": "assistant", "content": said})
            episode.tokens += usage.total_tokens
            run.append(ActionStep(model_output=said, token_usage=usage))
            call = environment.read(said)
            heard = _make(call, scene, run, episode) if call else "Reply with one call only."
            if scene.over:
                break
        episode.right = scene.right
    run.outcome(episode.right)
    return episode


def _make(call: ToolCall, scene: Scene, run: Run, episode: Episode) -> str:
    episode.calls += 1
    try:
        return run.tool(scene.tools[call.name], name=call.name)(**call.arguments)
    except CallStoppedError as stop:
        episode.stopped += 1
        return str(stop)
    except ToolError as error:
        episode.failed += 1
        return f"Error: {error}"
