import asyncio
import json

import agents
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

from tests.integrations.forum import ANSWER, Forum, redacted
from thence.integrations.openai_agents import ThenceRunner

agents.set_tracing_disabled(True)


class Script(agents.Model):
    def __init__(self, forum):
        self.forum = forum

    async def get_response(self, system_instructions, input, *_, **__):
        results = [item["output"] for item in input if item.get("type", "").endswith("_output")]
        call = self.forum.next_call(system_instructions, results)
        if call and callable(call[1]):
            item = call[1](call[0], **call[2])
        elif call:
            item = ResponseFunctionToolCall(
                type="function_call", call_id=call[0], name=call[1], arguments=json.dumps(call[2])
            )
        else:
            text = ResponseOutputText(type="output_text", text=ANSWER, annotations=[])
            item = ResponseOutputMessage(
                id="m", type="message", role="assistant", status="completed", content=[text]
            )
        return agents.ModelResponse([item], agents.Usage(input_tokens=100, output_tokens=7), None)

    async def stream_response(self, *arguments, **named):
        output = (await self.get_response(*arguments, **named)).output
        response = Response.model_construct(id="r", output=output, usage=None)
        yield ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


def screen(data):
    data.model_data.input = json.loads(redacted(json.dumps(data.model_data.input)))
    return data.model_data


class Agent:
    HAS = ("approval", "final", "redaction", "summary")

    def __init__(self, client, trait=None, **options):
        self.forum, self.thence, self.trait = Forum(), ThenceRunner(client, **options), trait

        @agents.function_tool
        def sign_in() -> str:
            return self.forum.sign_in()

        said = {"failure_error_function": lambda _, error: str(error)} if trait else {}

        @agents.function_tool(needs_approval=trait == "approval", **said)
        def post(text: str) -> str:
            return self.forum.post(text)

        self.agent = agents.Agent(
            "poster", instructions="Be brief.", model=Script(self.forum), tools=[sign_in, post]
        )
        if trait == "final":
            self.agent.tool_use_behavior = {"stop_at_tool_names": ["post"]}

    def run(self, task, after=None):
        options = (
            {"run_config": {"call_model_input_filter": screen}} if self.trait == "redaction" else {}
        )
        if after and self.trait == "summary":
            options["previous_response_id"] = "resp_1"
        elif after:
            task = [*after.to_input_list(), {"role": "user", "content": task}]
        result = self.thence.run_sync(self.agent, task, **options)
        self.run_id, self.answer = self.thence.run_id_of(result), result.final_output
        return result

    async def arun(self, task):
        self.run_id = self.thence.run_id_of(await self.thence.run(self.agent, task))

    def pause(self, task):
        return self.run(task).to_state().to_string()

    def resume(self, saved, approve=True):
        state = asyncio.run(agents.RunState.from_string(self.agent, saved))
        (state.approve if approve else state.reject)(state.get_interruptions()[0])
        self.run(state)
