"""Reads a command line into the programs that it runs."""

import re
import shlex
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from thence.advice.arguments import WHOLE

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_ARGUMENTS = ("command", "cmd", "command_line", "cmdline", "argv", "keystrokes")
_SHELLS = re.compile(
    r"(?i)(?:^|[\W_])(?:(?:ba|z|pw)?sh|(?:power)?shell|terminal)(?:$|[\W_])",
)
_CHARS_READ = 20_000
_MOST_COMMANDS = 12
_REMEMBERED_LINES = 4_096

_OPERATORS = frozenset(("&&", "||", ";", "|"))
_WRAPPER = re.compile(r"\w+=.*|sudo|env|time|exec|nohup|timeout|\d+[smh]?", re.S)
_INSTALLED = re.compile(r"^/(?:usr/|usr/local/|opt/homebrew/)?s?bin/")
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
FLAG = re.compile(r"--?[A-Za-z][A-Za-z-]*")


class Command(NamedTuple):
    program: str
    words: tuple[str, ...]
    """What follows the program, without the quotes around each."""

    @property
    def flags(self) -> list[str]:
        return [match[0] for word in self.words if (match := FLAG.match(word))]

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words if not word.startswith("-")]

    @property
    def head(self) -> str:
        """The program, with its subcommand if it has one: "git push"."""
        return self.heads()[:2][-1]

    def heads(self) -> list[str]:
        """The program, and then with each level of subcommand: "gh", "gh pr", "gh pr diff"."""
        found = [self.program]
        for operand in self.operands[:2]:
            if not _SUBCOMMAND.fullmatch(operand):
                break
            found.append(f"{found[-1]} {operand}")
        return found

    def phrases(self) -> set[str]:
        """All that a lesson may say of it: "git", "git push", "git --force", "git push --force"."""
        heads = self.heads()
        return {*heads, *(f"{head} {flag}" for head in heads for flag in self.flags)}


class CommandLine(NamedTuple):
    commands: tuple[Command, ...] = ()
    operators: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    """The files to which it sends output."""


def command_argument(tool: str, values: dict[str, list[Any]]) -> str | None:
    """Which argument of a call, if any, is a command line."""
    names = (*_ARGUMENTS, WHOLE, "input", "script") if _SHELLS.search(tool) else _ARGUMENTS
    return next((n for n in names if n in values and isinstance(values[n][0], str | list)), None)


def line_text(line: str | list[Any]) -> str:
    """A command line as one would type it."""
    if isinstance(line, str):
        return line.strip()
    parts = [str(part) for part in line]
    if len(parts) == 3 and _SHELLS.search(parts[0]) and parts[1].endswith("c"):
        return parts[2].strip()
    return shlex.join(parts)


def read_line(line: str | list[Any]) -> CommandLine:
    return _beginning(line_text(line)[:_CHARS_READ])


@lru_cache(_REMEMBERED_LINES)
def _beginning(text: str) -> CommandLine:
    line = read_whole_line(text)
    return line._replace(commands=line.commands[:_MOST_COMMANDS])


def read_whole_line(text: str) -> CommandLine:
    from tree_sitter import Parser

    tree = Parser(_grammar()).parse(text.encode(errors="replace"))
    commands, operators, written = list[Command](), set[str](), set[str]()
    for node in _walk(tree.root_node):
        if node.type in ("command", "declaration_command"):
            commands += [command] if (command := _command(node)) else []
        elif node.type in _OPERATORS:
            operators.add(node.type)
        elif node.type == "file_redirect" and ">" in _text(node):
            written.update(map(_text, node.children_by_field_name("destination")))
    return CommandLine(tuple(commands), frozenset(operators), frozenset(written))


@cache
def _grammar() -> "Language":
    """Loaded on first use, since many agents have no shell."""
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _walk(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if node.type != "heredoc_body":
            waiting += reversed(node.children)


def _command(node: "Node") -> Command | None:
    words = [_text(child) for child in node.children if not child.type.endswith("_redirect")]
    start = next((at for at, word in enumerate(words) if not _WRAPPER.fullmatch(word)), None)
    if start is None or not words[start]:
        return None
    return Command(_INSTALLED.sub("", words[start]), tuple(words[start + 1 :]))


def _text(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    return text[1:-1] if node.type in ("string", "raw_string") else text
