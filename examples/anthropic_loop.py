"""A plain Anthropic tool-use loop that records its steps and learns from earlier runs.

    thence up --detach
    ANTHROPIC_API_KEY=... python examples/anthropic_loop.py "How many bolts are in stock?"

It calls the API, which costs money. Afterwards, try `thence runs` and `thence tools`.
"""

import sys
import time
from typing import Any

import anthropic

from thence import ActionStep, Client, Timing, TokenUsage, ToolCall

MODEL = "claude-sonnet-5-6"
MAX_STEPS = 10
STOCK = {"bolt": 1200, "washer": 85}
TOOLS: list[Any] = [
    {
        "name": "count_stock",
        "description": "How many of a part are in the warehouse.",
        "input_schema": {
            "type": "object",
            "properties": {"part": {"type": "string"}},
            "required": ["part"],
        },
    }
]


def count_stock(part: str) -> int:
    if part not in STOCK:
        raise LookupError(f"no part is named {part!r}; names are singular")
    return STOCK[part]


def execute(block: Any) -> ToolCall:
    began = time.perf_counter()
    try:
        result = {"status": "success", "output": count_stock(**block.input)}
    except (LookupError, TypeError) as error:
        result = {"status": "error", "error": str(error)}
    took = time.perf_counter() - began
    return ToolCall(id=block.id, name=block.name, arguments=block.input, duration=took, **result)


def result_block(call: ToolCall) -> dict[str, Any]:
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": call.error or str(call.output),
        "is_error": call.status == "error",
    }


def solve(task: str, client: Client, claude: anthropic.Anthropic) -> str:
    # What earlier runs taught. If the stack is down, this is empty and the agent carries on.
    system = f"You answer questions about a warehouse.\n\n{client.context(task)}".strip()
    messages: list[Any] = [{"role": "user", "content": task}]

    with client.run(task, agent_id="stock-clerk", system_prompt=system) as run:
        for _ in range(MAX_STEPS):
            began = time.time()
            reply = claude.messages.create(
                model=MODEL, max_tokens=4096, system=system, tools=TOOLS, messages=messages
            )
            text = "".join(block.text for block in reply.content if block.type == "text")
            calls = [execute(block) for block in reply.content if block.type == "tool_use"]
            run.append(
                ActionStep(
                    model_output=text if calls else None,
                    tool_calls=calls,
                    timing=Timing(start_time=began, end_time=time.time()),
                    token_usage=TokenUsage(
                        input_tokens=reply.usage.input_tokens,
                        output_tokens=reply.usage.output_tokens,
                    ),
                )
            )
            if not calls:
                run.answer(text)
                run.outcome(reply.stop_reason == "end_turn")
                return text
            # The reply goes back whole, because the API wants its thinking blocks unchanged.
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": [result_block(call) for call in calls]})
        raise RuntimeError(f"no answer after {MAX_STEPS} steps")


if __name__ == "__main__":
    with Client() as thence:
        question = " ".join(sys.argv[1:]) or "How many bolts are in stock?"
        print(solve(question, thence, anthropic.Anthropic()))
