"""Hypothesis strategies for every kind of step."""

from hypothesis import strategies as st

from thence.schemas import agent_errors
from thence.schemas.chat import ChatMessage, MessageRole
from thence.schemas.steps import (
    ActionStep,
    FinalAnswerStep,
    Message,
    PlanningStep,
    SystemPromptStep,
    TaskStep,
    ToolCall,
)
from thence.schemas.usage import Timing, TokenUsage


def builds(model, **fields):
    """Unlike `st.builds`, it does not consult a signature, which a model has only once used."""
    return st.fixed_dictionaries(fields).map(lambda given: model(**given))


def maybe(strategy):
    return st.none() | strategy


texts = st.text(st.characters(exclude_categories=()), max_size=20)  # lone surrogates too
names = texts.filter(str.strip)
leaves = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    texts,
    st.binary(max_size=8),
    st.datetimes(),
    st.decimals(allow_nan=False),
    st.frozensets(st.integers(), max_size=2),
    st.sampled_from(['{"a": [1]}', '"quoted"', "[broken", "12"]),
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
amounts = st.floats(0, 1e6)
calls = builds(
    ToolCall,
    id=maybe(names),
    name=names,
    arguments=values,
    status=maybe(st.sampled_from(["success", "error", "unknown"])),
    output=values,
    error=maybe(texts),
    duration=maybe(amounts),
    token_cost=maybe(amounts),
    score=maybe(st.floats(-1, 1)),
)
messages = builds(
    ChatMessage,
    role=st.sampled_from(MessageRole),
    content=values,
    tool_calls=st.lists(calls, max_size=2),
    tool_call_id=maybe(names),
    is_error=st.booleans(),
)
errors = st.builds(
    lambda kind, message: kind(message),
    st.sampled_from([str, agent_errors.AgentError, *agent_errors.AgentError.__subclasses__()]),
    texts,
)
seconds = st.floats(0, 3e13)
work = {
    "model_input_messages": maybe(st.lists(messages, max_size=3)),
    "timing": maybe(builds(Timing, start_time=seconds, end_time=maybe(seconds))),
    "token_usage": maybe(builds(TokenUsage, input_tokens=st.integers(0, 10**9))),
}
images = st.lists(st.binary(max_size=8), max_size=2)
metadata = st.dictionaries(texts, values, max_size=2)
steps = st.one_of(
    builds(SystemPromptStep, system_prompt=texts),
    builds(TaskStep, task=names, task_images=images, metadata=metadata),
    builds(Message, content=names, speaker=maybe(names), role=maybe(names)),
    builds(PlanningStep, plan=texts, model_output_message=maybe(messages), **work),
    builds(
        ActionStep,
        step_number=st.integers(0, 99),
        tool_calls=st.lists(calls, max_size=3),
        model_output=maybe(texts),
        observations=maybe(texts),
        observations_images=images,
        error=maybe(errors),
        **work,
    ),
    builds(FinalAnswerStep, output=values),
)
