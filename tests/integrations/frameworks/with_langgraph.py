import uuid
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tests.integrations.forum import ANSWER, Forum, redacted
from thence.integrations.langgraph import capture

THREAD = {"configurable": {"thread_id": "1"}}


class Script(BaseChatModel):
    forum: Any

    @property
    def _llm_type(self):
        return "script"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        results = [message.text for message in messages if isinstance(message, ToolMessage)]
        call = self.forum.next_call(messages[0].text, results)
        reply = AIMessage(
            "" if call else ANSWER,
            tool_calls=[dict(zip(("id", "name", "args"), call, strict=True))] if call else [],
            usage_metadata={"input_tokens": 100, "output_tokens": 7, "total_tokens": 107},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def tools_of(forum, final=False):
    @tool
    def sign_in() -> str:
        """Sign in."""
        return forum.sign_in()

    @tool(return_direct=final)
    def post(text: str) -> str:
        """Post a message."""
        return forum.post(text)

    return [sign_in, post]


class Agent:
    HAS = ("approval", "final", "redaction", "summary")

    def __init__(self, client, trait=None, more_tools=(), checkpointer=None, **options):
        self.forum, self.trait = Forum(), trait
        model = Script(forum=self.forum)

        def screen(state):
            messages = state["messages"] if trait == "redaction" else []
            return {
                "messages": [m.model_copy(update={"content": redacted(m.text)}) for m in messages]
            }

        def think(state):
            system = SystemMessage(f"Be brief. {self.thence.context()}".strip())
            return {"messages": [model.invoke([system, *state["messages"]])]}

        def after_tools(state):
            return END if trait == "final" and state["messages"][-1].name == "post" else "screen"

        tools = [*tools_of(self.forum, final=trait == "final"), *more_tools]
        builder = StateGraph(MessagesState).add_node(screen).add_node(think)
        builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
        builder.add_edge(START, "screen").add_edge("screen", "think")
        builder.add_conditional_edges("think", tools_condition)
        builder.add_conditional_edges("tools", after_tools)
        self.graph = builder.compile(checkpointer)
        self.thence = capture(self.graph, client, **options)

    def run(self, task, after=None):
        self.run_id = uuid.uuid4()
        earlier = after[-1:] if after and self.trait == "summary" else after or ()
        result = self.graph.invoke({"messages": [*earlier, task]}, {"run_id": self.run_id})
        self.answer = result["messages"][-1].text
        return result["messages"]

    async def arun(self, task):
        self.run_id = uuid.uuid4()
        await self.graph.ainvoke({"messages": task}, {"run_id": self.run_id})

    def pause(self, task):
        self.graph.checkpointer, given = InMemorySaver(), {"messages": task}
        while True:
            result = self.graph.invoke(given, THREAD, interrupt_before=["tools"])
            self.run_id, given = self.thence.run_id, None
            if result["messages"][-1].tool_calls[0]["name"] == "post":
                return self.graph.checkpointer

    def resume(self, saved, approve=True):
        self.graph.checkpointer = saved
        if not approve:
            call_id = self.graph.get_state(THREAD).values["messages"][-1].tool_calls[0]["id"]
            self.graph.update_state(
                THREAD, {"messages": ToolMessage("No", tool_call_id=call_id)}, "tools"
            )
        self.graph.invoke(None, THREAD)
