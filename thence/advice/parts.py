"""The words of a call, each in its role, so that a lesson can ban one use and leave the others.

In `SELECT email_address AS email` and `grep master NOTES.md`, "email" is no column and "master"
is no operand of `git checkout`.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from thence.advice.arguments import SHORT_CHARS, WHOLE
from thence.advice.commands import FLAG, Command, CommandLine, read_line
from thence.advice.sql import is_sql, read_sql

Role = Literal[
    "tool", "argument", "value", "word",
    "program", "operand", "flag", "operator",
    "table", "column", "function", "database",
]  # fmt: skip

_TEXT_CHARS = 2_000
"""A longer text is a document, whose words no tool looks up."""
_WORD = re.compile(r"\b[^\W\d]\w+")
_LITERAL = re.compile(r"'[^']*'")
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_TAIL = "…/"


class CallPart(NamedTuple):
    role: Role
    word: str
    argument: str = ""
    within: str = ""
    """A column's tables, the command of a flag or an operand, or the word before a word."""


Parts = dict[CallPart, str]
"""Each with the way in which the call writes it, in the call's order."""


def read_parts(tool: str, values: dict[str, list[Any]], line: str | None, root: str) -> Parts:
    """`line` names the argument that is a command line, and `root` is the project's folder."""
    found = {CallPart("tool", tool): tool}
    for name, some in values.items():
        if name != WHOLE and not name.endswith("[]"):
            found[CallPart("argument", name, name)] = name.rpartition(".")[2]
        if name == line:
            found.update(_of_line(read_line(some[0]), name, root))
        elif name != f"{line}[]":
            texts = (each for each in some if isinstance(each, str))
            found.update(pair for text in texts for pair in _of_text(text, name, root))
    return found


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def in_project(word: str, root: str) -> str:
    """A path as teammates and worktrees share it. Where the project is unknown, its end."""
    if not is_absolute(word) or " " in word:
        return word
    path, root = (posixpath.normpath(each.replace("\\", "/")) for each in (word, root))
    if is_absolute(root):
        return path.removeprefix(f"{root}/")
    steps = path.split("/")
    return _TAIL + "/".join(steps[-2:]) if len(steps) > 4 else path


def _of_text(text: str, name: str, root: str) -> Iterator[tuple[CallPart, str]]:
    if is_sql(text):
        for role, word, written, tables in read_sql(text):
            yield CallPart(role, word, name, ", ".join(tables)), written
        text = _LITERAL.sub("", text)
    elif len(text) <= SHORT_CHARS:
        yield CallPart("value", in_project(text, root), name), text
    if " " in text and len(text) <= _TEXT_CHARS:
        for before, word in pairwise(["", *_WORD.findall(text.casefold())]):
            yield CallPart("word", word, name, before), word
            yield CallPart("word", word, name), word


def _of_line(line: CommandLine, name: str, root: str) -> Iterator[tuple[CallPart, str]]:
    """What the line itself may have made, as in `mkdir out && cd out`, is left out."""
    made = {in_project(path, root) for path in line.written}
    for command in line.commands:
        parts = list(_of_command(command, name, root))
        yield from (pair for pair in parts if pair[0].word not in made)
        made.update(part.word for part, _ in parts if part.role == "operand")
        made.difference_update(command.heads()[-1].split()[1:2])  # a subcommand is made by none
    yield from ((CallPart("operator", each, name), each) for each in sorted(line.operators))


def _of_command(command: Command, name: str, root: str) -> Iterator[tuple[CallPart, str]]:
    yield CallPart("program", in_project(command.program, root), name), command.program
    heads, level = command.heads(), 0
    for before, word in pairwise(["", *command.words]):
        if flag := FLAG.match(word):
            yield from ((CallPart("flag", flag[0], name, head), flag[0]) for head in heads)
        elif word and len(word) <= SHORT_CHARS and not word.startswith("-"):
            within = heads[min(level, len(heads) - 1, 1)]
            within += f" {before}" if FLAG.fullmatch(before) else ""
            yield CallPart("operand", in_project(word, root), name, within), word
            level += 1
