"""`thence connect`: adds the hook to a project's settings for a coding agent, or takes it out."""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from thence.hooks import PER_USER
from thence.hooks.projects import namespace_of, project_root, user_file, write_private
from thence.schemas.errors import InvalidInputError

_EVENTS = {
    "SessionStart": "compact",
    "UserPromptSubmit": None,
    "PreToolUse": "*",
    "PostToolUse": "*",
    "SubagentStart": None,
    "SubagentStop": None,
    "Stop": None,
}
"""Each with its matcher."""
_AGENTS = {
    "claude-code": (".claude/settings.json", _EVENTS | {"PostToolUseFailure": "*"}),
    "codex": (".codex/hooks.json", _EVENTS),
}
_PERSONAL = ".claude/settings.local.json"
_TIMEOUT_SECONDS = 10
"""The hook gives up sooner by itself."""
_OURS = re.compile(r"""(?:\A|[\s/])thence['"]? hook(?:\s|\Z)""")


def connect(
    agent: str,
    *,
    namespace: str | None = None,
    user: str | None = None,
    local: bool = False,
    undo: bool = False,
) -> str:
    """Change the settings of the project that the current folder is in. Returns what to tell."""
    agent = agent.strip().lower()
    if agent not in _AGENTS:
        raise InvalidInputError(f"the agent must be {' or '.join(_AGENTS)}")
    if local and agent == "codex":
        raise InvalidInputError("--local is for claude-code: Codex has no personal settings file")
    root = project_root(Path.cwd())
    if root == Path.home().resolve():
        raise InvalidInputError("run this in a project: the settings here hold for every project")
    name, events = _AGENTS[agent]
    namespace = namespace or os.environ.get("THENCE_NAMESPACE")  # the agent may start without it
    path = root / (_PERSONAL if local else name)
    text, settings = _read(path)
    found = _remove(settings)
    if undo and not found:
        return f"{path} has no hook of Thence's."
    user = _user(root, user, undo)
    for event, matcher in () if undo else events.items():
        hook = {"type": "command", "command": _command(namespace, per_user=bool(user))}
        group = {"matcher": matcher} if matcher else {}
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        groups.append(group | {"hooks": [hook | {"timeout": _TIMEOUT_SECONDS}]})
    _write(path, settings, text)
    if undo:
        return f"Took Thence's hooks out of {path}."
    namespace = namespace or namespace_of(root)
    trust = " Codex asks you to trust them first." if agent == "codex" else ""
    told = [
        f"Added Thence's hooks to {path}.{trust}",
        f"They use the namespace {namespace}: see `thence lessons -n {shlex.quote(namespace)}`.",
    ]
    if user:
        told += [
            f"Here they act for {user}, as {user_file(root)} says.",
            f"For a teammate they do nothing until `thence connect {agent} --user ID` is run.",
        ]
    return "\n".join(told)


def _user(root: Path, given: str | None, undo: bool) -> str | None:
    """Who works on the project here. Once named they stay so, lest their prompts become shared."""
    path = user_file(root)
    if given is not None and not given.strip():
        raise InvalidInputError("the user's id must not be empty")
    try:
        if given and not undo:
            write_private(path, given.strip())
        return path.read_text("utf-8") if path.exists() else None
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}") from None


def _command(namespace: str | None, per_user: bool) -> str:
    """By full path, since the agent's PATH may lack this environment, and harmless without it."""
    script = Path(sys.executable).with_name("thence")
    words = [str(script)] if script.exists() else [sys.executable, "-m", "thence"]
    words += ["hook", *(["--namespace", namespace] if namespace else [])]
    return shlex.join([*words, *([PER_USER] if per_user else [])]) + " || true"


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        settings = json.loads(text) if text.strip() else {}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{path} cannot be read, and was left alone: {error}") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(each, list) for each in hooks.values()):
        raise InvalidInputError(f"{path} was left alone: `hooks` must be an object of lists")
    return text, settings


def _remove(settings: dict[str, Any]) -> bool:
    """Take out Thence's hooks, and whatever held only those. Returns whether there were any."""
    hooks, found = settings.get("hooks", {}), False
    for event, groups in list(hooks.items()):
        for group in [
            g for g in groups if isinstance(g, dict) and isinstance(g.get("hooks"), list)
        ]:
            others = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if others != group["hooks"]:
                group["hooks"], found = others, True
                if not others:
                    groups.remove(group)
                if not groups:
                    del hooks[event]
    if found and not hooks:
        del settings["hooks"]
    return found


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))


def _write(path: Path, settings: dict[str, Any], before: str) -> None:
    """All at once, since a running agent watches the file, and in the indentation that it had."""
    indent = re.search(r"\n([ \t]+)", before)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    target = path.resolve()
    draft = target.with_name(f"{target.name}.new")
    try:
        if not settings and not path.is_symlink():
            path.unlink()
            return
        target.parent.mkdir(exist_ok=True)
        draft.write_text(text, "utf-8", "backslashreplace")
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}") from None


def main(argv: list[str]) -> int:
    """The command as the light client has it."""
    parser = argparse.ArgumentParser("thence connect", description=__doc__)
    parser.add_argument("agent", help=" or ".join(_AGENTS))
    parser.add_argument("-n", "--namespace", help="instead of the project's own")
    parser.add_argument("-u", "--user", help="record and advise for this user, on this machine")
    parser.add_argument("--local", action="store_true", help=f"use {_PERSONAL}")
    parser.add_argument("--undo", action="store_true", help="take the hooks out again")
    try:
        print(connect(**vars(parser.parse_args(argv))))
    except InvalidInputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
