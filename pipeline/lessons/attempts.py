"""Replays runs, so that each call can be seen as the agent saw it: with only its run so far."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from thence.advice import causes
from thence.advice.arguments import identity
from thence.advice.errors import cause_of, error_kind, failure_text
from thence.advice.parts import CallPart
from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.pipeline.lessons.episodes import Episode
from thence.pipeline.store.ledger import memory_id
from thence.schemas.base import to_micros
from thence.schemas.steps import ActionStep, ToolCall

Nature = Literal["mistake", "outage", "report"]
"""The call was refused for how it was made; the service was away; it ran, and had bad news."""

_MESSAGE_CHARS = 2_000
"""Of each end of an error, that are read for more than its cause."""


@dataclass(eq=False)
class Attempt:
    """A call whose result is known."""

    id: str
    run_id: str
    task: str
    user_id: str | None
    when: tuple[int, int]
    """Its time, and its place among the calls that share that."""
    identity: str
    repeated: bool
    """The same call had already failed in its run."""
    situation: Situation
    run: list["Attempt"] = field(repr=False)
    index: int
    """Its place in `run`."""
    error: str | None = None
    """The kind, if it failed."""
    cause: str = ""
    """The line of the error that gives its cause, with nothing masked."""
    offered: tuple[str, ...] = ()
    """What the error says would do."""
    nature: Nature | None = None

    @property
    def tool(self) -> str:
        return self.situation.tool

    @cached_property
    def blamed(self) -> list[CallPart]:
        return causes.blamed(self.cause, self.situation.parts) if self.cause else []

    def later(self, reach: int) -> list["Attempt"]:
        return self.run[self.index + 1 : self.index + 1 + reach]


def read_attempts(episodes: Iterable[Episode], tools: set[str]) -> dict[str, list[Attempt]]:
    """The calls of each of `tools`, the earliest first."""
    attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
    count = 0
    for episode in episodes:
        run = _replay(episode, tools, count)
        count += len(run)
        for attempt in (each for each in run if each.tool in tools):
            attempts[attempt.tool].append(attempt)
    return {tool: sorted(attempts[tool], key=lambda each: each.when) for tool in sorted(attempts)}


def runs_of(attempts: Iterable[Attempt]) -> int:
    return len({each.run_id for each in attempts})


def tasks_of(attempts: Iterable[Attempt]) -> int:
    return len({each.task for each in attempts})


def by_kind(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """The failures among them by kind of error, the commonest first."""
    kinds: defaultdict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if attempt.error:
            kinds[attempt.error].append(attempt)
    return dict(sorted(kinds.items(), key=lambda item: (-len(item[1]), item[0])))


def _replay(episode: Episode, tools: set[str], first: int) -> list[Attempt]:
    trail, task, failed = Trail.of(episode.earlier), episode.task, set[str]()
    run: list[Attempt] = []
    for event in episode.events:
        if not isinstance(event, ActionStep):
            trail.add(event)
            continue
        for index, call in enumerate(event.tool_calls):
            if call.status != "unknown":
                situation = Situation(call.name, call.arguments, trail)
                if call.name in tools:
                    situation.fix()
                same = identity(call.name, call.arguments)
                attempt = Attempt(
                    id=memory_id(event.id or "", index),
                    run_id=episode.run_id,
                    task=task,
                    user_id=episode.user_id,
                    when=(to_micros(event.time) if event.time else 0, first + len(run)),
                    identity=same,
                    repeated=same in failed,
                    situation=situation,
                    run=run,
                    index=len(run),
                )
                run.append(attempt)
                if call.status == "error":
                    _read_failure(attempt, call, failure_text(call, event.error))
                    failed.add(same)
            trail.add_call(call, event)
    trail.release()
    return run


def _read_failure(attempt: Attempt, call: ToolCall, message: str) -> None:
    """Its nature is as its own words give it, until `natures` has seen what followed."""
    attempt.error = kind = error_kind(message, call.arguments)
    attempt.cause = cause_of(message, call.arguments)
    head = message[:_MESSAGE_CHARS]
    attempt.offered = tuple(causes.offered(attempt.cause) or causes.offered(head))
    if causes.is_outage(kind):
        attempt.nature = "outage"
    elif causes.reads_as_report(f"{head}\n{message[-_MESSAGE_CHARS:]}", kind):
        attempt.nature = "report"
    else:
        attempt.nature = "mistake"
