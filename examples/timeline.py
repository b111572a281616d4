"""Builds a timeline and inspects it. It needs no stack: `python examples/timeline.py`."""

import json

from thence import (
    ActionStep,
    AgentMemory,
    AgentToolExecutionError,
    FinalAnswerStep,
    PlanningStep,
    TaskStep,
    Timing,
    TokenUsage,
    ToolCall,
    to_anthropic,
)


def main() -> None:
    # With a Client as the second argument, each step would also be published.
    memory = AgentMemory("You look after the orders database.", agent_id="dba-bot")
    memory.callbacks.register(ActionStep, lambda step: print(f"took step {step.step_number}"))

    memory.append(TaskStep(task="Speed up the monthly orders report"))
    memory.append(PlanningStep(plan="Index the column that the report filters on."))
    locked = "the table is locked by a backup"
    memory.append(
        ActionStep(
            step_number=1,
            model_input_messages=memory.to_messages(),
            tool_calls=[ToolCall(name="add_index", arguments={"on": "placed_at"}, error=locked)],
            error=AgentToolExecutionError(locked),
            timing=Timing(start_time=0.0, end_time=5.0),
            token_usage=TokenUsage(input_tokens=410, output_tokens=38),
        )
    )
    retry = ToolCall(
        name="add_index",
        arguments='{"on": "placed_at", "concurrently": true}',
        status="success",
        output="created orders_placed_at",
    )
    memory.append(
        ActionStep(
            step_number=2,
            model_input_messages=memory.to_messages(),
            model_output="I will build it without taking the lock.",
            tool_calls=[retry],
            timing=Timing(start_time=5.0, end_time=17.5),
            token_usage=TokenUsage(input_tokens=492, output_tokens=45),
        )
    )
    memory.append(FinalAnswerStep(output="The report now uses an index on placed_at."))

    print("\n--- The replay")
    memory.replay()

    print("\n--- The first call, as JSON")
    print(json.dumps(memory.get_succinct_steps()[2]["tool_calls"], indent=2))

    print("\n--- A summary, as the body of an Anthropic request")
    print(json.dumps(to_anthropic(memory.to_messages(summary_mode=True)), indent=2))


if __name__ == "__main__":
    main()
