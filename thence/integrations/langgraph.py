"""For a graph of your own: `capture(graph, client)`.

Every way of running a graph goes through `stream` or `astream`. Those two add a listener to the
config, and a ticket to its metadata, which LangGraph saves with each checkpoint.
"""

import contextlib
import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, Unpack

from langchain_core.callbacks import BaseCallbackManager
from langgraph._internal._config import ensure_config
from langgraph.prebuilt.tool_node import ToolNode
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot

from thence.integrations.agent_run import RunTicket
from thence.integrations.langgraph_listener import Listener, listeners, wrap_tools
from thence.integrations.recorder import CaptureOptions, Recorder
from thence.timeline.recipient import AnyRecipient

__all__ = ["GraphCapture", "capture"]

_TICKET = "thence_ticket"
_CHECKPOINTS = 10
"""How far back to look for the ticket. A checkpoint made by `update_state` may lack it."""


def capture(
    graph: Pregel[Any, Any, Any, Any], client: AnyRecipient, **options: Unpack[CaptureOptions]
) -> "GraphCapture":
    """Record and advise every later run of a compiled graph, with its subgraphs.

    A `user_id` function is given the `metadata` of the run's config.
    """
    if not isinstance(graph, Pregel):
        raise TypeError(f"capture takes a compiled graph, not {type(graph).__name__}")
    recorder = GraphCapture(client, **options)
    graph.__class__ = _captured(getattr(graph, "_uncaptured", type(graph)), recorder)
    for _, each in [("", graph), *graph.get_subgraphs(recurse=True)]:
        for node in getattr(each, "nodes", {}).values():
            if isinstance(node.bound, ToolNode):
                wrap_tools(node.bound)
    return recorder


class GraphCapture(Recorder):
    """The recording of one graph. A run's id is the `run_id` of its config, if it was given one."""

    def context(self) -> str:
        """For a node to put in its prompt: what bears on the task of the run that it is in."""
        found = listeners()
        return found[0].begin().context() if found else ""

    async def acontext(self) -> str:
        found = listeners()
        return await found[0].begin().acontext() if found else ""

    def _listening(self, graph: Any, given: Any, config: Any, past: list[StateSnapshot]) -> Any:
        """The config for one invocation. `past` has the last checkpoints, if it resumes."""
        config, whole = dict(config or {}), ensure_config(graph.config, config)
        about, named = dict(whole["metadata"]), whole.get("run_id")
        state = past[0].values if past else given.update if isinstance(given, Command) else given
        is_resumed = bool(past and past[0].tasks)
        if is_resumed and (ticket := _ticket_in(past)):
            episode = self._resume(about, ticket)
            if not past[0].interrupts:
                episode.recovered(self._client)
            if named:
                self._keep(episode, str(named))
        else:
            episode = self._start(about, {"run_id": str(named)} if named else None)
        approved = is_resumed and not any(task.error for task in past[0].tasks)
        listener = Listener(episode, state, self._keep, approved=approved)
        if isinstance(callbacks := config.get("callbacks") or [], BaseCallbackManager):
            (callbacks := callbacks.copy()).add_handler(listener)
        else:
            callbacks = [*callbacks, listener]
        ticketed = {_TICKET: json.dumps(episode.ticket())} if _thread(whole) else {}
        return config | {
            "callbacks": callbacks,
            "metadata": {**(config.get("metadata") or {}), **ticketed},
        }


def _captured(kind: Any, recorder: GraphCapture) -> Any:
    """A subclass for one graph, since `with_config` copies a graph by its class and its fields."""

    def stream(graph: Any, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        past = []
        if thread := _resumed_thread(graph, input, config):
            past = list(graph.get_state_history(thread, limit=_CHECKPOINTS))
        config = recorder._listening(graph, input, config, past)
        yield from kind.stream(graph, input, config, **options)

    async def astream(
        graph: Any, input: Any, config: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        past = []
        if thread := _resumed_thread(graph, input, config):
            past = [each async for each in graph.aget_state_history(thread, limit=_CHECKPOINTS)]
        config = recorder._listening(graph, input, config, past)
        async with contextlib.aclosing(kind.astream(graph, input, config, **options)) as chunks:
            async for chunk in chunks:
                yield chunk

    return type(kind.__name__, (kind,), {"stream": stream, "astream": astream, "_uncaptured": kind})


def _thread(config: Any) -> Any:
    return config["configurable"].get("thread_id")


def _resumed_thread(graph: Any, given: Any, config: Any) -> Any:
    """The config under which the checkpoints lie, if the invocation goes on from them."""
    thread = _thread(ensure_config(graph.config, config))
    has_checkpoints = thread is not None and graph.checkpointer not in (None, True, False)
    if has_checkpoints and (given is None or isinstance(given, Command)):
        return {"configurable": {"thread_id": thread}}
    return None


def _ticket_in(past: list[StateSnapshot]) -> RunTicket | None:
    for metadata in (dict(each.metadata or {}) for each in past):
        if isinstance(saved := metadata.get(_TICKET), str):
            ticket: RunTicket = json.loads(saved)
            return ticket
        if metadata.get("source") == "input":  # the run began there, uncaptured
            break
    return None
