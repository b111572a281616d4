"""Passes a hook event to the stack, or keeps it for later."""

import contextlib
import json
import os
import time
from pathlib import Path

from thence.hooks import transport
from thence.hooks.backlog import WaitingEvents
from thence.hooks.blocks import Blocks
from thence.hooks.payloads import BLOCKS_KEY, TAIL_KEY, TIME_KEY, Json, without_files
from thence.hooks.projects import namespace_of, user_file

_TAIL_BYTES = 1024 * 1024
"""Enough for most turns. Publishing the transcript brings in whatever lies further back."""
_TOOL_SECONDS, _TURN_SECONDS = 1.5, 4.0
"""The longest that the agent is kept waiting: at each tool call, and once a turn."""


def relay(
    given: bytes, namespace: str | None = None, user: str | None = None, per_user: bool = False
) -> str:
    """The reply to print, which is empty if there is nothing to say."""
    event = without_files(json.loads(given))
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or ".")
    if user is None and (named := user_file(folder)).exists():
        user = named.read_text("utf-8")
    if per_user and not user:  # recorded for nobody, this person's prompts would reach everyone
        return ""
    namespace = namespace or namespace_of(folder)
    path = f"/v1/namespaces/{_quoted(namespace)}/hook"
    path += "" if user is None else f"?user_id={_quoted(user)}"
    backlog, blocks, reply = WaitingEvents(path), Blocks(namespace), {}
    event |= {TIME_KEY: time.time(), TAIL_KEY: _transcript_tail(event)}
    deadline = time.monotonic() + (_TOOL_SECONDS if "tool_name" in event else _TURN_SECONDS)
    try:
        backlog.deliver(deadline)  # first, or the advice would rest on half a history
        reply = transport.post(path, event | {BLOCKS_KEY: blocks.checksum()}, deadline)
    except (OSError, transport.UnacceptableError) as error:
        if event.get("hook_event_name") == "PreToolUse":
            reply = blocks.denial(event, backlog.waiting())
        elif isinstance(error, OSError):
            backlog.keep(event)
    if newer := reply.pop(BLOCKS_KEY, None):
        with contextlib.suppress(OSError):
            blocks.keep(newer)
    return json.dumps(reply) + "\n" if reply else ""


def _transcript_tail(event: dict[str, Json]) -> list[str]:
    """The lines that show what hooks do not: calls that were refused, and Codex's exit codes."""
    name = event.get("hook_event_name")
    path = Path(str(event.get("agent_transcript_path") or event.get("transcript_path")))
    is_codex_result = name == "PostToolUse" and "turn_id" in event
    if not (name in ("Stop", "SubagentStop") or is_codex_result) or not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
            lines = file.read(_TAIL_BYTES).decode(errors="replace").split("\n")
    except OSError:
        return []
    about_calls = ["tool_use", "call_id", "item_completed"]
    wanted = [str(event.get("tool_use_id"))] if is_codex_result else about_calls
    return [line for line in lines if any(word in line for word in wanted)]


def _quoted(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="replace"))
