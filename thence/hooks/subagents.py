"""The tasks that a conversation has handed to subagents that have yet to start.

The event that starts a subagent names its type, but neither its task nor the call that made it.
"""

import threading

from thence.logs.fields import dig, text_of
from thence.schemas.steps import ToolCall

_DELEGATING = ("Agent", "Task")
_USUAL_TYPE = "general-purpose"


class Delegations:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: dict[str | None, tuple[str, str]] = {}
        """The type and the task, by the id of the call."""
        self._started: list[str] = []

    def made(self, call: ToolCall) -> None:
        if task := task_of(call):
            kind = text_of(dig(call.arguments, "subagent_type")) or _USUAL_TYPE
            with self._lock:
                self._asked[call.id] = kind, task

    def started(self, kind: str) -> list[str]:
        """The tasks of which a new subagent has one. Several of a type may start in any order."""
        with self._lock:
            tasks = {id_: task for id_, (its, task) in self._asked.items() if its == kind}
            self._started.append(kind)
            if self._started.count(kind) >= len(tasks):
                self._asked = {id_: each for id_, each in self._asked.items() if id_ not in tasks}
                self._started = [each for each in self._started if each != kind]
        return list(dict.fromkeys(tasks.values()))

    def clear(self) -> None:
        """At a new prompt, whatever has not started was refused."""
        with self._lock:
            self._asked, self._started = {}, []


def task_of(call: ToolCall) -> str:
    return text_of(dig(call.arguments, "prompt")).strip() if call.name in _DELEGATING else ""
