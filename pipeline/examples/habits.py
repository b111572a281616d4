"""How a project is built, tested, linted and formatted: the commands that recur and work.

These need no outcomes, which the runs of coding agents do not have.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.advice.arguments import flatten
from thence.advice.commands import command_argument
from thence.pipeline.examples.paths import MadeCall, Trip
from thence.schemas.examples import ExampleCall

RECURS = 3
"""In how many runs a command must have worked. As many that fail in a row end it."""
RIVAL = 1 / 3
"""A second command for one purpose is given if it is this common beside the first."""

PURPOSES = {
    "format": re.compile(r"\w*fmt|format|prettier|black"),
    "lint": re.compile(r"\w*lint|ruff|flake8|clippy|vet|rubocop|mypy|pyright|typecheck"),
    "test": re.compile(r"\w*tests?|jest|r?spec|mocha|phpunit|[tn]ox|check"),
    "build": re.compile(r"\w*build|compile|tsc|package"),
}
"""The first that a command's leading words match: `ruff format` formats, and `ruff check` lints."""

_LEADING_WORDS = 4
_UTILITIES = re.compile(
    r"\[|test|ls|cat|head|tail|wc|e?grep|rg|find|sed|echo|git|gh|rm|cp|mv|mkdir"
)
"""To these, `build` or `tests` is only the name of a folder or a branch."""
_PREPARES = re.compile(r"(?:source|\.|export|nvm|conda) .*|cd [^/~]\S*")
_PLAIN = re.compile(r"((?:[\w ./:=,+-]|&&){1,200}?)(?: 2>&1)?")
"""A pipe hides whether the command worked, and quotes hold one occasion's text."""


class Use(NamedTuple):
    trip: Trip
    step: MadeCall


class Habit(NamedTuple):
    purpose: str
    call: ExampleCall
    line: str
    worked: list[Use]
    """One for each run in which it did, the latest first."""


def habits(latest_first: Sequence[Trip]) -> Iterator[Habit]:
    uses: defaultdict[tuple[str, str, str, str], dict[str, Use]] = defaultdict(dict)
    for trip in latest_first:
        for step in trip.steps:
            for key in _commands(step):
                if step.worked or trip.run_id not in uses[key]:
                    uses[key][trip.run_id] = Use(trip, step)
    found = []
    for (purpose, tool, argument, line), by_run in uses.items():
        worked = [use for use in by_run.values() if use.step.worked]
        lately = worked and worked[0].trip.run_id in list(by_run)[:RECURS]
        if lately and len(worked) >= max(RECURS, len(by_run) / 2):
            found.append(
                Habit(purpose, ExampleCall(name=tool, arguments={argument: line}), line, worked)
            )
    found.sort(key=lambda habit: (-len(habit.worked), habit.line))
    for purpose in PURPOSES:
        best = [habit for habit in found if habit.purpose == purpose][:2]
        yield from (habit for habit in best if len(habit.worked) >= RIVAL * len(best[0].worked))


def _commands(step: MadeCall) -> Iterator[tuple[str, str, str, str]]:
    """The purpose, tool, argument and text of each, with whatever prepared the shell for it."""
    values = flatten(step.call.arguments)
    argument = command_argument(step.call.name, values)
    if argument is None or step.call.status == "unknown":
        return
    given = values[argument][0]
    text = given if isinstance(given, str) else _line_of(list(map(str, given)))
    plain, prepared = _PLAIN.fullmatch(text.strip()), []
    for part in map(str.strip, plain[1].split("&&") if plain else ()):
        if _PREPARES.fullmatch(part):
            prepared.append(part)
        elif purpose := _purpose(part):
            yield purpose, step.call.name, argument, " && ".join([*prepared, part])


def _line_of(argv: list[str]) -> str:
    return argv[2] if len(argv) == 3 and argv[1] in ("-c", "-lc") else " ".join(argv)


def _purpose(command: str) -> str | None:
    program, *rest = [word for word in command.split() if "=" not in word] or [""]
    if program == "cd" or _UTILITIES.fullmatch(program) or {"install", "add"}.intersection(rest):
        return None
    leading = [program.rpartition("/")[2], *(w for w in rest if "/" not in w)][:_LEADING_WORDS]
    words = [part for word in leading for part in re.split(r"[-_:.]", word)]
    return next((name for name, said in PURPOSES.items() if any(map(said.fullmatch, words))), None)
