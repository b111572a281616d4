"""What the relay adds to a hook event, and what is taken out of one."""

TYPE_CHECKING = False  # `typing` would add a tenth to the time that each hook takes
if TYPE_CHECKING:
    from typing import Any as Json
else:
    Json = object
__all__ = ["BASH", "BLOCKS_KEY", "SHELL", "TAIL_KEY", "TIME_KEY", "Json", "without_files"]

TAIL_KEY = "transcript_tail"
TIME_KEY = "thence_time"
"""When the hook ran, in epoch seconds. An event that had to wait keeps its place by it."""
BLOCKS_KEY = "thence_blocks"
"""In an event, the checksum of the relay's copy of the blocks. In the reply, a newer copy."""

BASH, SHELL = "Bash", "shell"
"""What both agents call their shell in a hook event, and what Codex's is recorded as."""

_WHOLE_FILES = ("originalFile", "originalFileContents", "original_file", "updated_file")


def without_files(event: dict[str, Json]) -> dict[str, Json]:
    """After an edit, Claude Code sends the whole file, which the model was not shown."""
    if not isinstance(response := event.get("tool_response"), dict):
        return event
    return event | {"tool_response": {k: v for k, v in response.items() if k not in _WHOLE_FILES}}
