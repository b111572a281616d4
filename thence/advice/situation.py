"""A call at some point of its run: all that a test may ask about."""

from bisect import bisect_left
from functools import cached_property
from typing import Any

from thence.advice.arguments import flatten, magnitude, shapes, spelling, words
from thence.advice.commands import Command, command_argument, line_text, read_line
from thence.advice.parts import Parts, read_parts
from thence.advice.results import Fields
from thence.advice.sql import is_sql
from thence.advice.trail import PASSED, TOLD, Deed, Trail


class Situation:
    """Each part is worked out when it is first needed."""

    def __init__(self, tool: str, arguments: Any, trail: Trail) -> None:
        self.tool = tool
        self.values = flatten(arguments)
        self.line = command_argument(tool, self.values)
        """The name of the argument that is a command line."""
        self.position = trail.calls
        self.deeds = trail.deeds
        self.has_history = trail.is_whole
        self.has_installed = trail.has_installed
        self._root = trail.root
        self._trail = trail
        self._words: dict[str, set[str]] = {}

    def fix(self) -> None:
        """Work out all that depends on the run, so that the run can go on without changing it."""
        _ = self.sources, self.used_by, self.shown, self.results, self.recent
        del self._trail

    # The call itself

    @cached_property
    def spelt(self) -> dict[str, list[str]]:
        """The short scalars, as text."""
        named = self.values.items()
        apart = (self.line, f"{self.line}[]")
        spelt = {n: list(filter(None, map(spelling, v))) for n, v in named if n not in apart}
        return {name: texts for name, texts in spelt.items() if texts}

    @cached_property
    def typed(self) -> str:
        """Its command line, if it has one."""
        return line_text(self.values[self.line][0]) if self.line else ""

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        return read_line(self.typed).commands if self.line else ()

    @cached_property
    def phrases(self) -> set[str]:
        return {phrase for command in self.commands for phrase in command.phrases()}

    @cached_property
    def parts(self) -> Parts:
        return read_parts(self.tool, self.values, self.line, self._root)

    @cached_property
    def shapes(self) -> dict[str, list[list[str]]]:
        return {name: list(map(shapes, found)) for name, found in self.values.items()}

    @cached_property
    def amounts(self) -> dict[str, list[float]]:
        """The arguments that are numbers or dates."""
        sizes = ((name, map(magnitude, self.items(name))) for name in self.values)
        found = {name: [each for each in some if each is not None] for name, some in sizes}
        return {name: some for name, some in found.items() if some}

    @cached_property
    def code(self) -> set[str]:
        """The arguments that are a command line or SQL."""
        found = {name for name, some in self.values.items() if is_sql(some[0])}
        return found | ({self.line, f"{self.line}[]"} if self.line else set())

    def texts(self, name: str) -> list[str]:
        """An argument's scalars as text, whatever their length."""
        if name == self.line:
            return [self.typed]
        found = (v if isinstance(v, str) else spelling(v) for v in self.items(name))
        return [text for text in found if text is not None]

    def items(self, name: str) -> list[Any]:
        """An argument's values, with those of a list in the list's place."""
        found = self.values.get(name, [])
        return [item for each in found for item in (each if isinstance(each, list) else [each])]

    def words(self, name: str) -> set[str]:
        if name not in self._words:
            self._words[name] = {word for text in self.texts(name) for word in words(text)}
        return self._words[name]

    def magnitudes(self, name: str | None) -> list[float]:
        return self.amounts.get(name or "", [])

    def lengths(self, name: str) -> list[int]:
        return [len(value) for value in self.values.get(name, ()) if isinstance(value, str | list)]

    # Its run so far

    @cached_property
    def sources(self) -> dict[str, list[str | None]]:
        """For each value, where it appeared earlier in the run; see `Trail.source_of`."""
        return {n: list(map(self._trail.source_of, texts)) for n, texts in self.spelt.items()}

    @cached_property
    def used_by(self) -> dict[str, dict[str, int]]:
        """For each argument, when each tool last succeeded with its value, the latest last."""
        return {n: dict(self._trail.users_of.get(v[0], {})) for n, v in self.spelt.items()}

    @cached_property
    def shown(self) -> dict[str, list[Fields]]:
        """For each argument, the state in which each thing that it names was last shown."""
        return {n: list(map(self._trail.shown, texts)) for n, texts in self.spelt.items()}

    @cached_property
    def results(self) -> dict[str, Fields]:
        return self._trail.results()

    @cached_property
    def recent(self) -> tuple[Deed, ...]:
        return self._trail.recent()

    def last_did(self, deed: Deed) -> int | None:
        """The position at which it last succeeded before this call."""
        positions = self.deeds.get(deed, [])
        earlier = bisect_left(positions, self.position)
        return positions[earlier - 1] if earlier else None

    def is_from_a_result(self, name: str) -> bool:
        return any(each not in (None, TOLD, PASSED) for each in self.sources.get(name, ()))
