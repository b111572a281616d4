"""Commands about lessons: `lessons`, `mute`, `check` and `remedy`."""

import json
from typing import Annotated, Any

import typer

from thence.cli.options import AsJson, Namespace, RulesPath, User, open_client
from thence.cli.output import count, note, print_json, print_table, safe, say
from thence.schemas.errors import InvalidInputError
from thence.schemas.lessons import Advice, Effect, Gap, Holdout, Lesson

_Tool = Annotated[str, typer.Argument(metavar="TOOL", help="The name of the tool.")]
_Arguments = Annotated[str, typer.Argument(metavar="[ARGUMENTS]", help="As JSON.")]
_RunId = Annotated[str | None, typer.Option("--run", help="The run so far. By default, none.")]

DOOMED = 3
"""Apart from 1 and 2, so that a script can tell a bad call from a check that could not be made."""

_TITLES = {
    "precondition": "Preconditions",
    "correlation": "Calls that go with a failed run",
    "remedy": "Remedies",
    "failure": "Recurring failures with no known remedy",
    "observation": "Observations",
}


def lessons(namespace: Namespace = None, user: User = None, as_json: AsJson = False) -> None:
    """List what has been learned, what followed each piece of advice, and any holdout trial."""
    with open_client(namespace, user) as client:
        learned, trial = client.lessons(), None if user else client.holdout()
    if as_json:
        print_json({"lessons": learned, "holdout": trial})
        return
    for kind, title in _TITLES.items():
        if some := [lesson for lesson in learned if lesson.kind == kind]:
            say(safe(title, "bold blue"))
            for lesson in some:
                _show_lesson(lesson)
            say()
    if not learned:
        note("No lessons yet. They are drawn from failed calls; `thence reflect` looks now.")
    if trial:
        show_holdout(trial)


def mute(
    lesson_id: Annotated[str, typer.Argument(metavar="ID", help="From `thence lessons`.")],
    undo: Annotated[bool, typer.Option("--undo", help="Give it to agents again.")] = False,
    namespace: Namespace = None,
) -> None:
    """Stop giving a lesson to agents."""
    with open_client(namespace) as client:
        (client.unmute if undo else client.mute)(lesson_id)
    say(f"{lesson_id} is {'no longer ' * undo}muted.")


def check(
    tool: _Tool,
    arguments: _Arguments = "{}",
    run_id: _RunId = None,
    namespace: Namespace = None,
    user: User = None,
    rules: RulesPath = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help=f"Exit with {DOOMED} if the call would be stopped.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a call is likely to fail, and why."""
    call = {"name": tool, "arguments": _parsed(arguments)}
    with open_client(namespace, user, rules) as client:
        if rules is None:
            client.lessons(limit=1)  # raises if the stack is down, and says why
        advice = client.check(call, run_id=run_id, strict=rules is None)
    _show_advice(advice, "No lesson speaks against it.", as_json)
    if exit_code and advice and advice.action != "advise":
        raise typer.Exit(DOOMED)


def remedy(
    tool: _Tool,
    error: Annotated[str, typer.Option("--error", help="What the call failed with.")],
    arguments: _Arguments = "{}",
    run_id: _RunId = None,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Say what mended a failure like this one before."""
    call = {"name": tool, "arguments": _parsed(arguments), "status": "error", "error": error}
    with open_client(namespace, user) as client:
        client.lessons(limit=1)  # raises if the stack is down, which `remedy` would keep quiet
        _show_advice(client.remedy(call, run_id=run_id), "No remedy is known.", as_json)


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except ValueError as error:
        raise InvalidInputError(
            f"""ARGUMENTS must be JSON, such as '{{"unit": "px"}}': {error}"""
        ) from None


def _show_advice(advice: Advice | None, otherwise: str, as_json: bool) -> None:
    if as_json:
        print_json(advice)
    elif advice:
        say(advice.text, safe(f"  {advice.lesson_id}", "dim"))
    else:
        note(otherwise)


def _show_lesson(lesson: Lesson) -> None:
    say("- ", lesson.text)
    remarks = [
        lesson.id,
        *["muted"] * lesson.muted,
        *filter(None, [lesson.review]),
        *_followed(lesson.effect),
    ]
    say(safe(f"  {'; '.join(remarks)}", "dim"))


def _followed(effect: Effect) -> list[str]:
    parts = {
        "given": effect.given,
        "stopped the call": effect.stopped,
        "heeded, then succeeded": effect.heeded_succeeded,
        "heeded, then failed": effect.heeded_failed,
        "overridden, then succeeded": effect.overridden_succeeded,
        "overridden, then failed": effect.overridden_failed,
        "not called again": effect.dropped,
    }
    return [f"{label} {count(times, 'time')}" for label, times in parts.items() if times]


def show_holdout(trial: Holdout) -> None:
    advised, held_out = trial.advised, trial.held_out
    means = {"advised": advised.failed_calls_per_run, "held_out": held_out.failed_calls_per_run}
    failed = None
    if trial.difference is not None:
        failed = Gap.parse(means | trial.model_dump(include={"difference", "interval"}))
    measures = [
        ("Succeeded", trial.success, ".0%"),
        ("Failed calls", failed, ".2f"),
        ("Calls", trial.calls, ".2f"),
        ("Tokens", trial.tokens, ",.0f"),
    ]
    groups = f": {count(advised.runs, 'run')} advised, {held_out.runs:,} held out"
    say(safe("Holdout", "bold blue"), groups)
    if rows := [[name, *_compared(each, form)] for name, each, form in measures if each]:
        print_table(["Per run", ">Advised", ">Held out", ">Difference", "95% interval"], rows)


def _compared(each: Gap, form: str) -> list[str]:
    interval = "-"
    if each.interval:
        low, high = each.interval
        interval = f"{low:+{form}} to {high:+{form}}{', may be chance' * (low <= 0 <= high)}"
    means = [f"{mean:{form}}" for mean in (each.advised, each.held_out)]
    return [*means, f"{each.difference:+{form}}", interval]
