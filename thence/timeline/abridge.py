"""Shortens a captured step that is too large to publish, so that its calls still count."""

from typing import Any

from thence.schemas.values import as_text

_KEPT_CHARS = 10_000
_DROPPED = ("model_input_messages", "model_output_message", "task_images", "observations_images")
_SHORTENED = ("system_prompt", "plan", "model_output", "observations", "arguments", "output")


def abridge(event: dict[str, Any]) -> dict[str, Any]:
    """The event without its model input and images, and with only the start of each long value."""
    short = {name: value for name, value in event.items() if name not in _DROPPED}
    for name in _SHORTENED:
        if name in short:
            short[name] = _start_of(short[name])
    if isinstance(error := short.get("error"), dict):
        short["error"] = {**error, "message": _start_of(error["message"])}
    elif error:
        short["error"] = _start_of(error)
    if "tool_calls" in short:
        short["tool_calls"] = [abridge(call) for call in short["tool_calls"]]
    return short


def _start_of(value: Any) -> Any:
    text = as_text(value)
    if len(text) > _KEPT_CHARS:
        return f"{text[:_KEPT_CHARS]}… [{len(text) - _KEPT_CHARS:,} more characters]"
    return value if len(str(value)) <= 2 * _KEPT_CHARS else text  # as_text leaves out bytes
