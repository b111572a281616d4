"""Removes credentials from text and JSON, and leaves source code and prose as they are.

A credential is known by its own shape (`shapes`), or by the name that it is given (`names`): in
text (`assignments`) or in JSON (here). Redacting twice changes nothing, and the time taken is
linear in the size of the input.
"""

import shlex
from contextlib import suppress
from functools import lru_cache
from typing import Any

from thence.schemas.redaction.assignments import redact_assignments
from thence.schemas.redaction.looks import REDACTED, is_random, is_stand_in, is_wordy
from thence.schemas.redaction.names import NAME_CHARS, Secrecy, secrecy
from thence.schemas.redaction.shapes import redact_private_keys, redact_shapes

__all__ = ["REDACTED", "redact", "redact_text"]

_SHORTEST = 5
"""No shorter text holds a credential along with what marks it as one."""


def redact_text(text: str) -> str:
    if len(text) < _SHORTEST:
        return text
    return redact_shapes(redact_assignments(redact_private_keys(text)))


def redact(value: Any) -> Any:
    """A copy of a JSON value without its credentials."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list):
        pair, value = len(value) == 2, _redact_command(value)
        return [
            _redact_field(name, item) if _names_the_next(name, item, pair) else redact(item)
            for name, item in zip([None, *value], value, strict=False)
        ]
    if not isinstance(value, dict):
        return value
    if "$type" in value and "base64" in value:  # bytes can look like anything, and must not change
        return value
    label = value.get("name") or value.get("key")
    return {
        _redact_key(key): _redact_field(label if key == "value" else key, item)
        for key, item in value.items()
    }


def _redact_command(items: list[Any]) -> list[Any]:
    """A command given as a list, in which only the program says which word is the password."""
    if len(items) < 2 or not all(type(item) is str and len(item) <= NAME_CHARS for item in items):
        return items
    if not any(item.startswith("-") for item in items):
        return items
    line = shlex.join(items)
    if (redacted := redact_shapes(line)) != line:
        with suppress(ValueError):  # a quote went with the secret
            return shlex.split(redacted)
    return items


def _redact_key(key: str) -> str:
    return _redact_name(key) if len(key) <= NAME_CHARS else redact_text(key)


_redact_name = lru_cache(maxsize=4_096)(redact_text)
"""The same few keys are in every event."""


def _names_the_next(name: Any, item: Any, pair: bool) -> bool:
    """A command's option does, and so does the first of a pair, unless it is a list of names."""
    if not isinstance(name, str) or (isinstance(item, str) and item.startswith("--")):
        return False
    if name.startswith("--"):
        return True
    return pair and " " not in name and not (isinstance(item, str) and is_wordy(item))


def _redact_field(name: Any, value: Any) -> Any:
    level = secrecy(name) if isinstance(name, str) else Secrecy.NONE
    if level is Secrecy.NONE:
        return redact(value)
    if isinstance(value, list):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, dict) and "value" in value and "$type" not in value:
        return redact(value) | {"value": _redact_field(name, value["value"])}
    if isinstance(value, str) and value and not is_stand_in(value):
        return REDACTED if level is not Secrecy.POSSIBLE or is_random(value) else redact(value)
    return REDACTED if type(value) is int and level is not Secrecy.POSSIBLE else redact(value)
