"""The table of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from thence.cli import (
    backup,
    conclusions,
    dead_letters,
    demo,
    publish,
    questions,
    runs,
    serve,
    stack,
    status,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Get started": [demo.demo, stack.up, stack.down, status.status],
    "Remember and ask": [
        publish.publish,
        questions.ask,
        questions.search,
        questions.tools,
        runs.runs,
        runs.replay,
        conclusions.derived,
        conclusions.why,
        questions.watch,
        conclusions.reflect,
        conclusions.forget,
    ],
    "Operate": [dead_letters.dead_letters, backup.export, backup.restore, backup.reindex],
    "Run one process": [stack.worker, stack.beat, serve.serve, serve.mcp],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(serve.keys, name="keys", rich_help_panel="Operate")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"thence {version('thence')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Memory that draws conclusions. New here? Try `thence demo`."""
