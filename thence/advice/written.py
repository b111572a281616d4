"""Whether a call meets a rule that a person wrote.

A lesson reads only so much of a call, since missing one costs little. A written rule reads all of
it, so that padding, nesting or a long list does not take a call past a block.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from typing import Any

import orjson

from thence.advice.arguments import WHOLE, magnitude, spelling
from thence.advice.commands import Command, command_argument, read_line, read_whole_line
from thence.advice.criteria import meets
from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.schemas.lessons import Criterion, Rule
from thence.schemas.values import to_json

_PARSED_CHARS = 2_000
_WORD = re.compile(r"\w+")


def names_tool(pattern: str, tool: str) -> bool:
    return pattern == tool or fnmatchcase(tool.casefold(), pattern.casefold())


class WholeCall(Situation):
    """A situation with no limit on the number, depth or length of the call's values."""

    def __init__(self, tool: str, arguments: Any, trail: Trail) -> None:
        super().__init__(tool, None, trail)
        for key, item in arguments.items() if isinstance(arguments, dict) else [(WHOLE, arguments)]:
            self._add(key, item)
        self.line = command_argument(tool, self.values)

    def _add(self, name: str, value: Any) -> None:
        """`legs[].date` is also `legs.date`, so a rule about one thing holds for a list of them."""
        if value in (None, "", [], {}):
            return
        for each in {name, name.replace("[].", ".")}:
            self.values.setdefault(each, []).append(value)
        if isinstance(value, dict):
            for key, item in value.items():
                self._add(f"{name}.{key}", item)
        elif isinstance(value, list):
            for item in value:
                self._add(f"{name}[]", item)
        elif isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            with suppress(ValueError):  # many tools take a list that is sent as JSON text
                self._add(name, to_json(orjson.loads(value)))

    def breaks(self, rule: Rule) -> bool:
        """Where a part of the run is unknown, a block goes by the rest: a step that it asks for
        can be taken again."""
        self.has_history = self._trail.is_whole or rule.action == "block"
        return all(
            meets([test], self) or (rule.action == "block" and self._nearly_meets(test))
            for test in rule.condition
        )

    def _nearly_meets(self, test: Criterion) -> bool:
        """In another letter case. Also, in a text too long to tell a word's role, in any role."""
        found: set[str] = set()
        if test.kind == "is":
            found = set(self.texts(test.argument or ""))
        elif test.kind == "runs":
            found = self.phrases
        elif test.kind == "uses":
            found = {
                part.word
                for part in self.parts
                if test.field in (None, part.role) and test.other in (None, part.within)
                if test.argument in (None, part.argument)
            }
            texts = (
                self.spelt.get(test.argument, []) if test.argument else chain(*self.spelt.values())
            )
            long = " ".join(text for text in texts if self._is_read_in_part(text)).casefold()
            found.update(value for value in test.values if value.casefold() in long)
        return not set(map(str.casefold, found)).isdisjoint(map(str.casefold, test.values))

    def _is_read_in_part(self, text: str) -> bool:
        is_line = text == self.typed and read_line(text).commands != self.commands
        return is_line or len(text) > _PARSED_CHARS

    @cached_property
    def spelt(self) -> dict[str, list[str]]:
        return {name: texts for name in self.values if (texts := self.texts(name))}

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        return read_whole_line(self.typed).commands if self.line else ()

    def items(self, name: str) -> list[Any]:
        return list(_leaves(self.values.get(name, [])))

    def texts(self, name: str) -> list[str]:
        return [text.strip() for text in super().texts(name)]

    def words(self, name: str) -> set[str]:
        found = {word for text in self.texts(name) for word in _WORD.findall(text.casefold())}
        return found.union(*(word.split("_") for word in found))

    def magnitudes(self, name: str | None) -> list[float]:
        return [m for m in map(_magnitude, self.items(name or "")) if m is not None]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _magnitude(value: Any) -> float | None:
    """Also a number in any form that a tool might take: "1e6", " 5,000", "007"."""
    with suppress(ValueError):
        return float((value if isinstance(value, str) else spelling(value) or "").replace(",", ""))
    return magnitude(value)
