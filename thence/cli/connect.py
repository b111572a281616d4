"""`thence connect` and `thence proxy`."""

from typing import Annotated

import typer

from thence.cli.options import User
from thence.cli.output import say

_Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="Defaults to THENCE_NAMESPACE, else the project's own."),
]


def connect(
    agent: Annotated[str, typer.Argument(help="claude-code or codex.")],
    namespace: _Namespace = None,
    user: User = None,
    local: Annotated[
        bool, typer.Option("--local", help="Use .claude/settings.local.json, which is only yours.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the hooks out again.")] = False,
) -> None:
    """Add Thence's hooks to this project's settings for a coding agent."""
    from thence.hooks.connect import connect

    say(connect(agent, namespace=namespace, user=user, local=local, undo=undo))


def proxy() -> None:
    """Stand in for an MCP server: record its tool calls, and advise on them."""
    from thence.proxy import main

    main(["--help"])  # it is here to be listed: `thence.__main__` runs it without loading the rest
