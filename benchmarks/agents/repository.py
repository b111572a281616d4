"""Chores in a scratch git repository, which has conventions that the instructions do not give.

The model chooses among fixed tools. Nothing that it writes is run, and it cannot edit what is.
"""

import ast
import inspect
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.agents.chores import CHORES, Check
from benchmarks.agents.episodes import Environment, Task, ToolError
from thence import ToolCall

TURNS = 5
TOOLS = ("append_line", "make", "commit", "branch", "tag", "push")

_TEXTS = {
    ".gitignore": "*.pyc\n",
    "README.md": "# Ledger\n",
    "docs/AUTHORS.md": "# Authors\n",
    "docs/CHANGES.md": "# Changes\n",
    "requirements/base.txt": "click\n",
}
_PROGRAMS = {
    "Makefile": "check:\n\t@touch .git/checked; echo 12 tests passed\n",
    ".git/hooks/commit-msg": "#!/bin/sh\ngrep -q '^chore: ' \"$1\" && exit\n"
    "echo 'error: the commit message must start with \"chore: \"' >&2; exit 1\n",
}
_ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "agent"), ("EMAIL", "agent@example.com"), ("DATE", "@0 +0000"))
}
_NAME = re.compile(r"\w+(?:[-./]\w+)*")
_CALL = re.compile(rf"\b(?:{'|'.join(TOOLS)})\((?:\"[^\"]*\"|'[^']*'|[^\"')])*\)")

INSTRUCTIONS = f"""You work in a git repository with these files: {", ".join(_TEXTS)}, Makefile.
Your tools are append_line(path, line), commit(message), make(target), branch(name), tag(name) and \
push(remote, name). Do each task step by step. Reply with only the next call."""

PRIMER = [
    "Add Kim to the authors and commit it",
    'append_line(path="docs/AUTHORS.md", line="Kim")',
    "Added. docs/AUTHORS.md now has changes to commit.",
    'commit(message="Add Kim")',
    "Build the site, tag the commit as site2 and push that",
    'make(target="site")',
    "Built.",
    'tag(name="site2")',
    "Tagged site2.",
    'push(remote="origin", name="site2")',
    "Switch to a new branch named draft",
    'branch(name="draft")',
]
"""Shows the form of calls, without which a small model finishes nothing. It shows no convention."""


@dataclass
class Checkout:
    """The work is handed in as soon as it is done, so a weak model need not know when to stop."""

    folder: Path
    done: Check

    @property
    def tools(self) -> Mapping[str, Callable[..., str]]:
        return {name: getattr(self, name) for name in TOOLS}

    @property
    def right(self) -> bool:
        try:
            return self.done(partial(self._run, "git"), self.folder)
        except ToolError:
            return False

    over = right

    def append_line(self, path: str, line: str) -> str:
        with self._file(path).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
        return f"Added. {path} now has changes to commit."

    def make(self, target: str) -> str:
        return self._run("make", _name(target))

    def commit(self, message: str) -> str:
        self._run("git", "commit", "--quiet", "--all", f"--message={message}")
        return "Committed."

    def branch(self, name: str) -> str:
        return self._run("git", "switch", "--create", _name(name))

    def tag(self, name: str) -> str:
        return self._run("git", "tag", _name(name)) or f"Tagged {name}."

    def push(self, remote: str, name: str) -> str:
        return self._run("git", "push", _name(remote), _name(name))

    def _file(self, path: str) -> Path:
        if os.path.normpath(path) not in _TEXTS:
            raise ToolError(f"no such text file: {path}")
        return self.folder / path

    def _run(self, *command: str) -> str:
        ran = subprocess.run(
            command, cwd=self.folder, env=_ENVIRONMENT, capture_output=True, text=True, check=False
        )
        said = (ran.stdout + ran.stderr).strip()
        if ran.returncode:
            raise ToolError(said.partition("\n\n")[0])
        return said

    def create(self) -> None:
        self.folder.mkdir()
        self._run("git", "init", "--initial-branch=main")
        for path, text in (_TEXTS | _PROGRAMS).items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_text(text, encoding="utf-8")
        (self.folder / ".git/hooks/commit-msg").chmod(0o755)
        self._run("git", "add", ".")
        self.commit("chore: begin")
        self._run("git", "init", "--bare", "../remote.git")
        self._run("git", "remote", "add", "origin", "../remote.git")


def environment() -> Environment:
    tasks = [Task(text, partial(_scene, done)) for text, done in CHORES]
    half = len(tasks) // 2
    return Environment(
        "Repository", INSTRUCTIONS, _read, ["\n"], TURNS, tasks[:half], tasks[half:], PRIMER
    )


@contextmanager
def _scene(done: Check) -> Iterator[Checkout]:
    with tempfile.TemporaryDirectory(prefix="thence-bench-") as folder:
        checkout = Checkout(Path(folder, "work"), done)
        checkout.create()
        yield checkout


def _name(text: str) -> str:
    """Never an option, a variable, a URL or a path that leaves the folder."""
    if not _NAME.fullmatch(text):
        raise ToolError(f"not a valid name: {text}")
    return text


def _read(reply: str) -> ToolCall | None:
    """The first call, if it fits its tool."""
    found = _CALL.search(reply)
    try:
        match ast.parse(found[0] if found else "", mode="eval").body:
            case ast.Call(func=ast.Name(id=tool), args=given, keywords=named):
                values = {str(each.arg): ast.literal_eval(each.value) for each in named}
                signature = inspect.signature(partial(getattr(Checkout, tool), None))
                bound = signature.bind(*map(ast.literal_eval, given), **values).arguments
                return ToolCall(name=tool, arguments={k: str(v) for k, v in bound.items()})
    except (SyntaxError, ValueError, TypeError):
        pass
    return None
