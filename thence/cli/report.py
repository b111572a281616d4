"""`thence report`."""

import json
from collections.abc import Callable
from typing import Annotated

import typer

from thence.cli.lessons import show_holdout
from thence.cli.options import AsJson, Namespace, User, open_client
from thence.cli.output import brief, count, note, print_json, print_table, safe, say, when
from thence.schemas.overview import FailureCause, Overview, RunFigures, RunMeasure

_MEASURES: dict[RunMeasure, tuple[str, Callable[[float], str]]] = {
    "success_rate": ("Run success", "{:.0%}".format),
    "failed_calls_per_run": ("Failed calls per run", "{:.2f}".format),
    "tokens_per_run": ("Tokens per run", "{:,.0f}".format),
}
_VERDICTS = {
    "better": ("better", "green"),
    "worse": ("worse", "red"),
    "unclear": ("no clear change", "dim"),
}
_PLACES = {"tool": "Add to the tool's description", "prompt": "Add to the prompt"}
_UNFIXED = {
    "mistake": "No lesson says yet what prevents it.",
    "outage": "The service was away, so no wording prevents it.",
    "report": "The call ran and reported something, as a red test does. That needs no fix.",
}
_BARS = "▁▂▃▄▅▆▇█"


def report(
    days: Annotated[int, typer.Option(help="The length of each period.")] = 7,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it ends (ISO 8601; default UTC).")
    ] = None,
    actor: Annotated[str | None, typer.Option(help="Only this agent's runs.")] = None,
    causes: Annotated[int, typer.Option(help="How many causes of failure to show.")] = 10,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Compare this period's runs with the last's, and say what to fix first."""
    with open_client(namespace, user) as client:
        found = client.overview(days, until=until, actor=actor, causes=causes)
    if as_json:
        print_json(found)
    elif found.current.runs or found.previous.runs or found.undated.runs:
        _show_figures(found)
        if found.holdout:
            say()
            show_holdout(found.holdout)
        _show_causes(found)
    elif until or actor or user:
        note("No such runs.")
    else:
        note("No runs. Record one, or publish a log with `thence publish FILE`.")


def _show_figures(found: Overview) -> None:
    groups: dict[str, RunFigures] = {}
    if found.chart:
        say(safe(f"{when(found.current.start)} to {when(found.current.end)} UTC", "bold blue"))
        groups = {">This period": found.current, ">The one before": found.previous}
    if found.undated.runs:
        groups[">Undated"] = found.undated

    def row(measure: RunMeasure) -> list[object]:
        title, written = _MEASURES[measure]
        values = (getattr(group, measure) for group in groups.values())
        change = found.changes.get(measure)
        verdict = safe(*_VERDICTS[change.verdict]) if change else ""
        chart = _chart([getattr(step, measure) for step in found.chart])
        trend = [verdict, chart] if found.chart else []
        return [title, *("-" if value is None else written(value) for value in values), *trend]

    runs = ["Runs", *(f"{group.runs:,}" for group in groups.values())]
    trend = ["Change", "Both periods"] if found.chart else []
    print_table(["", *groups, *trend], [runs, *map(row, _MEASURES)], whole=trend[1:])
    if found.undated.runs:
        say("Undated runs have no time of their own, so they show no trend.")
    if found.one_run_in > 1:
        say(f"There are many runs, so these counts are of one in {found.one_run_in:,}.")


def _chart(values: list[float | None]) -> str:
    """A bar for each step, from zero. A step with no value is a dot."""
    top = max(filter(None, values), default=1)
    bars = ("·" if v is None else _BARS[round(v / top * (len(_BARS) - 1))] for v in values)
    return "".join(bars) if any(value is not None for value in values) else ""


def _show_causes(found: Overview) -> None:
    say()
    say(safe("What to fix first", "bold blue"))
    for rank, cause in enumerate(found.causes, 1):
        say(safe(f"{rank}. {cause.tool}: {cause.error}", "bold"))
        say(f"   {_wasted(cause)}")
        for call in cause.examples[:1]:
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            said = f"{call.tool} {arguments}" if call.arguments is not None else call.content
            say("   For example: ", brief(said), safe(f"  (run {call.run_id})", "dim"))
        for fix in cause.fixes:
            covers = f"  (covers {fix.share:.0%})" if fix.share else ""
            covers += "" if fix.lesson_id else "  (no lesson says more yet)"
            say(f"   {_PLACES[fix.place]}: ", safe(fix.text, "green"), safe(covers, "dim"))
        if not cause.fixes:
            say(safe(f"   {_UNFIXED[cause.nature]}", "dim"))
    if not found.total_causes:
        say("No call failed in this period.")
    elif rest := found.total_causes - len(found.causes):
        say(f"And {count(rest, 'lesser cause')}. `--causes` shows more.")


def _wasted(cause: FailureCause) -> str:
    spent = f" and {count(cause.tokens, 'token')}" if cause.tokens else ""
    ended = f", of which {cause.failed_runs:,} failed" if cause.failed_runs else ""
    verb = "Took" if cause.nature == "report" else "Wasted"
    text = f"{verb} {count(cause.calls, 'call')}{spent} in {count(cause.runs, 'run')}{ended}."
    if cause.previous_calls is None:
        return text
    return f"{text} The period before: {count(cause.previous_calls, 'call')}."
