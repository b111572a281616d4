"""The call in a hook event, and what came of it."""

from typing import Any

from thence.hooks.payloads import BASH, TAIL_KEY
from thence.logs.codex_calls import SHELL, CodexCall, plain_call, read_output
from thence.logs.content import tool_output
from thence.logs.fields import Fields, dig, text_of
from thence.logs.formats import claude_code
from thence.logs.records import Parsed, read_records
from thence.schemas.failures import failure_in
from thence.schemas.refusals import INTERRUPTED
from thence.schemas.steps import ToolCall
from thence.schemas.values import to_json


def is_codex(event: Fields) -> bool:
    return "turn_id" in event


def call_in(event: Fields) -> ToolCall:
    name, arguments = event.get("tool_name"), event.get("tool_input")
    if is_codex(event):
        name, arguments = plain_call(SHELL if name == BASH else name, arguments)
    call_id = event.get("tool_use_id") or None
    return ToolCall.parse({"id": call_id, "name": name, "arguments": arguments})


def claude_result(event: Fields) -> tuple[Any, bool]:
    """The output or the error, and which it is."""
    response = to_json(event.get("tool_response"))
    if event.get("is_interrupt") is True or claude_code.was_interrupted(response):
        return INTERRUPTED, True
    if event["hook_event_name"] == "PostToolUseFailure":
        return event.get("error"), True
    if isinstance(response, dict) and (error := failure_in(response)):
        return error, True
    if isinstance(response, dict) and "stdout" in response:
        printed = (text_of(response.get(key)) for key in ("stdout", "stderr"))
        return "\n".join(filter(None, printed)), False
    if isinstance(response, dict) and "structuredPatch" in response:  # the rest is the arguments
        return {key: response.get(key) for key in ("filePath", "structuredPatch")}, False
    return tool_output(response, lambda _: None), False


def codex_result(event: Fields, call: ToolCall) -> CodexCall:
    """The event has no exit code, but the rollout may have it by now."""
    output, ending = to_json(event.get("tool_response")), {}
    for payload in (dig(line.value, "payload") for line in transcript_tail(event)):
        if dig(payload, "type") == "item_completed" and dig(payload, "item", "id") == call.id:
            ending = payload["item"]
        elif dig(payload, "call_id") == call.id:
            output = payload.get("output", output)
            ending = payload if "exit_code" in payload else ending
    return CodexCall(call.name, [read_output(tool_output(output, lambda _: None))], ending)


def transcript_tail(event: Fields) -> list[Parsed]:
    lines = event.get(TAIL_KEY)
    texts = [f"{line}\n" for line in lines] if isinstance(lines, list) else []
    return [record for text in texts for record in read_records(iter([text]))]
