"""Replays runs, so that each call can be seen as the agent saw it: with only its run so far."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from thence.advice.arguments import identity
from thence.advice.conditions import Situation
from thence.advice.errors import error_kind, failure_text
from thence.advice.trail import Trail
from thence.pipeline.lessons.episodes import Episode
from thence.pipeline.store.ledger import memory_id
from thence.schemas.base import to_micros
from thence.schemas.steps import ActionStep


@dataclass(eq=False, slots=True)
class Attempt:
    """A call whose result is known."""

    id: str
    run_id: str
    task: str
    user_id: str | None
    when: tuple[int, int]
    """Its time, and its place among the calls that share that."""
    error: str | None
    """The kind, if it failed."""
    identity: str
    repeated: bool
    """The same call had already failed in its run."""
    situation: Situation
    run: list["Attempt"] = field(repr=False)
    index: int
    """Its place in `run`."""

    @property
    def tool(self) -> str:
        return self.situation.tool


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


def _replay(episode: Episode, tools: set[str], first: int) -> list[Attempt]:
    trail, task, failed = Trail(), episode.task, set[str]()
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
                same, error = identity(call.name, call.arguments), None
                if call.status == "error":
                    error = error_kind(failure_text(call, event.error), call.arguments)
                attempt = Attempt(
                    id=memory_id(event.id or "", index),
                    run_id=episode.run_id,
                    task=task,
                    user_id=episode.user_id,
                    when=(to_micros(event.time) if event.time else 0, first + len(run)),
                    error=error,
                    identity=same,
                    repeated=same in failed,
                    situation=situation,
                    run=run,
                    index=len(run),
                )
                run.append(attempt)
                failed.update([same] if error else ())
            trail.add_call(call, event)
    trail.release()
    return run
