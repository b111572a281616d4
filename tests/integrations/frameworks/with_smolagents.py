import asyncio

import smolagents
from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction

from tests.integrations.forum import ANSWER, Forum
from thence.integrations.smolagents import capture


class Script(smolagents.Model):
    def __init__(self, forum, in_code):
        super().__init__()
        self.forum, self.in_code = forum, in_code

    def generate(self, messages, **_):
        results = [m.content[0]["text"] for m in messages if m.role == "tool-response"]
        call = self.forum.next_call(messages[0].content[0]["text"], results)
        call_id, name, arguments = call or ("end", "final_answer", {"answer": ANSWER})
        usage = smolagents.TokenUsage(input_tokens=100, output_tokens=7)
        if self.in_code:
            code = f"<code>\n{name}(**{arguments!r})\n</code>"
            return smolagents.ChatMessage(role="assistant", content=code, token_usage=usage)
        asked = ChatMessageToolCall(
            ChatMessageToolCallFunction(arguments, name), call_id, "function"
        )
        return smolagents.ChatMessage(role="assistant", tool_calls=[asked], token_usage=usage)


class Agent:
    HAS = ()
    in_code = False

    def __init__(self, client, **options):
        forum = self.forum = Forum()

        @smolagents.tool
        def sign_in() -> str:
            """Sign in."""
            return forum.sign_in()

        @smolagents.tool
        def post(text: str) -> str:
            """Post a message.

            Args:
                text: What to say.
            """
            return forum.post(text)

        kind = smolagents.CodeAgent if self.in_code else smolagents.ToolCallingAgent
        self.agent = kind([sign_in, post], Script(forum, self.in_code), verbosity_level=-1)
        self.thence = capture(self.agent, client, **options)

    def run(self, task, after=None):
        result = self.agent.run(task, reset=after is None)
        self.run_id = self.thence.run_id
        return result

    async def arun(self, task):
        await asyncio.to_thread(self.run, task)  # smolagents has no async run


class CodeAgent(Agent):
    in_code = True
