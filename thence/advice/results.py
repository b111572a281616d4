"""Reads what a tool's result shows: the things in it, and the state of each."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from thence.advice.arguments import SHORT_CHARS, spelling
from thence.schemas.chat import content_text, is_parts

Fields = dict[str, str]

TEXT = "text"
"""The field that holds a line of prose, without its ids: "order # is closed"."""
WORD = "word"
"""Stands for any one word of that line."""
CHARS_READ = 200_000

_MOST_THINGS = 200
_MOST_FIELDS = 30
_DEEPEST = 4

_TOKEN = re.compile(r"\w+(?:[-.@+]\w+)*")
_PART = re.compile(r"[^\W_]+")
_PAIR = re.compile(r"""\b([A-Za-z_]\w*)["']?(?: *= *|: +)["']?([^\s,;|"')]+)""")
_LABELLED = re.compile(r"\W*([A-Za-z_][\w ]{0,30}): +([^:=,;|]+?)\W*")
_PLAIN_WORD = re.compile(r"(?<![\w@.-])(?:[a-z]{3,}|[A-Z]{3,})(?![\w@-])")
_HAS_DIGIT = re.compile(r"(?<![\w-])[\w-]*\d[\w-]*")
_REFERENCE = re.compile(r"(\w+?)(?:_id|Id|ID)")


def tokens(text: str) -> list[str]:
    """Its words, with ids and addresses kept whole."""
    return _TOKEN.findall(text[:CHARS_READ].casefold())


def tokens_in(value: Any) -> set[str]:
    """Every token in a text or a result."""
    return set(tokens(" ".join(_leaves(structure(value)))))


def pieces(some: set[str]) -> set[str]:
    """The parts of tokens: "case" and "12" of "case-12"."""
    return set(_PART.findall(" ".join(some)))


def structure(output: Any) -> Any:
    """A result as data, also where it was printed as JSON or as Python would."""
    text = content_text(output) if is_parts(output) else output
    if not (isinstance(text, str) and text.lstrip()[:1] in ("{", "[") and len(text) < CHARS_READ):
        return text
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(text.strip())
    return text


def read_result(tool: str, output: Any) -> tuple[Fields, list[tuple[list[str], Fields]]]:
    """The fields of the result as a whole, and each thing in it with the values that name it."""
    data = structure(output)
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if isinstance(data, dict | list):
        whole = _fields(data) if isinstance(data, dict) else {}
        return whole, list(islice(_things(tool, data, None, 0), _MOST_THINGS))
    text = data if isinstance(data, str) else spelling(data) or ""
    lines = [line for line in text[:CHARS_READ].splitlines()[:_MOST_THINGS] if line.strip()]
    things = [(_HAS_DIGIT.findall(line), _line(line)) for line in lines if len(line) <= SHORT_CHARS]
    pairs = [pair for _, fields in things for pair in fields.items()]
    whole = dict(pairs[:_MOST_FIELDS])
    if len(things) > 1:
        whole.pop(TEXT, None)
    return whole, things


def states(fields: Fields, field: str | None) -> list[str]:
    """What a thing shows under `field`, if anything."""
    if field == WORD:
        return _PLAIN_WORD.findall(fields.get(TEXT, ""))
    return [fields[field]] if field in fields else []


def _line(line: str) -> Fields:
    pairs = [labelled.groups()] if (labelled := _LABELLED.fullmatch(line)) else _PAIR.findall(line)
    fields = {_HAS_DIGIT.sub("#", key.lower()): value.rstrip(".") for key, value in pairs}
    return fields | {TEXT: _HAS_DIGIT.sub("#", line.strip(" .-*"))}


def _things(
    tool: str, data: Any, key: str | None, depth: int
) -> Iterator[tuple[list[str], Fields]]:
    if isinstance(data, dict):
        if fields := _fields(data):
            yield [*_names(tool, fields), *filter(None, [key])], fields
        inner = [(str(name), value) for name, value in data.items()]
    else:
        inner = [("", value) for value in data]
    for name, value in inner if depth < _DEEPEST else ():
        if isinstance(value, dict | list):
            yield from _things(tool, value, name, depth + 1)


def _fields(data: dict[Any, Any]) -> Fields:
    """Its scalars, and those of the objects directly in it."""
    pairs = [(str(key), value) for key, value in data.items()]
    nested = [(f"{k}.{n}", x) for k, v in pairs if isinstance(v, dict) for n, x in v.items()]
    spelt = ((key, "null" if value is None else spelling(value)) for key, value in pairs + nested)
    return dict([(key, text) for key, text in spelt if text is not None][:_MOST_FIELDS])


def _names(tool: str, fields: Fields) -> list[str]:
    """The status in an order is the order's, and not that of the customer whom it refers to."""
    references = {key: match[1].lower() for key in fields if (match := _REFERENCE.fullmatch(key))}
    own = {key for key, noun in references.items() if noun in tool.lower()}
    others = references.keys() - own if own or "id" in fields else set()
    return [value for key, value in fields.items() if key not in others and "." not in key]


def _leaves(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list | tuple) and depth < 4 * _DEEPEST:
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(item, depth + 1)
    elif value is not None:
        yield str(value)
