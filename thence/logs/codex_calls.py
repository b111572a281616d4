"""How a call of Codex's went, pieced together from the places where a rollout says so.

The output that the model was shown may have an exit code, or only the id of a process that is still
running. The code is then in the output of a later poll, or in an item that reports the end.
"""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from thence.logs.content import tool_output
from thence.logs.fields import Fields, dig, first, text_of, whole_number
from thence.logs.transcripts import Transcript
from thence.schemas.chat import content_text, parse_arguments
from thence.schemas.failures import exit_error
from thence.schemas.refusals import REFUSED, is_refusal

SHELL = "shell"
"""Codex has given its shell tool many names. They are one tool here, so its lessons add up."""
SCRIPT = "exec"
"""In code mode, the model makes its calls from a script that this tool runs."""

_SHELLS = (SHELL, "shell_command", "exec_command", "local_shell", "container.exec")
_HEAD = r"(?:(?!Output:)[A-Z][^\n]{0,80}\n){0,3}?"
_PROCESS = re.compile(
    rf"\A{_HEAD}(?:(?:Exit code:|Process exited with code) (?P<code>-?\d{{1,10}})"
    rf"|Process running with session ID (?P<id>\S+))\n?(?:{_HEAD}Output:\n?)?"
)
_SANDBOXED = re.compile(
    r"\Afailed in sandbox[^\n]*?exit code: (?P<code>-?\d{1,10}), stdout: (?:, stderr: )?"
)
_NOT_RUN = re.compile(
    r"\A(?:[\w ]{0,30}(?:rejected|blocked) by |patch rejected|script failed|failed in sandbox"
    r"|failed to parse function|execution error|unsupported call|command timed out"
    r"|approval policy is|automatic approval review denied"
    r"|\w+ (?:verification )?failed(?::| for ))",
    re.IGNORECASE,
)
_REJECTED = re.compile(r'Rejected\(\\*"[\w ]*rejected by user')
"""A person's refusal, deep inside the error that it caused."""


class Shown(NamedTuple):
    """An output that the model was shown, without Codex's wrapping."""

    output: Any
    code: int | None = None
    process: str | None = None
    """The id of the command's process, if that is still running."""
    failed: bool = False
    """Whether it says, with no exit code, that the call did not go through."""


def read_output(output: Any) -> Shown:
    fields = parse_arguments(output)
    if isinstance(fields, dict) and isinstance(fields.get("success"), bool) and "content" in fields:
        inner = read_output(fields["content"])
        return inner._replace(failed=inner.failed or not fields["success"])
    if isinstance(code := dig(fields, "metadata", "exit_code"), int):
        return Shown(text_of(fields.get("output")), code)
    text = content_text(output)
    if found := _PROCESS.match(text) or _SANDBOXED.match(text):
        code = int(found["code"]) if found["code"] else None
        return Shown(text[found.end() :], code, found.groupdict().get("id"))
    failed = bool(_NOT_RUN.match(text)) or is_refusal(text)
    return Shown(REFUSED if failed and _REJECTED.search(text) else output, failed=failed)


@dataclass
class CodexCall:
    name: Any
    shown: list[Shown] = field(default_factory=list)
    """Its own output, and then that of each poll of its process."""
    ending: Fields = field(default_factory=dict)
    """The item that reported its end."""

    def result(self) -> tuple[Any, bool | None]:
        """What it gave, and whether it failed. None if that is not known, or not yet."""
        last = self.shown[-1] if self.shown else Shown(None)
        printed = last.output
        if len(self.shown) > 1:
            printed = "".join(content_text(each.output) for each in self.shown)
        status = text_of(self.ending.get("status")).lower()
        code = whole_number(self.ending.get("exit_code"))
        if last.failed and (not self.ending or is_refusal(content_text(printed))):
            return printed, True
        if status == "declined":
            return REFUSED, True
        if last.code is None:
            printed = _printed(self.ending) or printed
        if isinstance(code := last.code if code is None else code, int):
            return (exit_error(code, content_text(printed)), True) if code else (printed, False)
        if status == "failed" or dig(self.ending, "result", "isError") is True:
            return printed, True
        return printed, False if status == "completed" else None

    def settle(self, transcript: Transcript, step: Fields) -> None:
        """Give the call's step its result. One whose end the rollout may yet show stays open."""
        output, failed = self.result()
        took = [dig(self.ending, "duration", unit) for unit in ("secs", "nanos")]
        if all(isinstance(count, int) and count >= 0 for count in took):
            step["duration"] = took[0] + took[1] / 1e9
        # Only its exit code says how a command went: it may have printed a log that is all errors.
        if failed is None and (self.name in (SHELL, SCRIPT) or not self.shown):
            step["output"] = output
        else:
            transcript.answer(step, output, failed)


def _printed(ending: Fields) -> Any:
    if (content := dig(ending, "result", "content")) is not None:
        return tool_output(content, lambda _: None)
    streams = "\n".join(filter(None, (text_of(ending.get(key)) for key in ("stdout", "stderr"))))
    return ending.get("aggregated_output") or streams or dig(ending, "error", "message")


def reported_call(ending: Fields) -> tuple[str, Any] | None:
    """The tool and the arguments of the call that an item reports, if it reports the model's."""
    match ending.get("type"):
        case "CommandExecution" if "command" in ending:
            return plain_call(SHELL, {"command": ending["command"]})
        case "McpToolCall":
            return f"mcp__{ending.get('server')}__{ending.get('tool')}", ending.get("arguments")
        case "FileChange":
            return "apply_patch", {"changes": ending.get("changes")}
    return None


def plain_call(name: Any, given: Any) -> tuple[Any, Any]:
    """A call's tool and arguments, with a shell's command as one line under `command`."""
    arguments = parse_arguments(given)
    if name not in _SHELLS or not isinstance(arguments, dict):
        return name, arguments
    others = {key: arguments[key] for key in arguments if key not in ("command", "cmd", "type")}
    return SHELL, {"command": _command_line(first(arguments, "command", "cmd")), **others}


def _command_line(command: Any) -> Any:
    """`["bash", "-lc", "make lint"]` is `make lint`."""
    if not isinstance(command, list):
        return command
    match words := [text_of(word) for word in command]:
        case [shell, "-c" | "-lc", script] if PurePosixPath(shell).name.endswith("sh"):
            return script
        case [_, *_, "-Command", script]:
            return script
    return shlex.join(words)
