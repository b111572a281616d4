"""`thence backtest`: what Thence would have learned from some logs, and stopped."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli.options import AsJson
from thence.cli.output import brief, count, note, print_json, safe, say, spinner
from thence.schemas.errors import InvalidInputError
from thence.schemas.lessons import Rule

if TYPE_CHECKING:
    from thence.pipeline.lessons.backtest import Replay, Warned
    from thence.pipeline.lessons.episodes import Episode

_SHOWN = 5
"""Of the stopped failures and of the false alarms."""


def backtest(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Any logs that `thence publish` reads."),
    ],
    test: Annotated[
        list[str] | None,
        typer.Option("--test", help="Replay this file, and learn from all of the others."),
    ] = None,
    error_pattern: Annotated[
        str | None,
        typer.Option("--error-pattern", metavar="REGEX", help="As for `thence publish`."),
    ] = None,
    format: Annotated[str | None, typer.Option("--format", help="Detected by default.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every warning.")] = False,
    as_json: AsJson = False,
) -> None:
    """See which failures in your logs Thence would have stopped. It needs no stack."""
    from thence.pipeline.lessons.backtest import FOLDS, in_turns, learn, replay

    runs = _read(files, format, error_pattern)
    held = _read(test, format, error_pattern) if test else None
    with spinner("Learning"):
        lessons = learn(runs)
        result = replay(held, lessons) if held else in_turns(runs)
    rules = [each.rule for each in lessons if each.rule]
    if as_json:
        print_json({"runs": len(runs), "lessons": rules, **vars(result)})
        return
    tasks = len({run.task for run in runs})
    say(safe(f"Lessons from {count(len(runs), 'run')} of {count(tasks, 'task')}", "bold blue"))
    _show_rules(rules)
    _show_warnings("Failures that would have been stopped", result.stopped, everything)
    _show_warnings("False alarms", result.false_alarms, everything)
    say()
    _show_score(result)
    if not held:
        note(f"The tasks were split {FOLDS} ways, and each part replayed with the others' lessons.")
    note("A replay shows which calls would be stopped, not that a model then does better.")


def _read(paths: list[str], format: str | None, error_pattern: str | None) -> "list[Episode]":
    from thence.logs.files import read_events
    from thence.pipeline.lessons.backtest import episodes

    with spinner("Reading"):
        events, report = read_events(paths, format=format, error_pattern=error_pattern)
    for problem in report.errors:
        note(safe("left out: ", "yellow"), str(problem))
    if not (runs := episodes(events)):
        raise InvalidInputError(f"There is no tool call in {', '.join(paths)}.")
    return runs


def _show_rules(rules: list[Rule]) -> None:
    taught = [rule for rule in rules if rule.kind != "failure"]
    for rule in sorted(taught, key=lambda rule: (rule.kind, -rule.calls)):
        say("- ", rule.text)
    if not taught:
        say("None. Most lessons need the same mistake in at least three runs.")
    if unexplained := len(rules) - len(taught):
        say(safe(f"No remedy was found for {count(unexplained, 'recurring error')}.", "dim"))


def _show_warnings(title: str, warnings: "list[Warned]", everything: bool) -> None:
    if not warnings:
        return
    varied = list({each.advice.lesson_id: each for each in reversed(warnings)}.values())[::-1]
    shown = warnings if everything else varied[:_SHOWN]
    say()
    say(safe(title, "bold blue"))
    for each in shown:
        arguments = json.dumps(each.call.arguments, ensure_ascii=False)
        say("- ", brief(f"{each.call.name} {arguments}", 110), safe(f"  {each.run_id}", "dim"))
        say("  ", brief(each.advice.text.partition(": it failed")[0], 110, "dim"))
    if more := len(warnings) - len(shown):
        say(safe(f"and {more:,} more; --all lists them", "dim"))


def _show_score(result: "Replay") -> None:
    stopped, wrong = len(result.stopped), len(result.false_alarms)
    share = f" ({stopped / result.failures:.0%})" if result.failures else ""
    say(
        safe(f"Stopped {stopped:,} of {count(result.failures, 'failure')}{share}", "bold"),
        f", with {count(wrong, 'false alarm')} in {count(result.calls, 'call')}.",
    )
