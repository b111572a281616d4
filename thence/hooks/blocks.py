"""Holds the rules that block while the stack is out of reach.

The copy is the one that clients keep under THENCE_HOME/rules. Each reply brings it up to date.
"""

import os
import zlib
from _blake2 import blake2b  # `hashlib` would load OpenSSL, at each hook
from collections.abc import Iterable

from thence.hooks.payloads import BASH, SHELL, Json
from thence.hooks.projects import home, write_private


class Blocks:
    def __init__(self, namespace: str) -> None:
        server = os.environ.get("THENCE_URL", "").strip().rstrip("/") or "local"
        if key := os.environ.get("THENCE_API_KEY", "").strip():
            server += f" {_digest(key)}"
        self._path = home() / "rules" / f"{_digest(server, namespace)}.json"
        self._text = self._path.read_text("utf-8") if self._path.exists() else ""

    def checksum(self) -> int:
        return checksum(self._text)

    def keep(self, text: str) -> None:
        write_private(self._path, text)

    def denial(self, event: dict[str, Json], waiting: Iterable[dict[str, Json]]) -> dict[str, Json]:
        """The reply to a call that a rule blocks. Its history is the events that are `waiting`.

        So a rule that wants some call first holds until that call is made in the outage.
        """
        if '"block"' not in self._text:  # the imports are slow
            return {}
        from thence.advice import Rulebook, Trail
        from thence.schemas.lessons import Playbook
        from thence.schemas.steps import ToolCall
        from thence.timeline.guard import CallStoppedError

        rulebook = Rulebook(Playbook.model_validate_json(self._text, extra="ignore").rules)
        run = [each for each in waiting if _run_of(each) == _run_of(event) and "tool_name" in each]
        is_shell = "turn_id" in event and event.get("tool_name") == BASH
        for shell in (BASH, SHELL) if is_shell else (BASH,):
            trail = Trail()
            trail.root = str(event.get("cwd") or "")
            *earlier, call = (ToolCall.parse(_call(each, shell)) for each in [*run, event])
            for each in earlier:
                trail.add_call(each)
            if (advice := rulebook.check(call, trail)) and advice.action == "block":
                denial = CallStoppedError(advice).denial()
                return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
        return {}


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _digest(*parts: str) -> str:
    """As in `schemas.base`, which takes too long to import."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def _run_of(event: dict[str, Json]) -> tuple[Json, Json]:
    return event.get("session_id"), event.get("agent_id")


def _call(event: dict[str, Json], shell: str) -> dict[str, Json]:
    name = shell if event.get("tool_name") == BASH else event.get("tool_name")
    result = {"output": event.get("tool_response"), "error": event.get("error")}
    return {"name": name, "arguments": event.get("tool_input"), **result}
