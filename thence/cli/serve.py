"""`thence serve`, `thence mcp` and `thence keys`: the ways in for other programs."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli.options import AsJson, Namespace, User, open_client
from thence.cli.output import note, print_json, print_table, say, when
from thence.schemas.errors import InvalidInputError

if TYPE_CHECKING:
    from thence.pipeline.store.api_keys import ApiKey, ApiKeys

keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")


def serve(
    host: Annotated[
        str | None, typer.Option(help="Defaults to THENCE_HTTP_HOST, else 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="Defaults to THENCE_HTTP_PORT, else 8765.")
    ] = None,
    require_keys: Annotated[
        bool, typer.Option("--require-keys", help="Need API keys on loopback too, for a proxy.")
    ] = False,
) -> None:
    """Serve the HTTP API and the dashboard. Off loopback, it needs API keys."""
    from thence.http import server
    from thence.pipeline.settings import Settings
    from thence.workers.local.addresses import DEFAULT_HTTP_PORT

    settings = Settings.load()
    port = next(each for each in (port, settings.http_port, DEFAULT_HTTP_PORT) if each is not None)
    server.serve(settings, host or settings.http_host, port, require_keys=require_keys)


def mcp(namespace: Namespace = None, user: User = None) -> None:
    """Offer one namespace to an MCP host, over stdin and stdout."""
    from thence.mcp import create_server
    from thence.pipeline.logs import configure_logging

    with open_client(namespace, user) as client:
        configure_logging(client.settings)  # to stderr: stdout carries the protocol
        create_server(client).run()


@keys.command()
def create(
    namespaces: Annotated[
        list[str] | None,
        typer.Option("--namespace", "-n", help="Repeat for more. Defaults to THENCE_NAMESPACE."),
    ] = None,
    all_namespaces: Annotated[
        bool, typer.Option("--all-namespaces", help="Every namespace, later ones too.")
    ] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="It may search and ask, but change nothing.")
    ] = False,
    user: Annotated[
        str | None, typer.Option("--user", "-u", help="It acts for this user, and no other.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Who or what it is for.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from thence.pipeline.settings import Settings

    if all_namespaces and namespaces:
        raise InvalidInputError("give --namespace or --all-namespaces, not both")
    scope = None if all_namespaces else namespaces or [Settings.load().namespace]
    with _open_keys() as stored:
        secret, key = stored.create(scope, read_only=read_only, name=name, user_id=user)
    if as_json:
        print_json({"key": secret, **key.model_dump()})
        return
    say(secret)
    note(f"Key {key.id}: {_access(key)}, for {_scope(key)}. Keep it now; only its hash is stored.")


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with _open_keys() as stored:
        found = stored.all()
    if as_json:
        print_json(found)
    elif found:
        rows = ((k.id, k.name or "-", _access(k), _scope(k), when(k.created_at)) for k in found)
        print_table(["id", "name", "access", "namespaces", "created"], rows, whole=["id"])
    else:
        note("There are no keys. `thence keys create` makes one.")


@keys.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")],
    as_json: AsJson = False,
) -> None:
    """Revoke a key. Every server refuses it from the next request on."""
    from thence.pipeline.service.rollbacks import copy_now
    from thence.pipeline.settings import Settings

    with _open_keys() as stored:
        key = stored.revoke(id)
        copy_now(stored.redis, Settings.load())
    if as_json:
        print_json(key)
    else:
        say(f"Revoked {key.id}.")


@keys.command()
def resume(
    id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")],
    as_json: AsJson = False,
) -> None:
    """Accept a key again that was suspended when a backup from elsewhere was restored."""
    with _open_keys() as stored:
        key = stored.resume(id)
    if as_json:
        print_json(key)
    else:
        say(f"Resumed {key.id}.")


def _open_keys() -> "closing[ApiKeys]":
    from thence.pipeline.settings import Settings
    from thence.pipeline.store.api_keys import ApiKeys

    return closing(ApiKeys.of(Settings.load()))


def _access(key: "ApiKey") -> str:
    access = "read-only" if key.read_only else "read-write"
    access = f"suspended, {access}" if key.suspended else access
    return access if key.user_id is None else f"{access} as user {key.user_id!r}"


def _scope(key: "ApiKey") -> str:
    return "all namespaces" if key.namespaces is None else ", ".join(map(repr, key.namespaces))
