"""Commands about what is remembered, and of whom: `memories`, `users`, `correct` and `forget`."""

from typing import Annotated, Any

import typer

from thence.cli import views
from thence.cli.constraints import parse_metadata
from thence.cli.options import AsJson, Limit, Namespace, Offset, Timeout, User, open_client
from thence.cli.output import (
    brief,
    count,
    note,
    note_total,
    print_json,
    print_table,
    safe,
    say,
    spinner,
    when,
)
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import MemoryType
from thence.schemas.reports import Removal
from thence.schemas.users import RemovalPreview


def memories(
    memory_type: Annotated[
        MemoryType | None,
        typer.Option("--memory-type", "--type", case_sensitive=False, help="Only this type."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many.")] = 50,
    offset: Offset = 0,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """List what is remembered, the newest first."""
    with open_client(namespace, user) as client:
        found = client.memories(memory_type, limit=limit, offset=offset)
    if as_json:
        print_json(found)
    elif found:
        rows = (
            (safe(m.id, "cyan"), when(m.time), m.user_id or "-", m.memory_type, brief(m.content))
            for m in found
        )
        print_table(["id", "time (UTC)", "user", "type", "memory"], rows, whole=["id", "type"])
        note_total(len(found), found.total, "memory", "memories")
    else:
        note(f"No such memories in namespace {client.namespace}.")


def users(
    limit: Limit = None, offset: Offset = 0, namespace: Namespace = None, as_json: AsJson = False
) -> None:
    """List the users who have data."""
    with open_client(namespace) as client:
        found = client.users(limit=limit, offset=offset)
    if as_json:
        print_json(found)
    elif found:
        rows = ((each.user_id, each.events, each.runs) for each in found)
        print_table(["user", ">events", ">runs"], rows, whole=["user"])
    else:
        note(f"No event in namespace {client.namespace} has a user_id.")


def correct(
    id: Annotated[str, typer.Argument(help="A note or a message.")],
    content: Annotated[str, typer.Argument(help="What is true instead, quoted.")],
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Replace a note or a message with other words."""
    with open_client(namespace, user) as client:
        new_id = client.correct(id, content)
    if as_json:
        print_json({"id": new_id})
    else:
        say(f"Replaced {id} with {new_id}.")


def forget(
    id: Annotated[str | None, typer.Option(help="An event, memory or conclusion.")] = None,
    run: Annotated[str | None, typer.Option("--run", "--run-id", help="A whole run.")] = None,
    entity: Annotated[str | None, typer.Option(help="All that names this entity.")] = None,
    unsure: Annotated[
        bool, typer.Option("--unsure", help="With --entity: also what may be just the word.")
    ] = False,
    metadata: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="All with this metadata. Repeatable."),
    ] = None,
    user: Annotated[
        str | None,
        typer.Option("--user", "-u", help="Alone: the whole user. With another: only theirs."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole namespace.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm --all.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would go, and remove nothing.")
    ] = False,
    namespace: Namespace = None,
    as_json: AsJson = False,
    timeout: Timeout = 300,
) -> None:
    """Remove evidence for good, and withdraw whatever rests on it."""
    given = {"id": id, "run_id": run, "entity": entity, "metadata": parse_metadata(metadata)}
    selector: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if user is not None and not selector:
        selector = {"user_id": user}
    if len(selector) + everything != 1:
        raise InvalidInputError(
            "give exactly one of --id, --run, --entity, --metadata, --user and --all"
        )
    if everything and dry_run:
        raise InvalidInputError("--all has no dry run. `thence status` shows what there is.")
    with open_client(namespace, user) as client, spinner("Forgetting"):
        if everything and not yes:
            raise InvalidInputError(f"add --yes to erase all of namespace {client.namespace}")
        act = client.preview_forget if dry_run else client.forget
        removal = client.erase() if everything else act(**selector, unsure=unsure, timeout=timeout)
    if as_json:
        print_json(removal)
    else:
        _show(removal)


def _show(removal: Removal) -> None:
    preview = isinstance(removal, RemovalPreview)
    forgot, withdrew = ("Would forget", "withdraw") if preview else ("Forgot", "withdrew")
    say(
        f"{forgot} {count(removal.events, 'event')} and "
        f"{count(removal.memories, 'memory', 'memories')}; "
        f"{withdrew} {count(removal.conclusions, 'conclusion')}."
    )
    others = {
        "question": removal.questions,
        "dead letter": removal.dead_letters,
        "recorded model input": removal.model_inputs,
    }
    if also := [count(number, noun) for noun, number in others.items() if number]:
        say(f"It {'is also in' if preview else 'also went from'} {', '.join(also)}.")
    if removal.unsure:
        say()
        say(
            f"{'Would keep' if preview else 'Kept'} {count(len(removal.unsure), 'event')} in which "
            "the name may be just a word. Forget each with --id, or all by adding --unsure."
        )
        rows = ((safe(each.id, "cyan"), each.excerpt) for each in removal.unsure)
        print_table(["id", "text"], rows, whole=["id"])
    if isinstance(removal, RemovalPreview) and removal.withdrawn:
        say()
        views.show_conclusions(removal.withdrawn)
