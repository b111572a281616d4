from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    ToolErrorMiddleware,
)
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.integrations.forum import Forum
from tests.integrations.frameworks.with_langgraph import THREAD, Script, tools_of
from thence.integrations.langchain import ThenceMiddleware


class Agent:
    HAS = ("approval", "final", "redaction", "summary")

    def __init__(self, client, trait=None, more_tools=(), checkpointer=None, first=(), **options):
        self.forum, self.thence = Forum(), ThenceMiddleware(client, **options)
        errors = ToolErrorMiddleware(lambda error, request: f"It went wrong: {error}")
        summariser = FakeListChatModel(responses=["They talked."])
        others = {
            "approval": lambda: HumanInTheLoopMiddleware({"post": True}),
            "redaction": lambda: PIIMiddleware("email", apply_to_tool_results=True),
            "summary": lambda: SummarizationMiddleware(
                summariser, trigger=("messages", 5), keep=("messages", 1)
            ),
        }
        self.graph = create_agent(
            Script(forum=self.forum),
            [*tools_of(self.forum, final=trait == "final"), *more_tools],
            system_prompt="Be brief.",
            middleware=[
                *first,
                *([others[trait]()] if trait in others else []),
                errors,
                self.thence,
            ],
            checkpointer=checkpointer,
        )

    def run(self, task, after=None):
        return self._ended(self.graph.invoke({"messages": [*(after or ()), task]}))

    async def arun(self, task):
        self._ended(await self.graph.ainvoke({"messages": task}))

    def pause(self, task):
        self.graph.checkpointer = InMemorySaver()
        self._ended(self.graph.invoke({"messages": task}, THREAD))
        return self.graph.checkpointer

    def resume(self, saved, approve=True):
        self.graph.checkpointer = saved
        decision = {"type": "approve" if approve else "reject"}
        self._ended(self.graph.invoke(Command(resume={"decisions": [decision]}), THREAD))

    def _ended(self, result):
        self.run_id, self.answer = result["thence_run_id"], result["messages"][-1].text
        return result["messages"]
