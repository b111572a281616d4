"""Reads a rules file, with the line of every value, so that an error can say where it is."""

import json
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from thence.schemas import limits
from thence.schemas.errors import InvalidInputError
from thence.schemas.lessons import Criterion, CriterionKind
from thence.schemas.rules import FILE_BYTES, Learned, RulesFile, WrittenRule, first_repeat

_MOST_VALUES = 500_000
"""Aliases can make a small file stand for an endless one."""
_MOST_PROBLEMS = 5
_FIELDS = [name for m in (RulesFile, WrittenRule, Criterion, Learned) for name in m.model_fields]
_MENDS = {
    "alias": "Put a pattern that begins with * in quotes",
    r"'\t'": "Indent with spaces",
    "mapping values": "Quote a text that holds `: `, and put a plain space after each key",
}
_Place = tuple[str | int, ...]


def parse_rules(text: str | bytes, name: str) -> RulesFile:
    """The whole file, or an error that gives the line and the cause of what is wrong."""
    limits.enforce(name, len(text), FILE_BYTES, "bytes")
    reader = _Reader(name)
    fields = reader.read(text)
    if not isinstance(fields, dict):
        raise reader.error(1, "a rules file begins with `rules:`. For no rules, write `rules: []`")
    fields = {key: [] if value is None else value for key, value in fields.items()}
    try:
        return RulesFile.model_validate(fields)
    except ValidationError as error:
        details = error.errors(include_url=False)
    if not details[0]["loc"] and (at := first_repeat([r["id"] for r in fields["rules"]])):
        details[0]["loc"] = ("rules", at, "id")
    # A misspelt key is also a missing one, and the first tells more.
    details.sort(key=lambda each: (each["type"] == "missing", reader.line_of(each["loc"])))
    problems = (reader.error(reader.line_of(each["loc"]), _cause(each)) for each in details)
    raise InvalidInputError("\n".join([*map(str, problems)][:_MOST_PROBLEMS]))


def _cause(detail: ErrorDetails) -> str:
    key = next((part for part in reversed(detail["loc"]) if isinstance(part, str)), "")
    if detail["type"] == "missing":
        return f"`{key}` is missing"
    if detail["type"] == "extra_forbidden":
        return f"there is no key `{key}` here{_hint(key, _FIELDS)}"
    if key == "kind" and "when" in detail["loc"]:
        kind, kinds = str(detail["input"])[:40], list(get_args(CriterionKind))
        return f"there is no test `{kind}`{_hint(kind, kinds) or f'. Use {_listed(kinds)}'}"
    if detail["input"] is None:
        return f"`{key}` has no value"
    if detail["type"] == "model_type":
        return f"{key}: each must be a mapping of keys to values"
    return f"{key}: {detail['msg'].removeprefix('Value error, ')}"


def _hint(word: str, known: list[str]) -> str:
    close = get_close_matches(word.lower(), set(known) - {word}, 1)
    return f". Did you mean `{close[0]}`?" if close else ""


def _listed(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


class _Reader:
    """Scalars stay as they were typed. YAML would turn `no` into false, and `010` into 8."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lines: dict[_Place, int] = {}

    def read(self, text: str | bytes) -> Any:
        try:
            root = yaml.compose(text, yaml.SafeLoader)
            return root and self._value(root, ())
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, [error.context, error.problem]))
            if error.context and error.context_mark:
                cause = f"{error.problem}, {error.context} from line {error.context_mark.line + 1}"
            hint = next((f". {mend}" for sign, mend in _MENDS.items() if sign in cause), "")
            raise self.error(mark.line + 1 if mark else 1, f"not YAML: {cause}{hint}") from None
        except yaml.reader.ReaderError as error:
            line = len(text[: error.position + 1].splitlines())
            raise self.error(line, f"not text in UTF-8: {error.reason}") from None
        except RecursionError:
            raise self.error(1, "it is nested too deeply") from None

    def line_of(self, place: _Place) -> int:
        within = (place[:size] for size in range(len(place), 0, -1))
        return next((self._lines[each] for each in within if each in self._lines), 1)

    def error(self, line: int, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{self._name}, line {line}: {cause}")

    def _value(self, node: yaml.Node, place: _Place) -> Any:
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MOST_VALUES or len(place) > limits.NESTING:
            raise self.error(line, "it is nested too deeply, or its aliases stand for too much")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise self.error(line, "a value that begins with ! must be in quotes")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if node.tag.endswith(":null"):
            return None
        if not node.tag.endswith(":str") and (place[:1] == ("examples",) or "learned" in place):
            with suppress(ValueError):
                return json.loads(node.value)
        return node.value

    def _mapping(self, node: yaml.MappingNode, place: _Place) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key.value, str):
                raise self.error(line, "a key must be a word")
            if key.value in fields:
                raise self.error(line, f"`{key.value}` is given twice")
            self._lines[*place, key.value] = line
            fields[key.value] = self._value(value, (*place, key.value))
        return fields.pop("<<") | fields if isinstance(fields.get("<<"), dict) else fields


def json_schema() -> dict[str, Any]:
    schema = RulesFile.model_json_schema()
    value = {"type": ["string", "number", "boolean"]}
    values = {"anyOf": [{"type": "array", "items": value}, value]}
    schema["$defs"]["Criterion"]["properties"]["values"] = values
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
