"""`thence runs` and `thence replay`."""

from typing import Annotated

import typer

from thence.cli.options import AsJson, Limit, Namespace, Offset, open_client
from thence.cli.output import brief, note, out, print_json, print_table, safe, when

_TASK_WIDTH = 60
_OUTCOMES = {True: ("success", "green"), False: ("failure", "red"), None: ("-", "")}


def runs(
    limit: Limit = None, offset: Offset = 0, namespace: Namespace = None, as_json: AsJson = False
) -> None:
    """List the runs and conversations."""
    with open_client(namespace) as client:
        found = client.runs(limit=limit, offset=offset)
    if as_json:
        print_json(found)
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


def replay(
    run: Annotated[str, typer.Argument(help="A run's id, as `thence runs` lists it.")],
    detailed: Annotated[
        bool, typer.Option("--detailed", help="Add the model's input, and shorten nothing.")
    ] = False,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Show a run: its task, plans, calls, results, errors, time and tokens."""
    from thence.timeline import AgentLogger

    with open_client(namespace) as client:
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
