"""An MCP server, made with the SDK, that uses most of the protocol. It also runs as a script."""

import threading
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import CreateMessageResult, SamplingMessage, TextContent
from pydantic import BaseModel, Field


class Consent(BaseModel):
    agreed: bool


def ask_the_user() -> Elicit[Consent]:
    return Elicit("May I?", Consent)


def ask_the_model() -> Sample:
    words = TextContent(type="text", text="A title, please")
    return Sample([SamplingMessage(role="user", content=words)], max_tokens=9)


def forum():
    server, cancelled = MCPServer("forum", log_level="ERROR"), threading.Event()

    @server.tool()
    def post(text: str, board: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Board"})]):
        """Post a text."""
        if not text:
            raise ToolError("the text is empty")
        return f"{board}: {text}"

    @server.tool()
    def delete(consent: Annotated[Consent, Resolve(ask_the_user)]):
        return f"agreed: {consent.agreed}"

    @server.tool()
    def title(reply: Annotated[CreateMessageResult, Resolve(ask_the_model)]):
        return reply.content.text

    @server.tool()
    async def wait(ctx: Context):
        try:
            await ctx.report_progress(1, 2)
            await anyio.sleep_forever()
        finally:
            cancelled.set()

    @server.tool()
    def was_cancelled():
        return str(cancelled.wait(30))

    @server.tool()
    async def slow(ctx: Context):
        await ctx.close_sse_stream()
        return "after a break"

    @server.tool()
    async def announce(ctx: Context):
        await ctx.session.send_tool_list_changed()

    @server.resource("forum://rules")
    def rules():
        return "Be kind"

    @server.prompt()
    def greet(name: str):
        return f"Greet {name}"

    return server


if __name__ == "__main__":
    forum().run()
