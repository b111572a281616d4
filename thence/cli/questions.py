"""Commands that ask: `ask`, `search`, `context`, `watch` and `tools`."""

from datetime import datetime
from typing import Annotated, Any

import typer
from pydantic import TypeAdapter, ValidationError

from thence.cli import views
from thence.cli.constraints import constraint_flags, make_query, tuning_flags
from thence.cli.options import AsJson, Limit, Namespace, Offset, Timeout, User, open_client
from thence.cli.output import note, print_json, print_table, say, spinner
from thence.schemas.base import Time
from thence.schemas.errors import InvalidInputError, NotFoundError
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery


@constraint_flags
@tuning_flags
def ask(
    question: Annotated[str, typer.Argument(help="In plain words, quoted.")],
    constraints: ReasoningConstraints,
    tuning: dict[str, Any],
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
    timeout: Timeout = 120,
) -> None:
    """Answer a question, and show the stages and the evidence."""
    query = make_query(question, constraints, tuning)
    with open_client(namespace, user) as client, spinner("Reasoning"):
        trace = client.reason(query, timeout=timeout)
    if as_json:
        print_json(trace)
    else:
        views.show_trace(trace)


@constraint_flags
def search(
    text: Annotated[str, typer.Argument(help="What to look for, quoted.")],
    constraints: ReasoningConstraints,
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many.")] = 10,
    offset: Offset = 0,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
    timeout: Timeout = 30,
) -> None:
    """Find the memories that bear on some text."""
    with open_client(namespace, user) as client:
        hits = client.search(text, limit, constraints, offset=offset, timeout=timeout)
    if as_json:
        print_json(hits)
    elif hits:
        views.show_hits(hits)
    else:
        note(f"Nothing found in namespace {client.namespace}.")


@constraint_flags
def context(
    task: Annotated[str, typer.Argument(help="What the agent is about to do, quoted.")],
    constraints: ReasoningConstraints,
    max_tokens: Annotated[int, typer.Option(min=0, help="The most that it may take.")] = 1000,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
    timeout: Timeout = 30,
) -> None:
    """Show what an agent would be told as it begins a task."""
    with open_client(namespace, user) as client:
        block = client.context(task, max_tokens, constraints, timeout=timeout, strict=True)
    if as_json:
        print_json({"context": block})
    elif block:
        say(block)
    else:
        note("It would be told nothing.")


@constraint_flags
@tuning_flags
def watch(
    constraints: ReasoningConstraints,
    tuning: dict[str, Any],
    question: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop watching it.")] = False,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Keep a question answered in the background, or list those that are."""
    if remove and question is None:
        raise InvalidInputError("--remove needs the question. `thence watch` lists them.")
    with open_client(namespace, user) as client:
        if question is not None:
            query = make_query(question, constraints, tuning)
            if not remove:
                client.watch(query)
            elif not client.unwatch(query):
                raise NotFoundError(
                    "that question, with those flags, is not watched. `thence watch` lists them."
                )
        watched = client.watches()
    if as_json:
        print_json(watched)
    elif question is not None:
        say("No longer watching: " if remove else "Watching: ", question)
    elif watched:
        print_table(["question", "with"], ((query.goal, _flags(query)) for query in watched))
    else:
        note('No question is watched. Add one with `thence watch "QUESTION"`.')


def tools(
    tool: Annotated[str | None, typer.Argument(help="Show only this tool.")] = None,
    actor: Annotated[str | None, typer.Option(help="Count only this actor's calls.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Count from then (ISO 8601; default UTC).")
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Show how each tool has done, and its kinds of failure."""
    start = _time(since) if since is not None else None
    with open_client(namespace, user) as client:
        stats = client.tool_stats(tool, actor, start, limit=limit, offset=offset)
    if as_json:
        print_json(stats)
    elif stats:
        views.show_tools(stats)
    else:
        note(f"No such tool calls in namespace {client.namespace}. `thence publish` reads logs.")


def _flags(query: ReasoningQuery) -> str:
    fields = query.model_dump(mode="json", exclude_defaults=True, exclude={"goal"})
    fields |= fields.pop("constraints", {})
    return ", ".join(f"{name}={value}" for name, value in fields.items())


def _time(text: str) -> datetime:
    try:
        return TypeAdapter[datetime](Time).validate_python(text)
    except ValidationError as error:
        raise InvalidInputError.from_validation(error, "--since") from None
