"""`thence review`: lessons that wait for a person's decision."""

import json
from typing import Annotated

import typer

from thence.cli.options import AsJson, Namespace, open_client
from thence.cli.output import note, print_json, safe, say
from thence.cli.rules import show_preview
from thence.schemas.errors import InvalidInputError

review = typer.Typer(help="Hold new lessons as pending, and approve or reject them.")

_Id = Annotated[str, typer.Argument(metavar="ID", help="From `thence review` or `thence lessons`.")]


@review.callback(invoke_without_command=True)
def pending(context: typer.Context, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """With no command: list the pending lessons, and what each would have stopped."""
    if context.invoked_subcommand:
        if namespace or as_json:
            raise InvalidInputError(f"Put the options after `{context.invoked_subcommand}`.")
        return
    with open_client(namespace) as client:
        queue = client.review()
    if as_json:
        print_json(queue)
        return
    for each in queue.pending:
        say("- ", each.lesson.text)
        whose = f"; learned from {each.lesson.user_id} alone" * bool(each.lesson.user_id)
        say(safe(f"  {each.lesson.id}{whose}", "dim"))
        if each.shadow and each.shadow.calls:
            say(safe("  In shadow since it was drawn:", "dim"))
            show_preview(each.shadow)
    if not queue.pending:
        note("No lesson is pending.")
    if not queue.holding:
        note("New lessons go live by themselves. `thence review on` holds them for approval.")


@review.command()
def on(namespace: Namespace = None) -> None:
    """Hold lessons that are drawn from now on, until they are approved."""
    with open_client(namespace) as client:
        client.hold_lessons(True)
    say("New lessons now wait for approval. Those in force stay so.")


@review.command()
def off(namespace: Namespace = None) -> None:
    """Let new lessons, and those that are waiting, go live by themselves."""
    with open_client(namespace) as client:
        client.hold_lessons(False)
    say("Lessons now go live by themselves. Correlations still wait for approval.")


@review.command()
def approve(
    lesson_id: _Id,
    text: Annotated[str | None, typer.Option("--text", help="Reword it.")] = None,
    when: Annotated[
        list[str] | None,
        typer.Option("--when", metavar="JSON", help="Narrow it by a further test. Repeatable."),
    ] = None,
    own: Annotated[
        bool, typer.Option("--own-user", help="Keep one user's lesson for that user alone.")
    ] = False,
    namespace: Namespace = None,
) -> None:
    """Put a lesson in force, for every user."""
    try:
        tests = [json.loads(each) for each in when or ()]
    except ValueError as error:
        example = '{"kind": "is", "argument": "env", "values": ["prod"]}'
        raise InvalidInputError(f"--when must be JSON, such as '{example}': {error}") from None
    with open_client(namespace) as client:
        lesson = client.approve(lesson_id, text=text, when=tests, everyone=not own)
    say(f"Approved for {lesson.user_id or lesson.audience}: ", lesson.text)


@review.command()
def reject(lesson_id: _Id, namespace: Namespace = None) -> None:
    """Keep a lesson from every agent, however often it is drawn again."""
    with open_client(namespace) as client:
        say("Rejected: ", client.reject(lesson_id).text)


@review.command()
def reopen(lesson_id: _Id, namespace: Namespace = None) -> None:
    """Take back the decision on a lesson."""
    with open_client(namespace) as client:
        lesson = client.reopen(lesson_id)
    say(f"{lesson.id} is {'pending' if lesson.review else 'in force as it was drawn'}.")
