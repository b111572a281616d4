"""OpenTelemetry traces, in the GenAI and the OpenInference conventions. A trace is a run.

Spans arrive twice, apart and in any order, so a span's events depend only on it and its resource.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from thence.logs.fields import Fields, an_object, first, objects, text_of
from thence.logs.span_messages import documents, read_messages
from thence.logs.spans import Span, get, read_attributes, read_span
from thence.schemas.chat import MessageRole, parse_arguments
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event
from thence.schemas.values import as_text

_AGENT_KEYS = ("thence.agent_id", "gen_ai.agent.name", "agent.name")
_OPERATIONS = {
    "execute_tool": "TOOL",
    "chat": "LLM",
    "text_completion": "LLM",
    "generate_content": "LLM",
    "invoke_agent": "AGENT",
    "invoke_workflow": "CHAIN",
    "retrieval": "RETRIEVER",
}
"""GenAI's operations as OpenInference's kinds of span."""


@dataclass
class Resource:
    """What one entry of a request's `resourceSpans` holds."""

    namespace: str | None
    """The resource's `thence.namespace` attribute."""
    events: list[Event] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    """Why each malformed span was left out."""
    ignored: int = 0
    """Spans that show no task, model call, retrieval or tool call."""


def recognises(value: Fields) -> bool:
    return get(value, "resourceSpans") is not None


def read_request(request: Any) -> list[Resource]:
    """The events of one export request. Raises `InvalidInputError` if it has the wrong shape."""
    entries = objects(get(an_object(request, "a request"), "resourceSpans"), "resourceSpans")
    return [_read_resource(entry) for entry in entries]


def _read_resource(entry: Fields) -> Resource:
    shared = read_attributes(an_object(entry.get("resource", {}), "resource"))
    resource = Resource(text_of(shared.get("thence.namespace")) or None)
    scopes = get(entry, "scopeSpans") or get(entry, "instrumentationLibrarySpans")
    for scope in objects(scopes, "scopeSpans"):
        for span in objects(scope.get("spans"), "spans"):
            try:
                events = _events(span, shared)
            except InvalidInputError as error:
                resource.rejected.append(f"span {str(get(span, 'spanId'))[:32]!r}: {error}")
            else:
                resource.events += events
                resource.ignored += not events
    return resource


def _events(fields: Fields, shared: Fields) -> list[Event]:
    attributes = read_attributes(fields)
    kind = _OPERATIONS.get(str(attributes.get("gen_ai.operation.name")))
    kind = kind or str(attributes.get("openinference.span.kind")).upper()
    if kind not in _READERS:
        return []
    span = read_span(fields, attributes)
    known = shared | attributes
    names = {"service": known.get("service.name")}
    names["session"] = first(known, "session.id", "gen_ai.conversation.id")
    names["user"] = known.get("user.id")
    envelope = {
        "run_id": span.trace_id,
        "time": span.start,
        "agent_id": first(known, *_AGENT_KEYS),
        "actor": first(known, "thence.actor"),
        "metadata": {key: name for key, name in names.items() if name},
    }
    drafts = _READERS[kind](span)
    if span.is_root and span.error is not None:
        drafts.append({"type": "outcome", "success": False, "time": span.end or span.start})
    return [
        parse_event(envelope | {"id": f"{span.trace_id}-{span.span_id}-{draft['type']}"} | draft)
        for draft in drafts
    ]


def _action(span: Span, **fields: Any) -> list[Fields]:
    timing = span.start and {"start_time": span.start, "end_time": span.end}
    return [{"type": "action", "timing": timing, **fields}]


def _tool(span: Span) -> list[Fields]:
    given = span.attributes
    took = (span.end - span.start).total_seconds() if span.start and span.end else -1
    name = first(given, "gen_ai.tool.name", "tool.name")
    call = {
        "id": first(given, "gen_ai.tool.call.id", "tool.id", "tool_call.id"),
        "name": name or span.name.removeprefix("execute_tool "),
        "arguments": first(given, "gen_ai.tool.call.arguments", "input.value"),
        "output": first(given, "gen_ai.tool.call.result", "output.value"),
        "status": "success" if span.error is None else "error",
        "error": span.error,
        "duration": took if took >= 0 else None,
    }
    return _action(span, tool_calls=[call])


def _model(span: Span) -> list[Fields]:
    """The calls that a model asks for are only words here: each has a span of its own."""
    given, said = span.attributes, []
    for message in read_messages(given, "output"):
        asked = (f"Asks for {call.name}({as_text(call.arguments)})" for call in message.tool_calls)
        said += [message.text, *asked]
    read = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
    written = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    usage = {
        "input_tokens": first(given, *read),
        "output_tokens": first(given, *written, "llm.token_count.completion"),
    }
    return _action(
        span,
        model_input_messages=read_messages(given, "input") or None,
        model_output="\n".join(filter(None, said)) or text_of(given.get("output.value")) or None,
        token_usage=usage if any(usage.values()) else None,
        error=span.error and {"type": "AgentGenerationError", "message": span.error},
    )


def _retrieval(span: Span) -> list[Fields]:
    query = text_of(first(span.attributes, "input.value", "gen_ai.retrieval.query.text"))
    found = "\n\n".join(documents(span.attributes)) or text_of(span.attributes.get("output.value"))
    return _action(span, model_output=f"Retrieves: {query}", observations=found, error=span.error)


def _agent(span: Span) -> list[Fields]:
    given = span.attributes
    drafts: list[Fields] = []
    asked = [m.text for m in read_messages(given, "input") if m.role == MessageRole.USER]
    task = next(filter(None, reversed(asked)), None) or _task(given.get("input.value"))
    if not task.strip() and first(given, *_AGENT_KEYS):
        task = span.name  # recording content is opt-in, and its tools' calls are still its own
    if task.strip():
        drafts.append({"type": "task", "task": task})
    said = [message.text for message in read_messages(given, "output")]
    if answer := next(filter(None, reversed(said)), None) or given.get("output.value"):
        drafts.append({"type": "final_answer", "output": answer, "time": span.end or span.start})
    if span.error is not None:
        drafts.append({"type": "action", "error": span.error, "time": span.end or span.start})
    return drafts


def _task(value: Any) -> str:
    """Instrumentation often records all the arguments of the agent's `run`, as JSON."""
    arguments = parse_arguments(value)
    if isinstance(arguments, dict):
        task = first(arguments, "task", "input", "query", "question", "prompt")
        return task if isinstance(task, str) else text_of(value)
    return text_of(value)


def _chain(span: Span) -> list[Fields]:
    """Inner links only pass along what the model and tool spans show."""
    return _agent(span) if span.is_root else []


_READERS: dict[str, Callable[[Span], list[Fields]]] = {
    "TOOL": _tool,
    "LLM": _model,
    "RETRIEVER": _retrieval,
    "AGENT": _agent,
    "CHAIN": _chain,
}
