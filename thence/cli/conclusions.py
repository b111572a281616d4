"""Commands about what is believed and why: `derived`, `why`, `reflect` and `forget`."""

from typing import Annotated, Literal

import typer

from thence.cli import views
from thence.cli.constraints import parse_metadata
from thence.cli.options import AsJson, Limit, Namespace, Offset, Timeout, open_client
from thence.cli.output import count, note, print_json, say, spinner
from thence.schemas.errors import InvalidInputError


def derived(
    status: Annotated[
        Literal["active", "stale", "retracted", "expired", "all"], typer.Option(help="Which ones.")
    ] = "active",
    source: Annotated[
        str | None, typer.Option(metavar="ID", help="Only those that rest on this memory.")
    ] = None,
    entity: Annotated[str | None, typer.Option(help="Only those about this entity.")] = None,
    limit: Limit = None,
    offset: Offset = 0,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """List conclusions."""
    with open_client(namespace) as client:
        conclusions = client.derived(
            None if status == "all" else status,
            source=source,
            entity=entity,
            limit=limit,
            offset=offset,
        )
    if as_json:
        print_json(conclusions)
    elif conclusions:
        views.show_conclusions(conclusions)
    else:
        note(f"No such conclusions in namespace {client.namespace}. `thence ask` draws some.")


def why(
    id: Annotated[str, typer.Argument(help="A conclusion or a memory.")],
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Show the tree of evidence under a conclusion."""
    with open_client(namespace) as client:
        explanation = client.explain(id)
    if as_json:
        print_json(explanation)
    else:
        views.show_explanation(explanation)


def reflect(namespace: Namespace = None, as_json: AsJson = False, timeout: Timeout = 120) -> None:
    """Expire and re-verify conclusions, and draw lessons, now."""
    with open_client(namespace) as client, spinner("Reflecting"):
        report = client.reflect(timeout=timeout)
    if as_json:
        print_json(report)
        return
    say(f"Lessons: {report.lessons:,} new or changed")
    say(
        f"Conclusions: {report.verified:,} re-verified, {report.expired:,} expired, "
        f"{report.pruned:,} pruned"
    )
    say(f"Standing questions: {report.questions:,} answered afresh")


def forget(
    id: Annotated[str | None, typer.Option(help="An event, memory or conclusion.")] = None,
    run: Annotated[str | None, typer.Option("--run", "--run-id", help="A whole run.")] = None,
    entity: Annotated[str | None, typer.Option(help="All that names this entity.")] = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="All with this metadata. Repeatable."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole namespace.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm --all.")] = False,
    namespace: Namespace = None,
    as_json: AsJson = False,
    timeout: Timeout = 300,
) -> None:
    """Remove evidence for good, and withdraw whatever rests on it."""
    if [id, run, entity, metadata or None, everything or None].count(None) != 4:
        raise InvalidInputError("give exactly one of --id, --run, --entity, --metadata and --all")
    pairs = parse_metadata(metadata)
    with open_client(namespace) as client, spinner("Forgetting"):
        if not everything:
            removal = client.forget(
                id=id, run_id=run, entity=entity, metadata=pairs, timeout=timeout
            )
        elif yes:
            removal = client.erase()
        else:
            raise InvalidInputError(f"add --yes to erase all of namespace {client.namespace}")
    if as_json:
        print_json(removal)
    else:
        say(
            f"Forgot {count(removal.events, 'event')} and "
            f"{count(removal.memories, 'memory', 'memories')}; "
            f"withdrew {count(removal.conclusions, 'conclusion')}."
        )
