"""Tells middleware which invocation of its agent it is in, and when that one ends.

Middleware has no hook for a run that pauses or raises. So this listens as a tracer does, to the
start and the end of every chain in the process, and keeps nothing but their ids.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.config import ensure_config
from langchain_core.tracers.context import register_configure_hook

Ending = Callable[[Any, BaseException | None], None]
"""Given what the graph returned, and what it raised."""


class Invocations(BaseCallbackHandler):
    run_inline = True
    ignore_llm = ignore_chat_model = ignore_agent = True
    ignore_retriever = ignore_retry = ignore_custom_event = True

    def __init__(self) -> None:
        self._graphs: dict[UUID | None, UUID | None] = {}
        """For each chain that is running, the graph of which it is a part."""
        self._endings: dict[UUID | None, list[Ending]] = {}

    def current(self) -> UUID | None:
        manager = ensure_config().get("callbacks")
        return self._graphs.get(getattr(manager, "parent_run_id", None))

    def at_end(self, ending: Ending) -> None:
        if graph := self.current():
            self._endings.setdefault(graph, []).append(ending)

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **more: Any) -> None:
        parent = more.get("parent_run_id")
        is_node = any(tag.startswith("graph:step:") for tag in more.get("tags") or ())
        self._graphs[run_id] = parent if is_node else self._graphs.get(parent)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, outputs, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, None, error)

    def _end(self, run_id: UUID, outputs: Any, error: BaseException | None) -> None:
        self._graphs.pop(run_id, None)
        for ending in self._endings.pop(run_id, ()):
            ending(outputs, error)


invocations = Invocations()
register_configure_hook(ContextVar("thence_invocations", default=invocations), inheritable=True)
