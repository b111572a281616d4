"""Small logs in each format, and a way to read them with no stack."""

import json
import re

from thence.logs.files import read_paths
from thence.logs.reading import Options
from thence.logs.report import Report


def read(path, content=None, *, pattern=None, **options):
    """The events and the report of a file that holds these bytes, this text or this JSON."""
    if content is not None:
        content = content if isinstance(content, bytes | str) else json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    report = Report()
    options = Options(error_pattern=pattern and re.compile(pattern), **options)
    return [found.event for found in read_paths([path], options, report)], report


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def calls_of(events):
    return [call for event in events for call in getattr(event, "tool_calls", [])]


def asks(*calls):
    listed = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"n": 1}'}}
        for call_id, name in calls
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def answers(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def span(number, attributes, **fields):
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{1:016x}" if number > 1 else "",
        "name": "work",
        "startTimeUnixNano": str(1709251200 * 10**9 + number * 10**9),
        "endTimeUnixNano": str(1709251200 * 10**9 + number * 10**9 + 250 * 10**6),
        "attributes": pairs(attributes),
        **fields,
    }


def pairs(attributes):
    return [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]


def request(*spans, resource=None):
    entry = {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": [*spans]}]}
    return {"resourceSpans": [entry]}


def tool_span(number, **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "book"}
    return span(number, attributes | {"gen_ai.tool.call.arguments": '{"n": 1}'}, **fields)


CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Book a café in Malmö"},
    asks(("a", "find"), ("b", "book")),
    answers("b", "Error: no table"),
    answers("a", ""),
    {"role": "assistant", "content": "It is full."},
    {"role": "user", "content": "Thanks"},
    {"role": "assistant", "content": "Goodbye"},
]
BLOCKS = [
    {"role": "user", "content": "Book a café"},
    {
        "role": "assistant",
        "content": [
            {"type": "text", "text": "Trying"},
            {"type": "tool_use", "id": "a", "name": "find", "input": {"n": 1}},
            {"type": "tool_use", "id": "b", "name": "book", "input": {}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "a", "content": "Error codes, a history"},
            {
                "type": "tool_result",
                "tool_use_id": "b",
                "is_error": True,
                "content": [{"type": "text", "text": "no table"}],
            },
        ],
    },
]
SAMPLES = {
    "native": [
        {"type": "note", "content": "Zoë owns billing", "entities": [{"name": "Zoë"}]},
        {"type": "task", "run_id": "r", "task": "Book", "time": "2024-03-01T00:00:00Z"},
        {"type": "action", "run_id": "r", "tool_calls": [{"name": "book", "error": "no table"}]},
    ],
    "openai": [{"traj": CHAT, "reward": 0.0}, {"messages": CHAT[:2], "id": "chat-7"}],
    "anthropic": [{"system": "Be brief.", "messages": BLOCKS}],
    "smolagents": [
        {"task": "Book a café", "task_images": None},
        {
            "step_number": 1,
            "timing": {"start_time": 1709251200.5, "end_time": 1709251201.5, "duration": 1.0},
            "tool_calls": [],
            "model_output_message": asks(("a", "book")),
            "error": {"type": "AgentToolExecutionError", "message": "no table"},
            "token_usage": {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7},
        },
    ],
    "otlp": [
        request(span(1, {"openinference.span.kind": "AGENT", "input.value": "Book a café"})),
        request(tool_span(2, status={"code": 2, "message": "no table"})),
    ],
}
