"""Claude Code's transcripts, and what it prints with `--output-format stream-json`.

A conversation is a run, and so is each of its subagents.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from thence.logs.content import error_flag, token_usage, tool_output
from thence.logs.fields import Fields, an_object, dig, first, plain_kinds, text_of
from thence.logs.prompts import slash_command, typed_words
from thence.logs.reading import FileReading, Format, Recognition
from thence.logs.transcripts import Transcript
from thence.schemas.base import plain_word
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.refusals import INTERRUPTED

NAME = "claude-code"
_OWN_KEYS = ("sessionId", "leafUuid", "isSnapshotUpdate", "parentUuid")
_TURNS = ("user", "assistant")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "system", "progress")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")
_WARM_UP = "Warmup"
"""The task of the subagents that some versions start only to fill a cache."""


def run_name(session: Any, subagent: Any) -> str:
    return f"{session}:{subagent}" if subagent else str(session)


def was_interrupted(response: Any) -> bool:
    """A command that is cut short may come back as a success, with what it had printed."""
    return dig(response, "interrupted") is True


def _claim(value: Fields, expected: bool) -> Recognition | None:
    """Each version adds kinds of line, so once the file is known any line with a type is its."""
    if not isinstance(kind := plain_word(value.get("type")), str):
        return None
    is_turn = kind in _TURNS and isinstance(value.get("message"), dict)
    is_start = value.get("subtype") == "init" and "session_id" in value
    if is_turn or is_start or (expected and "role" not in value and "payload" not in value):
        return Recognition.PART
    if any(key in value for key in _OWN_KEYS):
        return Recognition.PART if kind in _BOOKKEEPING else Recognition.GUESS
    return None


def _read(lines: list[Fields], reading: FileReading) -> Iterator[Event]:
    reading.saw(NAME)
    runs = _by_run(lines, reading)
    if not runs:
        reading.skip("a transcript with no conversation")
    for name, turns in runs.items():
        reader = _Reader(Transcript(reading, name, agent_id=NAME), reading)
        reader.transcript.cwd = lines[0].get("cwd")  # printed output has it on its first line alone
        for line in turns:
            try:
                reader.add(line)
            except InvalidInputError as error:
                reading.reject(line, str(error))
        events = reader.transcript.events(flagged=True)
        if reader.is_warm_up and not any(event.type == "action" for event in events):
            reading.skip("a subagent's warm-up")
        else:
            yield from events


def _by_run(lines: list[Fields], reading: FileReading) -> dict[str, list[Fields]]:
    runs: defaultdict[str, list[Fields]] = defaultdict(list)
    roots: dict[str, str] = {}
    """Early versions name no subagent: its lines stand among the others, chained by parent."""
    seen = set()
    for line in lines:
        uuid = text_of(line.get("uuid"))
        roots[uuid] = roots.get(text_of(line.get("parentUuid")) or "-", uuid)
        line.update(plain_kinds(line))
        if line["type"] not in _TURNS and isinstance(line.get("message"), dict):
            reading.reject(line, "type: a line with a message must be user or assistant")
        if line["type"] not in _TURNS or (uuid and uuid in seen):
            continue
        seen.add(uuid)
        subagent = line.get("parent_tool_use_id")
        if line.get("isSidechain") is True:
            subagent = line.get("agentId") or roots[uuid]
        session = first(line, "sessionId", "session_id") or f"{NAME}-{lines[0].get('uuid')}"
        runs[run_name(session, subagent)].append(line)
    return runs


class _Reader:
    def __init__(self, transcript: Transcript, reading: FileReading) -> None:
        self.transcript, self._skip = transcript, reading.skip
        self.is_warm_up = False
        self._command: tuple[str, Any] | None = None
        """A slash command is the user's request only if the model then answers it."""
        self._counted: set[str] = set()

    def add(self, line: Fields) -> None:
        message = an_object(line.get("message"), "message")
        content = message.get("content")
        blocks = [
            plain_kinds(block) if isinstance(block, dict) else {"type": "text", "text": block}
            for block in (content if isinstance(content, list) else [content])
        ]
        if line["type"] == "assistant" and self._command:
            text, self.transcript.time = self._command
            self.transcript.user(text)
            self._command = None
        self.transcript.time = line.get("timestamp")
        self.transcript.cwd = line.get("cwd", self.transcript.cwd)
        if line["type"] == "user":
            self._user(line, blocks)
        elif not line.get("isApiErrorMessage") and message.get("model") != "<synthetic>":
            self._assistant(message, blocks)

    def _user(self, line: Fields, blocks: list[Fields]) -> None:
        for block in blocks:
            if block.get("type") == "tool_result":
                call = self.transcript.waiting(block.get("tool_use_id"))
                output = tool_output(block.get("content"), self._skip)
                if was_interrupted(first(line, "toolUseResult", "tool_use_result")):
                    self.transcript.answer(call, INTERRUPTED, True)
                else:
                    self.transcript.answer(call, output, error_flag(block))
        texts = [text_of(block.get("text")) for block in blocks if block.get("type") == "text"]
        if not texts or any(line.get(flag) is True for flag in _NOT_TYPED):
            return
        if command := slash_command(texts[0]):
            self._command = (command, self.transcript.time)
            return
        self._command = None
        if texts == [_WARM_UP] and line.get("isSidechain"):
            self.is_warm_up = True
        elif words := "\n".join(filter(None, map(typed_words, texts))):
            self.transcript.user(words)

    def _assistant(self, message: Fields, blocks: list[Fields]) -> None:
        for block in blocks:
            if block.get("type") == "text":
                self.transcript.say(text_of(block.get("text")))
            elif block.get("type") == "tool_use":
                # A reply is written a block to a line, and each line repeats its usage.
                reply = text_of(message.get("id"))
                usage = None if reply in self._counted else token_usage(message.get("usage"))
                self._counted.add(reply)
                self.transcript.call(block.get("id"), block.get("name"), block.get("input"), usage)
        if message.get("stop_reason") == "end_turn":
            self.transcript.end_turn()


FORMAT = Format(_claim, _read)
