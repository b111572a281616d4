"""The rollouts of Codex. A conversation is a run, and a subagent has a rollout of its own."""

import re
from collections.abc import Iterator
from typing import Any

from thence.logs.codex_calls import SCRIPT, SHELL, CodexCall, plain_call, read_output, reported_call
from thence.logs.content import tool_output, words_and_images
from thence.logs.conversation import role_of
from thence.logs.fields import Fields, an_object, dig, first, plain_kinds, text_of, whole_number
from thence.logs.openai_messages import is_item
from thence.logs.prompts import typed_words
from thence.logs.reading import FileReading, Format, Recognition
from thence.logs.transcripts import Transcript
from thence.schemas.chat import MessageRole
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.timeline.guard import DENIED

NAME = "codex"
_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_NOT_THE_MODELS = ("user_shell", "unified_exec_interaction")
"""The sources of a command that a person typed, and of a poll."""


def _claim(value: Fields, expected: bool) -> Recognition | None:
    if isinstance(value.get("payload"), dict) and (expected or value.get("type") in _LINES):
        return Recognition.PART
    # The first versions wrote a header, and then items with no envelope.
    if _is_header(value) or value.get("record_type") == "state":
        return Recognition.PART
    is_bare = value.get("type") == "message" or is_item(value)
    return Recognition.PART if expected and is_bare else None


def _is_header(value: Fields) -> bool:
    keys = value.keys()
    return {"id", "timestamp"} <= keys <= {
        "id",
        "timestamp",
        "instructions",
        "git",
        "cwd",
    } and bool(re.fullmatch(r"[0-9a-f]{8}-[0-9a-f-]{27}", str(value["id"])))


def _read(lines: list[Fields], reading: FileReading) -> Iterator[Event]:
    reading.saw(NAME)
    rollout: _Rollout | None = None
    copied = None
    for line in lines:
        payload = line.get("payload", line)
        starts = line.get("type") == "session_meta" or _is_header(line)
        # A fork repeats the header of the conversation that it was copied from.
        if rollout is None or (starts and payload.get("id") != copied):
            yield from rollout.events() if rollout else ()
            name = payload.get("id") if starts else f"{NAME}-{line.get('timestamp')}"
            rollout = _Rollout(Transcript(reading, str(name), agent_id=NAME), reading)
        copied = payload.get("forked_from_id") if starts else copied
        try:
            rollout.add(line, plain_kinds(an_object(payload, "payload")))
        except InvalidInputError as error:
            reading.reject(line, str(error))
    yield from rollout.events() if rollout else ()


class _Rollout:
    """A script that makes calls, and a poll of a running command, are no calls of their own."""

    def __init__(self, transcript: Transcript, reading: FileReading) -> None:
        self._transcript, self._skip = transcript, reading.skip
        self._made: list[tuple[Fields, CodexCall]] = []
        self._by_id: dict[str, CodexCall] = {}
        self._processes: dict[str, CodexCall] = {}
        self._wrappers: dict[str, tuple[Any, Any]] = {}
        """The tool and the arguments of each script and poll that awaits its output."""
        self._reports_items = False
        self._before_script = 0
        """How many calls had been made when the latest script began."""

    def add(self, line: Fields, payload: Fields) -> None:
        self._transcript.time = line.get("timestamp", self._transcript.time)
        if line.get("type") == "event_msg":
            self._event(payload)
        else:
            self._transcript.cwd = payload.get("cwd", self._transcript.cwd)
            self._item(payload)

    def events(self) -> list[Event]:
        for step, call in self._made:
            call.settle(self._transcript, step)
        return self._transcript.events()

    def _event(self, event: Fields) -> None:
        """Events mostly repeat the items, but may be alone in saying how a call ended."""
        if event.get("type") == "exec_command_end":
            self._ended(text_of(event.get("call_id")), event)
        elif event.get("type") == "item_completed":
            self._reports_items = True
            item = an_object(event.get("item"), "item")
            self._ended(text_of(item.get("id")), item)
        elif event.get("type") in ("task_complete", "turn_complete"):
            self._transcript.end_turn()

    def _ended(self, call_id: str, ending: Fields) -> None:
        if ending.get("source") in _NOT_THE_MODELS or call_id in self._wrappers:
            return
        if call_id not in self._by_id and (inside_script := reported_call(ending)):
            self._call(call_id, *inside_script)
        if call := self._by_id.get(call_id):
            call.ending = ending

    def _item(self, item: Fields) -> None:
        kind, call_id = str(item.get("type")), text_of(first(item, "call_id", "id"))
        role = role_of(item) if "role" in item else None
        if kind in _CALLS:
            name = item.get("name", SHELL if "action" in item else None)
            self._asked(call_id, *plain_call(name, first(item, "arguments", "input", "action")))
        elif kind.removesuffix("_output") in _CALLS:
            self._output(call_id, tool_output(item.get("output"), self._skip))
        elif role == MessageRole.ASSISTANT:
            self._transcript.say(words_and_images(item.get("content"), self._skip)[0])
        elif role == MessageRole.USER:
            content = item.get("content")
            blocks = content if isinstance(content, list) else [content]
            texts = (words_and_images(block, self._skip)[0] for block in blocks)
            if words := "\n".join(filter(None, map(typed_words, texts))):
                self._transcript.user(words)
        elif kind.endswith("_call"):
            self._skip(f"a {kind[:40]} item")

    def _asked(self, call_id: str, name: Any, arguments: Any) -> None:
        if name == SCRIPT:
            self._before_script = len(self._made)
        if name in (SCRIPT, "write_stdin") or (name == "wait" and dig(arguments, "cell_id")):
            self._wrappers[call_id] = name, arguments
        else:
            self._call(call_id, name, arguments)

    def _output(self, call_id: str, output: Any) -> None:
        shown = read_output(output)
        name, arguments = self._wrappers.pop(call_id, (None, None))
        if name == "write_stdin" and not shown.failed:
            if polled := self._processes.get(str(whole_number(dig(arguments, "session_id")))):
                polled.shown.append(shown)
            if dig(arguments, "chars"):  # it typed something, and the exit code is the command's
                self._call(call_id, name, arguments).ending = {"status": "completed"}
        elif name is not None:
            inside = self._made[self._before_script :]
            is_its_own_fault = shown.failed and not any(call.result()[1] for _, call in inside)
            is_its_own_fault &= DENIED.partition("{")[0] not in text_of(output)
            if is_its_own_fault or name == "write_stdin" or not self._reports_items:
                self._call(call_id, name, arguments).shown.append(shown)
        elif call := self._by_id.get(call_id):
            call.shown.append(shown)
            self._processes.update({shown.process: call} if shown.process else {})
        else:
            self._skip("a tool result that answers no call")

    def _call(self, call_id: str, name: Any, arguments: Any) -> CodexCall:
        call = self._by_id[call_id] = CodexCall(name)
        self._made.append((self._transcript.call(call_id, name, arguments), call))
        return call


FORMAT = Format(_claim, _read)
