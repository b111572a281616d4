"""Rearranges messages into what every chat API demands: each call answered, at once, by id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from thence.schemas.chat import ChatMessage, MessageRole, ToolCall, content_text, is_parts
from thence.schemas.values import as_text, is_image

_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_ID_CHARS, _NAME_CHARS = 40, 64
"""OpenAI's limits, which are the stricter."""
_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,(.*)", re.DOTALL)
_SIGNATURES = {"iVBOR": "png", "/9j/": "jpeg", "R0lGOD": "gif", "UklGR": "webp"}
"""How the image formats that the APIs take begin, in base64."""


@dataclass(frozen=True)
class Image:
    """Either a `url`, or a `media_type` and `base64`."""

    url: str = ""
    media_type: str = ""
    base64: str = ""


Piece = str | Image


@dataclass
class Exchange:
    """A call and its result."""

    id: str
    call: ToolCall
    result: list[Piece] | None = None
    is_error: bool = False

    @property
    def name(self) -> str:
        return _UNSAFE.sub("_", self.call.name)[:_NAME_CHARS]

    @property
    def arguments(self) -> dict[str, Any]:
        arguments = self.call.arguments
        if arguments is None or arguments == "":
            return {}
        return arguments if isinstance(arguments, dict) else {"input": arguments}

    @property
    def answer(self) -> list[Piece]:
        return self.result or ["(no output)"]


@dataclass
class Turn:
    role: MessageRole
    """System, user or assistant."""
    pieces: list[Piece]
    exchanges: list[Exchange] = field(default_factory=list)


def to_turns(messages: Iterable[ChatMessage]) -> list[Turn]:
    """A result that answers no call becomes a user's turn. Empty messages are left out."""
    turns: list[Turn] = []
    unanswered: list[Exchange] = []
    ids: set[str] = set()
    for message in messages:
        role, pieces = message.role, _pieces(message.content)
        if role == MessageRole.TOOL_CALL or message.tool_calls:
            role = MessageRole.ASSISTANT
        elif role == MessageRole.TOOL_RESPONSE:
            answered = next((e for e in unanswered if e.call.id == message.tool_call_id), None)
            if answered is not None:
                answered.result, answered.is_error = pieces, message.is_error
                unanswered = [other for other in unanswered if other is not answered]
                continue
            role = MessageRole.USER
        if role != MessageRole.USER:  # only a user or a tool may show an image
            pieces = [piece if isinstance(piece, str) else "[image]" for piece in pieces]
        exchanges = [Exchange(_unique(call.id, ids), call) for call in message.tool_calls]
        unanswered = exchanges + unanswered
        if turns and turns[-1].role == role and not turns[-1].exchanges:
            turns[-1].pieces += pieces
            turns[-1].exchanges = exchanges
        elif pieces or exchanges:
            turns.append(Turn(role, pieces, exchanges))
    return turns


def _unique(wanted: str | None, taken: set[str]) -> str:
    call_id, number = _UNSAFE.sub("_", wanted or "")[:_ID_CHARS], len(taken)
    while not call_id or call_id in taken:
        number += 1
        call_id = f"call_{number}"
    taken.add(call_id)
    return call_id


def _pieces(content: Any) -> list[Piece]:
    if is_image(content):
        return [_image(content)]
    if is_parts(content):
        pieces = [p["text"] if p["type"] == "text" else _image(p["image"]) for p in content]
    else:
        pieces = [content_text(content)]
    return [piece for piece in pieces if isinstance(piece, Image) or piece.strip()]


def _image(value: Any) -> Piece:
    """An image that an API can take, or else words in its place."""
    fields = value if isinstance(value, dict) else {"url": value}
    url, encoded = as_text(fields.get("url")), as_text(fields.get("base64"))
    if url.startswith(("https://", "http://")):
        return Image(url=url)
    if inline := _DATA_URL.fullmatch(url):
        encoded = inline[2]
    for signature, kind in _SIGNATURES.items():
        if encoded.startswith(signature):
            return Image(media_type=f"image/{kind}", base64=encoded)
    return "[image]"
