"""`thence runs` and `thence replay`."""

from typing import Annotated, Any

import typer

from thence.cli.options import AsJson, Limit, Namespace, Offset, User, open_client
from thence.cli.output import brief, note, note_total, out, print_json, print_table, safe, when
from thence.schemas.selectors import RunOutcome

_TASK_WIDTH = 60
_OUTCOMES = {True: ("success", "green"), False: ("failure", "red"), None: ("-", "")}


def runs(
    text: Annotated[str | None, typer.Argument(help="Words in the run, or its id.")] = None,
    outcome: Annotated[
        RunOutcome | None, typer.Option(case_sensitive=False, help="How it ended.")
    ] = None,
    tool: Annotated[str | None, typer.Option(help="It called this tool.")] = None,
    error: Annotated[
        str | None, typer.Option(help="It met this kind of error, or one with these words.")
    ] = None,
    failed_call: Annotated[
        bool | None, typer.Option("--failed-call/--no-failed-call", help="A call failed in it.")
    ] = None,
    actor: Annotated[str | None, typer.Option(help="This actor worked in it.")] = None,
    user: Annotated[str | None, typer.Option("--user", "-u", help="It was for this user.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="From then (ISO 8601; default UTC).")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Up to then.")] = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """List the runs and conversations."""
    filters: dict[str, Any] = {"text": text, "outcome": outcome, "tool": tool, "error": error}
    filters |= {"actor": actor, "user_id": user, "since": since, "until": until}
    with open_client(namespace) as client:
        found = client.runs(**filters, failed_call=failed_call, limit=limit, offset=offset)
    if as_json:
        print_json(found)
    elif not found and (offset or failed_call is not None or any(filters.values())):
        note("No such runs.")
    elif not found:
        note("No runs. Record one, or publish a log with `thence publish FILE`.")
    else:
        rows = (
            [
                run.run_id,
                when(run.started_at),
                brief(", ".join(run.actors) or "-", _TASK_WIDTH),
                run.calls,
                run.failures,
                safe(*_OUTCOMES[run.success]),
                brief(run.task or "-", _TASK_WIDTH),
            ]
            for run in found
        )
        headers = ["Run", "Started", "Actor", ">Calls", ">Failed", "Outcome", "Task"]
        print_table(headers, rows, whole=["Run"])
        note_total(len(found), found.total, "run")


def replay(
    run: Annotated[str, typer.Argument(help="A run's id, as `thence runs` lists it.")],
    detailed: Annotated[
        bool, typer.Option("--detailed", help="Add the model's input, and shorten nothing.")
    ] = False,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Show a run: its task, plans, calls, results, errors, time and tokens."""
    from thence.timeline import AgentLogger

    with open_client(namespace, user) as client:
        memory = client.timeline(run)
    if as_json:
        print_json(
            {
                "run_id": memory.run_id,
                "system_prompt": memory.system_prompt.system_prompt,
                "steps": memory.get_full_steps() if detailed else memory.get_succinct_steps(),
                "outcome": memory.outcome,
            }
        )
    else:
        memory.replay(AgentLogger(out), detailed)
