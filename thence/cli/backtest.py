"""`thence backtest`: what Thence would have learned from some logs, and stopped."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli.lessons import DOOMED
from thence.cli.options import AsJson, RulesPath
from thence.cli.output import brief, count, note, print_json, report_error, safe, say, spinner
from thence.cli.rules import write_lessons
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
        typer.Argument(
            metavar="FILE...", help="Any logs that `thence publish` reads, or an export."
        ),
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
    rules: RulesPath = None,
    write: Annotated[
        Path | None,
        typer.Option(
            "--write",
            metavar="FILE",
            dir_okay=False,
            help="Save the lessons in this rules file. What people wrote there stays.",
        ),
    ] = None,
    approve: Annotated[
        list[str] | None,
        typer.Option("--approve", metavar="ID", help="With --write, save this correlation too."),
    ] = None,
    min_stopped: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help=f"Exit with {DOOMED} if less of the failures is stopped.",
        ),
    ] = None,
    max_false_alarms: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=f"Exit with {DOOMED} if there are more.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every warning.")] = False,
    as_json: AsJson = False,
) -> None:
    """See which failures in your logs Thence would have stopped. It needs no stack."""
    from thence.client.rule_sources import load_rules
    from thence.pipeline.lessons import backtest as replaying

    if approve and not write:
        raise InvalidInputError("--approve needs --write FILE, in which to save the approval.")
    given = [each.as_rule() for each in load_rules(rules).rules] if rules else []
    is_gate = min_stopped is not None or max_false_alarms is not None
    runs = _read(files, format, error_pattern, is_gate)
    held = _read(test, format, error_pattern, is_gate) if test else None
    learns = bool(write or not rules)
    with spinner("Learning"):
        lessons, pending = (
            (replaying.learn(runs), replaying.correlated(runs)) if learns else ([], [])
        )
        if rules:
            result = replaying.replay(held or runs, [], rules=given)
        else:
            result = replaying.replay(held, lessons) if held else replaying.in_turns(runs)
    learned, waiting = ([each.rule for each in some if each.rule] for some in (lessons, pending))
    if write:
        saved = write_lessons(
            write, replaying.portable(lessons), replaying.portable(pending), approve or []
        )
    if as_json:
        print_json({"runs": len(runs), "lessons": learned, "pending": waiting, **vars(result)})
    else:
        if learns:
            tasks = count(len({run.task for run in runs}), "task")
            say(safe(f"Lessons from {count(len(runs), 'run')} of {tasks}", "bold blue"))
            _show_rules(learned)
            _show_pending(waiting)
        _show_replay(result, everything)
        if not (held or rules):
            ways = replaying.FOLDS
            note(f"The tasks were split {ways} ways, each met by the others' lessons.")
        note("A replay shows which calls would be stopped, not that a model then does better.")
    if write:
        own = sum(not each.shared for each in lessons)
        left = f" Left out: {own:,} that fewer than three users or tasks share." * bool(own)
        note(f"Saved {count(saved, 'lesson')} in {write}.{left}")
    _hold_to(result, min_stopped, max_false_alarms)


def _hold_to(result: "Replay", min_stopped: float | None, max_false_alarms: int | None) -> None:
    missed, share = [], len(result.stopped) / result.failures if result.failures else 1
    if min_stopped is not None and share < min_stopped:
        missed.append(f"{share:.1%} of the failures stopped is below the least, {min_stopped:.1%}")
    if max_false_alarms is not None and (wrong := len(result.false_alarms)) > max_false_alarms:
        missed.append(f"{count(wrong, 'false alarm')} is over {max_false_alarms}")
    if missed:
        report_error("; ".join(missed))
        raise typer.Exit(DOOMED)


def _read(
    paths: list[str], format: str | None, error_pattern: str | None, whole: bool
) -> "list[Episode]":
    """With `whole`, nothing may be left out, or a missing log could meet a threshold."""
    from thence.logs.exports import exported_events, is_export
    from thence.logs.files import read_events
    from thence.pipeline.lessons.backtest import episodes

    exports = [path for path in paths if is_export(Path(path))]
    with spinner("Reading"):
        logs = [path for path in paths if path not in exports]
        events, report = read_events(logs, format=format, error_pattern=error_pattern)
        exported = (event for path in exports for event in exported_events(Path(path)))
        events += {event.id: event for event in exported}.values()
    for problem in report.errors:
        note(safe("left out: ", "yellow"), str(problem))
    if whole and report.errors:
        raise InvalidInputError("Some of the logs could not be read, so no threshold is judged.")
    if not (runs := episodes(events)):
        raise InvalidInputError(f"There is no tool call in {', '.join(paths)}.")
    return runs


def _show_pending(rules: list[Rule]) -> None:
    if rules:
        say()
        say(safe("Calls that go with a failed run", "bold blue"))
        for rule in rules:
            say("- ", rule.text, safe(f"  {rule.lesson_id}", "dim"))
        say(safe("These are correlations. `--write FILE --approve ID` puts one in force.", "dim"))


def _show_replay(result: "Replay", everything: bool) -> None:
    _show_warnings("Failures that would have been stopped", result.stopped, everything)
    _show_warnings("False alarms", result.false_alarms, everything)
    _show_warnings("Calls that would have run, with advice", result.advised, everything)
    say()
    _show_score(result)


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
