"""MCP's messages: JSON-RPC, one to a line.

They stay plain JSON, so that whatever this version does not know survives a change to the rest.
"""

import contextlib
import json
import os
import threading
from typing import Any

Message = dict[str, Any]
RequestId = str | int | float

_META = "io.modelcontextprotocol/"
INTERNAL_ERROR = -32603


def decode(line: bytes | str) -> Any:
    """None if it is not JSON, which is for the other side to complain of."""
    try:
        return json.loads(line.decode(errors="replace") if isinstance(line, bytes) else line)
    except (ValueError, RecursionError):
        return None


def encode(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def messages_in(value: Any) -> list[Message]:
    """One message, or those of a batch, which the protocol of 2025-03-26 allowed."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def part(value: Any, *path: str) -> Any:
    """What lies at `path` in nested objects, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def id_in(value: Any, *path: str) -> RequestId | None:
    found = part(value, *path)
    return found if isinstance(found, RequestId) else None


def request_id(message: Message) -> RequestId | None:
    return id_in(message, "id") if "method" in message else None


def reply_id(message: Message) -> RequestId | None:
    """Each side numbers its own requests, so an id alone does not make a message a reply."""
    return None if "method" in message else id_in(message, "id")


def cancelled_id(message: Message) -> RequestId | None:
    cancels = message.get("method") == "notifications/cancelled"
    return id_in(message, "params", "requestId") if cancels else None


def stated(request: Message, name: str) -> Any:
    """From 2026-07-28 there is no handshake: each request states its version and its sender."""
    return part(request, "params", "_meta", _META + name)


def reply_to(id: RequestId, **result_or_error: Any) -> Message:
    return {"jsonrpc": "2.0", "id": id, **result_or_error}


class LineWriter:
    """A pipe that threads share. What is written after its reader has gone is dropped."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lock = threading.Lock()

    def write(self, line: bytes) -> None:
        rest = memoryview(line)
        with self._lock, contextlib.suppress(OSError):
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
