"""OpenAI's Chat Completions messages, and the function items of its Responses API."""

from thence.logs.content import error_flag, tool_output, words_and_images
from thence.logs.conversation import Conversation, role_of
from thence.logs.fields import Fields, Skip, an_object, first, objects
from thence.schemas.chat import MessageRole

ITEM_TYPES = ("function_call", "function_call_output", "reasoning")


def read_message(message: Fields, conversation: Conversation, skip: Skip) -> None:
    if "role" not in message and message.get("type") in ITEM_TYPES:
        _read_item(message, conversation, skip)
        return
    role = role_of(message)
    if role == MessageRole.TOOL_RESPONSE:
        output = tool_output(message.get("content"), skip)
        call_id, name = message.get("tool_call_id"), message.get("name")
        conversation.result(call_id, name, output, error_flag(message))
        return
    text, images = words_and_images(first(message, "content", "refusal"), skip)
    if role == MessageRole.SYSTEM:
        conversation.system(text)
    elif role == MessageRole.USER:
        conversation.user(text, images, message.get("name"))
    else:
        calls = objects(message.get("tool_calls") or message.get("function_call"), "tool_calls")
        conversation.assistant(text, [_call(call, call.get("id")) for call in calls])


def _read_item(item: Fields, conversation: Conversation, skip: Skip) -> None:
    if item["type"] == "function_call":
        conversation.assistant("", [_call(item, item.get("call_id"))])
    elif item["type"] == "function_call_output":
        conversation.result(item.get("call_id"), None, tool_output(item.get("output"), skip), None)
    else:
        skip("a reasoning item")


def _call(call: Fields, call_id: object) -> Fields:
    function = an_object(first(call, "function", "custom") or call, "a call's function")
    arguments = first(function, "arguments", "args", "input")
    return {"id": call_id or None, "name": function.get("name"), "arguments": arguments}
