"""A framework's messages, read into the one form that every integration works from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from thence.schemas.chat import content_text
from thence.schemas.conversations import UNKNOWN, TurnOutline
from thence.schemas.failures import failure_in
from thence.schemas.steps import (
    ActionStep,
    MemoryStep,
    Message,
    SystemPromptStep,
    ToolCall,
)
from thence.timeline.live_call import snapshot


class Spoken(NamedTuple):
    by_user: bool
    text: str


class Called(NamedTuple):
    id: str
    name: str
    arguments: Any
    result: Any
    failed: bool


class Dialogue:
    """It is told each message in order. A turn begins when the user speaks after a reply."""

    def __init__(self) -> None:
        self.is_whole = True
        """False if some of it has been summarised, trimmed, or left with the model's provider."""
        self.calls = 0
        self.answered_calls: dict[str, Called] = {}
        self._items: list[Spoken | Called] = []
        self._asked: dict[str, tuple[str, Any]] = {}
        self._turns: list[tuple[str, list[str]]] = []
        self._has_reply = True

    def system(self, text: str) -> None:
        self._items.append(Spoken(False, text))

    def user(self, text: str) -> None:
        self._items.append(Spoken(True, text))
        if not self._has_reply:
            self._turns.pop()
        self._turns.append((text, []))
        self._has_reply = False

    def reply(self) -> None:
        self._has_reply = True

    def asked(self, call_id: str, name: str, arguments: Any) -> None:
        self.reply()
        self.calls += 1
        self._asked[call_id] = name, arguments
        if self._turns:
            self._turns[-1][1].append(call_id)
        else:
            self.is_whole = False

    def answered(self, call_id: str, result: Any, failed: bool = False) -> None:
        if call_id in self._asked:
            called = Called(call_id, *self._asked[call_id], result, failed)
            self._items.append(called)
            self.answered_calls[call_id] = called
        else:
            self.is_whole = False

    def had(self, calls: Any) -> None:
        """It is known to have held this many calls by now."""
        if isinstance(calls, int) and calls > self.calls:
            self.is_whole, self.calls = False, calls

    @property
    def task(self) -> str:
        return self._turns[-1][0] if self._turns else ""

    def follows(self) -> str | None:
        """For the `TaskStep` of its latest turn."""
        if not self.is_whole:
            return UNKNOWN
        mark = None
        for words, call_ids in self._turns[:-1]:
            mark = TurnOutline(mark, words, call_ids).mark()
        return mark

    def as_shown(self, shown: "Dialogue") -> "Dialogue":
        """Itself, unless the model was `shown` other words for the task, as when it is redacted."""
        if Spoken(True, self.task) in shown._items:
            return self
        shown.is_whole &= self.is_whole
        shown.had(self.calls)
        return shown

    def results(self) -> dict[str, Any]:
        return {call_id: call.result for call_id, call in self.answered_calls.items()}

    def steps(self) -> Iterator[MemoryStep]:
        """All that a guard takes account of."""
        for item in self._items:
            if isinstance(item, Called):
                yield ActionStep(tool_calls=[as_call(item)])
            elif item.by_user:  # unchecked, since it may be empty, or longer than a memory may be
                yield Message.model_construct(content=item.text, role="user")
            else:
                yield SystemPromptStep(system_prompt=item.text)


def as_call(called: Called) -> ToolCall:
    output = snapshot(called.result)
    error = (content_text(output) or "error") if called.failed else failure_in(output)
    made = {"id": called.id or None, "name": called.name, "arguments": snapshot(called.arguments)}
    return ToolCall.parse(
        made | ({"error": error} if error else {"output": output, "status": "success"})
    )
