"""Real smolagents agents, driven by a model that follows a script."""

import smolagents
from smolagents import tool
from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction


class Script(smolagents.Model):
    """Each reply is a text, an exception, or a list of (tool, arguments)."""

    def __init__(self, replies):
        super().__init__()
        self.replies = iter(replies)

    def generate(self, messages, **_):
        reply = next(self.replies)
        if isinstance(reply, Exception):
            raise reply
        usage = smolagents.TokenUsage(input_tokens=100, output_tokens=7)
        if isinstance(reply, str):
            return smolagents.ChatMessage(role="assistant", content=reply, token_usage=usage)
        calls = [
            ChatMessageToolCall(ChatMessageToolCallFunction(arguments, name), f"c{n}", "function")
            for n, (name, arguments) in enumerate(reply)
        ]
        return smolagents.ChatMessage(role="assistant", tool_calls=calls, token_usage=usage)


@tool
def fetch(page: int) -> str:
    """Fetch a page. Pages 3, 6 and 9 are missing.

    Args:
        page: Its number.
    """
    if page % 3 == 0:
        raise LookupError(f"page {page} is missing")
    return f"text of page {page}"


@tool
def ping() -> str:
    """Check the line."""
    return "pong"


ANSWER = [("final_answer", {"answer": "done"})]


def calling_agent(replies, **options):
    return smolagents.ToolCallingAgent(
        [fetch, ping], Script(replies), verbosity_level=-1, **options
    )


def code_agent(snippets, **options):
    replies = [f"<code>\n{code}\n</code>" for code in snippets]
    return smolagents.CodeAgent([fetch, ping], Script(replies), verbosity_level=-1, **options)
