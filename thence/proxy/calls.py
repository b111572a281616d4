"""A tool call as MCP passes it: how its reply is read, refused and added to."""

from typing import Any

from thence.proxy.messages import INTERNAL_ERROR, Message, RequestId, part, reply_to, stated
from thence.schemas.steps import ToolCall
from thence.schemas.values import as_text
from thence.timeline.live_call import LiveCall, snapshot


class ProxiedCall(LiveCall):
    """Its result is the server's whole reply."""

    @property
    def asked(self) -> ToolCall:
        return ToolCall.parse(self._asked)

    def read(self, result: Message) -> tuple[Any, str | None]:
        """The server's own verdict counts: a file that begins "Error:" was read perfectly well."""
        if (error := result.get("error")) is not None:
            return None, as_text(snapshot(part(error, "message") or error))
        blocks = part(result, "result", "content")
        text = "\n".join(map(_words, blocks)) if isinstance(blocks, list) else ""
        output = snapshot(text or part(result, "result", "structuredContent"))
        if part(result, "result", "isError") is True:
            return None, as_text(output) or "The tool failed, and did not say why."
        return output, None

    def takes_remedy(self, result: Message) -> bool:
        return True

    def amend(self, result: Message, remedy: str) -> Message:
        if (error := result.get("error")) is not None:
            return result | {"error": error | {"message": f"{error['message']}\n{remedy}"}}
        content = [*(result["result"].get("content") or []), _text(remedy)]
        return result | {"result": result["result"] | {"content": content}}


def refusal(request: Message, id: RequestId, text: str) -> Message:
    """A failed result, which a host shows to its model. It may hide an error of the protocol."""
    if part(request, "params", "task") is not None:  # the only result that it accepts is a task
        return reply_to(id, error={"code": INTERNAL_ERROR, "message": text})
    kind = {"resultType": "complete"} if stated(request, "protocolVersion") else {}
    return reply_to(id, result={"content": [_text(text)], "isError": True, **kind})


def _text(text: str) -> Message:
    return {"type": "text", "text": text}


def _words(block: Any) -> str:
    """Images, sound and other bytes are not kept."""
    text = part(block, "text") or part(block, "resource", "text")
    if text or part(block, "type") == "text":
        return as_text(text)
    address = part(block, "uri") or part(block, "resource", "uri")
    return f"[{part(block, 'type')}{f' {address}' if address else ''}]"
