"""Finds the JSON in a reply, whatever stands around it."""

import json
import re
from typing import TypeVar

from pydantic import ValidationError

from thence.pipeline.reasoners.model.messages import CallError, Form, Reply

_F = TypeVar("_F", bound=Form)
_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings
_STOPS = {
    "max_tokens": "the model's reply was cut short at its token limit",
    "schema_enforcement_failed": "the model could not keep to the schema",
}
_DECLINED = {
    "refusal": "the model refused to answer",
    "model_context_window_exceeded": "the request did not fit the model's context window",
}


def recover(reply: Reply, form: type[_F]) -> _F:
    """The last object that fits `form`, since a draft may come first. Nothing is repaired."""
    if reply.stop_reason in _DECLINED:
        raise CallError("rejected", _DECLINED[reply.stop_reason])
    if reply.stop_reason in _STOPS:
        raise CallError("garbled", _STOPS[reply.stop_reason])
    if not reply.text.strip():
        raise CallError("garbled", "the model's reply was empty")

    found, position = None, 0
    problem = "held no complete JSON object"
    while match := _OBJECT_START.search(reply.text, position):
        position = match.end()
        try:
            value, position = _DECODER.raw_decode(reply.text, match.start())
            found = form.model_validate(value)
        except ValidationError:
            problem = "held no complete JSON object of the requested form"
        except ValueError:
            continue
        except RecursionError:
            break
    if found is None:
        raise CallError("garbled", f"the model's reply {problem}")
    return found
