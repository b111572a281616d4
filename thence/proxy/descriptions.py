"""Lessons in the descriptions of tools, which is where a model looks before it calls one."""

from typing import Any

from thence.advice import Adviser, Guard
from thence.proxy.messages import Message, part
from thence.timeline import Run

HEADING = "Lessons and rules for this tool, from Thence:"


class Descriptions:
    """A tool's lessons are chosen once: a list of tools that changed would spoil a cached prompt.

    Like a run's context, they are given with or without the guard.
    """

    def __init__(self, adviser: Adviser, run: Run) -> None:
        self._guard = run.guard or Guard(adviser, run.run_id, run.history, run.append)
        self._briefs: dict[str, list[str]] = {}

    def amend(self, reply: Message) -> Message:
        """A reply to `tools/list`. It is the same object if there is nothing to add."""
        if not isinstance(tools := part(reply, "result", "tools"), list):
            return reply
        if new := [name for name in map(_name_of, tools) if name not in self._briefs]:
            self._briefs |= self._guard.briefs(new)
        if (described := list(map(self._described, tools))) == tools:
            return reply
        result = reply["result"] | {"tools": described}
        if "cacheScope" in result:  # the lessons may be one user's
            result["cacheScope"] = "private"
        return reply | {"result": result}

    def _described(self, tool: Any) -> Any:
        if not (isinstance(tool, dict) and (briefs := self._briefs[_name_of(tool)])):
            return tool
        lessons = "\n- ".join([HEADING, *briefs])
        return tool | {"description": "\n\n".join(filter(None, [tool.get("description"), lessons]))}


def _name_of(tool: Any) -> str:
    return str(part(tool, "name"))
