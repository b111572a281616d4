import pydantic_ai
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import ModelMessagesTypeAdapter as Messages
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from tests.integrations.forum import ANSWER, Forum, redacted
from thence.integrations.pydantic_ai import ThenceCapability


def screen(messages):
    return Messages.validate_json(redacted(Messages.dump_json(messages).decode()))


class Agent:
    HAS = ("approval", "redaction", "summary")

    def __init__(self, client, trait=None, **options):
        self.forum, self.thence, self.trait = Forum(), ThenceCapability(client, **options), trait
        self.agent = pydantic_ai.Agent(
            FunctionModel(self.reply),
            instructions="Be brief.",
            capabilities=[self.thence, *([ProcessHistory(screen)] if trait == "redaction" else [])],
            output_type=[str, pydantic_ai.DeferredToolRequests],
        )

        @self.agent.tool_plain
        def sign_in() -> str:
            return self.forum.sign_in()

        @self.agent.tool_plain(requires_approval=trait == "approval")
        def post(text: str) -> str:
            try:
                return self.forum.post(text)
            except PermissionError as error:
                raise pydantic_ai.ToolFailed(str(error)) from error

    def reply(self, messages, info):
        parts = [part for message in messages for part in message.parts]
        results = [str(part.content) for part in parts if isinstance(part, ToolReturnPart)]
        call = self.forum.next_call(info.instructions, results)
        part = ToolCallPart(call[1], call[2], call[0]) if call else TextPart(ANSWER)
        return ModelResponse([part], usage=RequestUsage(input_tokens=100, output_tokens=7))

    def run(self, task, after=None):
        earlier = after and after.all_messages()[-1 if self.trait == "summary" else 0 :]
        result = self.agent.run_sync(task, message_history=earlier)
        self.run_id = result.run_id
        return result

    def pause(self, task):
        return self.run(task).all_messages_json()

    def resume(self, saved, approve=True):
        messages = Messages.validate_json(saved)
        verdicts = {call.tool_call_id: approve for call in messages[-1].tool_calls}
        results = pydantic_ai.DeferredToolResults(approvals=verdicts)
        self.agent.run_sync(message_history=messages, deferred_tool_results=results)

    async def arun(self, task):
        self.run_id = (await self.agent.run(task)).run_id
