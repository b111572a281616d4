"""Commands about examples: `examples`, `teach` and `mark`."""

import json
from typing import Annotated, Any, Literal

import typer

from thence.cli.options import AsJson, Limit, Namespace, Offset, User, open_client
from thence.cli.output import count, note, print_json, safe, say
from thence.schemas.errors import InvalidInputError
from thence.schemas.examples import Example, ExampleKind

_TITLES = {"approved": "Approved", "drawn": "Drawn from successful runs", "habit": "Habits"}
_CALL = """'{"name": "sql", "arguments": {"query": "SELECT 1"}}'"""


def examples(
    kind: Annotated[
        ExampleKind | None, typer.Option(case_sensitive=False, help="Only these.")
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """List the examples that agents are given. `thence forget ID` removes one."""
    with open_client(namespace, user) as client:
        found = client.examples(kind, limit=limit, offset=offset)
    if as_json:
        print_json(found)
        return
    for each_kind, title in _TITLES.items():
        if some := [example for example in found if example.kind == each_kind]:
            say(safe(title, "bold blue"))
            for example in some:
                _show(example)
            say()
    if not found:
        note("No examples. They are drawn from runs that succeeded, and `thence teach` adds one.")


def teach(
    calls: Annotated[
        list[str], typer.Argument(metavar="CALL...", help=f"In order, each as JSON: {_CALL}")
    ],
    task: Annotated[str | None, typer.Option(help="The task that these calls do.")] = None,
    run_id: Annotated[
        str | None, typer.Option("--run", help="Mark this run wrong, and use its task.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--everyone", help="Show the correction of a user's run to all users.")
    ] = False,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Approve an example: the calls that do a task, or that a run should have made."""
    given = [call for text in calls for call in _parsed(text)]
    with open_client(namespace, user) as client:
        if run_id is not None:
            example = client.correct_run(run_id, given, task=task, everyone=everyone)
        elif task is None:
            raise InvalidInputError("Say what the calls are for, with --task or --run.")
        elif everyone and user:
            raise InvalidInputError("Give --user or --everyone, not both.")
        else:
            example = client.add_example(task, given)
    if as_json:
        print_json(example)
    else:
        _show(example)


def mark(
    run_id: Annotated[str, typer.Argument(metavar="RUN", help="As `thence runs` lists it.")],
    verdict: Annotated[Literal["right", "wrong"], typer.Argument(case_sensitive=False)],
    namespace: Namespace = None,
    user: User = None,
) -> None:
    """Say whether a run did its task. Only those that did become examples."""
    with open_client(namespace, user) as client:
        client.mark_run(run_id, verdict == "right")
    say(f"{run_id} is marked {verdict}.")


def _parsed(text: str) -> list[Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"CALL must be JSON, such as {_CALL}: {error}") from None
    return value if isinstance(value, list) else [value]


def _show(example: Example) -> None:
    say("- ", f"To {example.task}" if example.kind == "habit" else example.task)
    for call in example.calls:
        say(f"    {call}")
    remarks = [
        example.id,
        example.user_id and f"only for {example.user_id}",
        example.runs and f"worked in {count(example.runs, 'run')}",
        example.later_runs
        and f"{example.later_failures:,} of {count(example.later_runs, 'later run')} failed",
    ]
    say(safe(f"  {'; '.join(remark for remark in remarks if remark)}", "dim"))
