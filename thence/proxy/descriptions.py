"""Lessons in the descriptions of tools, which is where a model looks before it calls one."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from thence.proxy.messages import Message, part

HEADING = "From earlier runs, by Thence:"
_MOST_LESSONS = 3
"""For each tool. Every description is in every prompt."""


class Descriptions:
    """The lessons are read once, since a list of tools that changed would spoil a cached prompt."""

    def __init__(self, briefs: Callable[[], Mapping[str, Sequence[str]]]) -> None:
        self._read = briefs

    @cached_property
    def _briefs(self) -> Mapping[str, Sequence[str]]:
        return self._read()

    def amend(self, reply: Message) -> Message:
        """A reply to `tools/list`. It is the same object if there is nothing to add."""
        tools = part(reply, "result", "tools")
        if not isinstance(tools, list) or (described := list(map(self._described, tools))) == tools:
            return reply
        result = reply["result"] | {"tools": described}
        if "cacheScope" in result:  # the lessons may be one user's
            result["cacheScope"] = "private"
        return reply | {"result": result}

    def _described(self, tool: Any) -> Any:
        if not (briefs := self._briefs.get(str(part(tool, "name")))):
            return tool
        lessons = "\n- ".join([HEADING, *briefs[:_MOST_LESSONS]])
        return tool | {"description": f"{tool.get('description') or ''}\n\n{lessons}".lstrip("\n")}
