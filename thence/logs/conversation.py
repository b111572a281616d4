"""Builds the steps of a run from a chat log's turns, pairing each tool call with its result."""

from typing import Any

from thence.logs.fields import TIME_KEYS, Fields, Skip, first
from thence.schemas.chat import MessageRole, content_text, with_images
from thence.schemas.errors import InvalidInputError
from thence.schemas.values import to_json

_ROLE_CHARS = 20


def role_of(message: Fields) -> MessageRole:
    try:
        return MessageRole(message.get("role", ""))
    except ValueError:
        found = repr(message.get("role"))[:_ROLE_CHARS]
        raise InvalidInputError(f"role: {found} is not system, user, assistant or tool") from None


class Conversation:
    """The first thing that the user says is the task, and a closing reply is the final answer."""

    def __init__(self, skip: Skip) -> None:
        self._skip = skip
        self._steps: list[Fields] = []
        self._waiting: list[Fields] = []
        """Calls with no result yet: the latest turn's first, and each turn's in order."""
        self._actions = 0
        self._has_task = False
        self._time: Any = None

    def begin(self, message: Fields) -> None:
        """Note the time of the message that is about to be read."""
        self._time = first(message, *TIME_KEYS)

    def system(self, text: str) -> None:
        if self._steps and self._steps[-1]["type"] == "system_prompt":
            self._steps[-1]["system_prompt"] += f"\n\n{text}"
        elif text.strip():
            self._add("system_prompt", system_prompt=text)

    def user(self, text: str, images: list[Any], speaker: Any = None) -> None:
        if not text.strip() and not images:
            self._skip("an empty message")
        elif not self._has_task:
            self._has_task = True
            self._add("task", task=text if text.strip() else "[image]", task_images=images)
        else:
            content = content_text(with_images(text, images))
            self._add("message", content=content, role="user", speaker=speaker or None)
            for _ in images:
                self._skip("an image in a later message, which only marks its place")

    def assistant(self, text: str, calls: list[Fields], usage: Fields | None = None) -> None:
        if calls:
            self._waiting = calls + self._waiting
            self._act(model_output=text or None, tool_calls=calls, token_usage=usage)
        elif text.strip():
            self._add("message", content=text, role="assistant")
        else:
            self._skip("an empty message")

    def result(self, call_id: Any, name: Any, output: Any, failed: bool | None) -> None:
        """Ids repeat in real logs, so a result goes to the first waiting call that it fits."""
        output = to_json(output)
        fits = (
            position
            for position, call in enumerate(self._waiting)
            if _agree(call_id, call.get("id"))
            and (_agree(name, call.get("name")) or (call_id and call.get("id")))
        )
        if (position := next(fits, None)) is None:
            self._skip("a tool result that answers no call, kept as an observation")
            self._act(observations=content_text(output))
            return
        call = self._waiting.pop(position)
        if failed:
            call.update(status="error", error=content_text(output))
        else:
            call.update(output=output, status="unknown" if failed is None else "success")

    def steps(self) -> list[Fields]:
        if self._steps and self._steps[-1].get("role") == "assistant":
            reply = self._steps.pop()
            self._add("final_answer", output=reply["content"])
            self._steps[-1]["time"] = reply["time"]
        return self._steps

    def _act(self, **fields: Any) -> None:
        self._actions += 1
        self._add("action", step_number=self._actions, **fields)

    def _add(self, kind: str, **fields: Any) -> None:
        self._steps.append({"type": kind, "time": self._time, **fields})


def _agree(one: Any, other: Any) -> bool:
    return one in (None, "") or other in (None, "") or str(one) == str(other)
