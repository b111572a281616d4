"""Messages as the body of an Anthropic or an OpenAI request. Add the model and the tools."""

from collections.abc import Iterable
from typing import Any

import orjson

from thence.schemas.chat import ChatMessage, MessageRole
from thence.timeline.turns import Exchange, Image, Piece, to_turns

_Object = dict[str, Any]


def to_anthropic(messages: Iterable[ChatMessage]) -> dict[str, Any]:
    """`system` and `messages` for the Messages API.

    It takes turns that alternate, and begin and end with the user's, so "Continue." is put in
    where one is missing.
    """
    system: list[Piece] = []
    body: list[_Object] = []

    def say(role: str, blocks: list[_Object]) -> None:
        if body and body[-1]["role"] == role:
            body[-1]["content"] += blocks
        elif blocks:
            body.append({"role": role, "content": blocks})

    for turn in to_turns(messages):
        if turn.role == MessageRole.SYSTEM:
            system += turn.pieces
            continue
        if turn.role == MessageRole.ASSISTANT and not body:
            say("user", _blocks(["Continue."]))
        say(turn.role.value, _blocks(turn.pieces) + [_tool_use(e) for e in turn.exchanges])
        say("user", [_tool_result(exchange) for exchange in turn.exchanges])
    if not body or body[-1]["role"] != "user":
        say("user", _blocks(["Continue."]))
    return {"system": _words(system), "messages": body} if system else {"messages": body}


def _tool_use(call: Exchange) -> _Object:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}


def _tool_result(call: Exchange) -> _Object:
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": _blocks(call.answer),
        "is_error": call.is_error,
    }


def _blocks(pieces: list[Piece]) -> list[_Object]:
    return [_text(p) if isinstance(p, str) else _anthropic_image(p) for p in pieces]


def _anthropic_image(image: Image) -> _Object:
    if image.url:
        return {"type": "image", "source": {"type": "url", "url": image.url}}
    source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return {"type": "image", "source": source}


def to_openai(messages: Iterable[ChatMessage]) -> dict[str, Any]:
    """`messages` for the Chat Completions API. It has no error flag, so a failure says "Error"."""
    body: list[_Object] = []
    for turn in to_turns(messages):
        message = {"role": turn.role.value, "content": _openai_content(turn.pieces)}
        if turn.exchanges:
            message["tool_calls"] = [_function(exchange) for exchange in turn.exchanges]
        body += [message, *map(_tool_message, turn.exchanges)]
        # A tool's message cannot hold an image.
        shown: list[Piece] = [p for e in turn.exchanges for p in e.answer if isinstance(p, Image)]
        if shown:
            body.append({"role": "user", "content": _openai_content(shown)})
    return {"messages": body}


def _function(call: Exchange) -> _Object:
    function = {"name": call.name, "arguments": orjson.dumps(call.arguments).decode()}
    return {"id": call.id, "type": "function", "function": function}


def _tool_message(call: Exchange) -> _Object:
    text = _words(call.answer)
    if call.is_error and not text.lower().startswith("error"):
        text = f"Error: {text}"
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _openai_content(pieces: list[Piece]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        return _words(pieces) or None
    return [_text(piece) if isinstance(piece, str) else _openai_image(piece) for piece in pieces]


def _openai_image(image: Image) -> _Object:
    url = image.url or f"data:{image.media_type};base64,{image.base64}"
    return {"type": "image_url", "image_url": {"url": url}}


def _text(text: str) -> _Object:
    return {"type": "text", "text": text}


def _words(pieces: list[Piece]) -> str:
    return "\n\n".join(piece if isinstance(piece, str) else "[image]" for piece in pieces)
