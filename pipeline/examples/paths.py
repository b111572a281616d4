"""Reads a run for the calls that did its task: no failures, repeats or dead ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from thence.advice.arguments import identity
from thence.pipeline.examples.fitting import TASK_CHARS
from thence.pipeline.examples.ways import WORD, Way
from thence.pipeline.lessons.episodes import Episode
from thence.pipeline.store.ledger import memory_id
from thence.schemas.chat import ToolCall, content_text
from thence.schemas.examples import ExampleCall
from thence.schemas.steps import ActionStep, TaskStep

MOST_STEPS = 8
"""A longer path is the story of one run, and no pattern for the next."""
REWORDED = 0.5
"""The share of their words that two calls have in common if one is another try at the other."""

_READ_CHARS = 4_000
_NOTHING_FOUND = ("[]", "{}")
_ANSWERING = "final_answer"
"""Some frameworks hand in the answer as a call. That is a result, and no step towards one."""


@dataclass(frozen=True)
class MadeCall:
    id: str
    """Of the call's memory."""
    call: ToolCall

    @property
    def worked(self) -> bool:
        return self.call.status == "success"

    @property
    def asked(self) -> ExampleCall:
        return ExampleCall(name=self.call.name, arguments=self.call.arguments)

    @cached_property
    def words(self) -> set[str]:
        leaves = Way("", [self.asked]).leaves()
        return words_of(" ".join(str(leaf) for _, leaf in leaves))

    @cached_property
    def result(self) -> str:
        return content_text(self.call.output).strip()[:_READ_CHARS]


@dataclass(frozen=True)
class Trip:
    """One run, from its task to its last call."""

    run_id: str
    user_id: str | None
    task: str
    """A digest, by which witnesses are told apart."""
    asked: TaskStep | None
    """None if it had several tasks, or one that is too long to compare."""
    steps: Sequence[MadeCall]

    @classmethod
    def of(cls, episode: Episode) -> "Trip":
        tasks = [event for event in episode.events if isinstance(event, TaskStep)]
        steps = [
            MadeCall(memory_id(event.id or "", at), call)
            for event in episode.events
            if isinstance(event, ActionStep)
            for at, call in enumerate(event.tool_calls)
        ]
        asked = tasks[0] if len(tasks) == 1 and len(tasks[0].task) <= TASK_CHARS else None
        return cls(episode.run_id, episode.user_id, episode.task, asked, steps)

    @cached_property
    def path(self) -> list[MadeCall]:
        """Empty if the run makes no example."""
        sound = [s for s in self.steps if s.worked and s.call.name != _ANSWERING]
        if self.asked is None or len(sound) > 4 * MOST_STEPS:
            return []
        task = words_of(self.asked.task)
        path = [s for at, s in enumerate(sound, 1) if not _is_dead_end(s, sound[at:], task)]
        return path if len(path) <= MOST_STEPS else []

    @property
    def way(self) -> Way:
        task = " ".join(self.asked.task.split()) if self.asked else ""
        return Way(task, [step.asked for step in self.path])


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text[:_READ_CHARS].lower()))


def _is_dead_end(step: MadeCall, later: list[MadeCall], task: set[str]) -> bool:
    """The tool was called again, and this call found nothing, or nothing that was used."""
    if all(each.call.name != step.call.name for each in later):
        return False
    if _is_same(step, later[0]):
        return True
    learned = words_of(step.result) - step.words - task
    if any(learned & each.words for each in later):
        return False
    return step.result in _NOTHING_FOUND or _is_tried_again(step, later[0], task)


def _is_same(step: MadeCall, other: MadeCall) -> bool:
    return len({identity(each.call.name, each.call.arguments) for each in (step, other)}) == 1


def _is_tried_again(step: MadeCall, following: MadeCall, task: set[str]) -> bool:
    """Two calls that each serve another part of the task are both needed, however alike."""
    alike = len(step.words & following.words) >= REWORDED * len(step.words | following.words)
    covered = step.words & task <= following.words
    return step.call.name == following.call.name and bool(step.result) and alike and covered
