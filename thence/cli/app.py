"""The table of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from thence.cli import (
    backtest,
    backup,
    conclusions,
    connect,
    dead_letters,
    demo,
    lessons,
    memories,
    publish,
    questions,
    report,
    review,
    rules,
    runs,
    serve,
    stack,
    status,
    teaching,
)
from thence.cli.output import note, safe

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_add(
    "Get started",
    demo.demo,
    backtest.backtest,
    stack.up,
    stack.down,
    status.status,
    connect.connect,
    connect.proxy,
)
_add(
    "Remember and ask",
    publish.publish,
    questions.ask,
    questions.search,
    questions.context,
    questions.watch,
)
_add("Lessons", lessons.lessons, lessons.check, lessons.remedy, lessons.mute)
app.add_typer(rules.rules, name="rules", rich_help_panel="Lessons")
app.add_typer(review.review, name="review", rich_help_panel="Lessons")
_add("Examples", teaching.examples, teaching.teach, teaching.mark)
_add("Look back", report.report, questions.tools, runs.runs, runs.replay)
_add("Conclusions", conclusions.derived, conclusions.why, conclusions.reflect)
_add("Memories and users", memories.memories, memories.users, memories.correct, memories.forget)
_add(
    "Operate",
    dead_letters.dead_letters,
    backup.export,
    backup.backup,
    backup.restore,
    backup.reindex,
)
app.add_typer(serve.keys, name="keys", rich_help_panel="Operate")
_add("Run one process", stack.worker, stack.beat, serve.serve, serve.mcp)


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
    from thence.pipeline.settings import Settings

    for given, meant in Settings.misspelt().items():
        note(safe("warning: ", "bold yellow"), f"{given} is not a setting. Did you mean {meant}?")
