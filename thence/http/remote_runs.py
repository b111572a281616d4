"""The guard, for an agent that is not written in Python.

Each request brings its run so far, so any server can answer it, and none waits for a worker. The
answer is that of the `LiveCall` that a Python agent has. The steps that come of it go back to the
caller, to record with its own and to bring next time.
"""

from typing import Any

from pydantic import Field

from thence.advice.errors import failure_text
from thence.client import Client
from thence.schemas.base import Model, Name, Share
from thence.schemas.conversations import TurnOutline
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.failures import failure_in
from thence.schemas.lessons import Advice
from thence.schemas.parsing import parse_event
from thence.schemas.steps import ActionStep, AdviceStep, MemoryStep, TaskStep, ToolCall
from thence.timeline import AgentMemory, Run
from thence.timeline.guard import holdout_share, is_held_out
from thence.timeline.live_call import LiveCall, snapshot

_Events = list[dict[str, Any]]
_STAMPS = {*Event.model_fields, "step_number"} - {"type"}
"""The caller gives a step these, as it does its own."""


class RunOpening(Model):
    run_id: Name
    holdout: Share | None = Field(default=None, description="By default, the server's setting.")
    earlier: _Events = Field(default=[], description="The conversation's earlier turns.")


class GuardedCall(Model):
    run_id: Name
    held_out: bool = False
    earlier: _Events = Field(default=[], description="The conversation's earlier turns.")
    history: _Events = Field(default=[], description="The run's steps, without this call.")
    call: ToolCall
    approved: bool = Field(default=False, description="By a person: only a block may stop it.")


class _Answer(Model):
    blocked_tools: list[str] = Field(description="Globs of the tools that have a `block` rule.")


class RunOpened(_Answer):
    """The fields that the run's task is to be published with."""

    held_out: bool | None
    follows: str | None


class Stop(Model):
    message: str = Field(description="To show the agent in place of a result.")
    advice: Advice


class CallVerdict(_Answer):
    stop: Stop | None
    note: str | None = Field(description="To add to the call's result.")
    steps: list[dict[str, Any]] = Field(description="To publish, and to add to the history.")


def start(client: Client, body: Any) -> RunOpened:
    given, follows = RunOpening.parse(body), None
    turns: list[tuple[str, list[str]]] = []
    for step in _steps("earlier", given.earlier):
        if isinstance(step, TaskStep):
            turns.append((step.task, []))
        elif isinstance(step, ActionStep) and turns:
            turns[-1][1].extend(call.id for call in step.tool_calls if call.id)
    for words, call_ids in turns:
        follows = TurnOutline(follows, words, call_ids).mark()
    held_out = is_held_out(given.run_id, holdout_share(client, given.holdout))
    return RunOpened(held_out=held_out, follows=follows, blocked_tools=_blocked_tools(client))


def before(client: Client, body: Any) -> CallVerdict:
    moment = _Moment(client, body)
    stop = moment.live.stop()
    return moment.verdict(Stop(message=str(stop), advice=stop.advice) if stop else None)


def after(client: Client, body: Any) -> CallVerdict:
    moment = _Moment(client, body)
    moment.live.returned(moment.call)
    return moment.verdict()


def record(client: Client, body: Any) -> list[str]:
    return client.publish(list(map(_judged, body)) if isinstance(body, list) else _judged(body))


def _judged(event: Any) -> Any:
    """An event in which each call that has a result, but no status, has the one that it shows."""
    if isinstance(event, dict) and isinstance(calls := event.get("tool_calls"), list):
        return event | {"tool_calls": list(map(_judged_call, calls))}
    return event


def _judged_call(call: Any) -> Any:
    if (
        not isinstance(call, dict)
        or "output" not in call
        or call.get("status")
        or call.get("error")
    ):
        return call
    error = failure_in(snapshot(call["output"]))
    return call | {"status": "success" if error is None else "error", "error": error}


class _Reported(LiveCall):
    """Its result is the call as the agent's process saw it end."""

    def read(self, result: ToolCall) -> tuple[Any, str | None]:
        return result.output, failure_text(result) if result.status == "error" else None


class _Moment:
    """One call, in a run that is rebuilt for it."""

    def __init__(self, client: Client, body: Any) -> None:
        if isinstance(body, dict) and "call" in body:
            body = body | {"call": _judged_call(body["call"])}
        given = GuardedCall.parse(body)
        self._blocked_tools = _blocked_tools(client)
        self._memory = AgentMemory.from_events(given.run_id, _steps("history", given.history))
        self._known = len(self._memory.steps)
        run = Run(self._memory, client, guard=True, held_out=given.held_out)
        run.history.recall(_steps("earlier", given.earlier))
        run.history()
        self.call = call = given.call
        self.live = _Reported(call.name, call.arguments, run.record, run.guard, call.id)
        self.live.approved = given.approved

    def verdict(self, stop: Stop | None = None) -> CallVerdict:
        note = self.live.remedy()
        steps = [
            step.model_dump(mode="json", exclude=_STAMPS)
            for step in self._memory.steps[self._known :]
            if isinstance(step, AdviceStep)
        ]
        return CallVerdict(stop=stop, note=note, steps=steps, blocked_tools=self._blocked_tools)


def _steps(name: str, events: _Events) -> list[MemoryStep]:
    parsed = []
    for position, event in enumerate(events, 1):
        try:
            parsed.append(parse_event(_judged(event)))
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: event {position}: {error}") from None
    return [event for event in parsed if isinstance(event, MemoryStep)]


def _blocked_tools(client: Client) -> list[str]:
    """Without the rules there is no answer, since "go ahead" could be wrong of a blocked call."""
    rules = client.adviser.rulebook(strict=True).rules
    return sorted({rule.tool for rule in rules if rule.action == "block"})
