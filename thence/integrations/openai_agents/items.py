"""Reads the items that the SDK gives its model, and adds advice to them."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from thence.integrations.dialogue import Dialogue
from thence.schemas.failures import exit_error
from thence.timeline.live_call import snapshot, with_remedy

SHELL, PATCH = "shell", "apply_patch"

_CALLS = ("function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call")
_OUTPUTS = tuple(f"{kind}_output" for kind in _CALLS)


def dialogue_of(items: Iterable[Any]) -> Dialogue:
    dialogue = Dialogue()
    for item in (item for item in items if isinstance(item, dict)):
        kind, role = item.get("type"), item.get("role")
        if kind in _CALLS:
            dialogue.asked(item.get("call_id", ""), *_call(item))
        elif kind in _OUTPUTS:
            dialogue.answered(item.get("call_id", ""), _output(item))
        elif kind in ("compaction", "item_reference"):
            dialogue.is_whole = False
        elif role == "user":
            dialogue.user(words(item.get("content")))
        elif role == "assistant":
            dialogue.reply()
        elif role is not None:
            dialogue.system(words(item.get("content")))
    return dialogue


def words(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def shell_arguments(action: Any) -> dict[str, str]:
    """One command line, as every other shell's calls have."""
    fields = snapshot(action)
    if "commands" in fields:
        return {"command": "\n".join(fields["commands"])}
    return {"command": shlex.join(fields.get("command") or ())}


def shell_output(outputs: list[dict[str, Any]]) -> str:
    """What the commands printed, as an error if one of them failed."""
    printed = [each.get(stream) or "" for each in outputs for stream in ("stdout", "stderr")]
    for outcome in (each.get("outcome") or {} for each in outputs):
        if outcome.get("type") == "timeout":
            return "\n".join(["Error: the command timed out", *filter(None, printed)])
        if outcome.get("exit_code"):
            return exit_error(outcome["exit_code"], *printed)
    return "\n".join(filter(None, printed))


def patch_arguments(operation: Any) -> dict[str, Any]:
    read = operation.get if isinstance(operation, Mapping) else lambda key: getattr(operation, key)
    return {key: value for key in ("type", "path", "diff") if (value := read(key))}


def with_advice(item: Any, advice: Mapping[str, str]) -> Any:
    """A copy of a call's output that ends in the advice for that call, if there is any."""
    is_output = isinstance(item, dict) and item.get("type") in _OUTPUTS
    if not is_output or not (text := advice.get(item.get("call_id"))):
        return item
    if isinstance(output := item.get("output") or "", str):
        return item | {"output": with_remedy(output, text)}
    if item["type"] != "shell_call_output":
        return item | {"output": [*output, {"type": "input_text", "text": text}]}
    last = output[-1] | {"stderr": f"{output[-1].get('stderr', '')}\n{text}"}
    return item | {"output": [*output[:-1], last]}


def _call(item: dict[str, Any]) -> tuple[str, Any]:
    if "action" in item:
        return SHELL, shell_arguments(item["action"])
    if "operation" in item:
        return PATCH, patch_arguments(item["operation"])
    return item.get("name", "?"), item.get("arguments", item.get("input"))


def _output(item: dict[str, Any]) -> Any:
    if not isinstance(output := item.get("output"), list):
        return output
    return shell_output(output) if item["type"] == "shell_call_output" else words(output)
