"""The options that commands share, and the client that they call."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from thence.client import Client

Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="Defaults to THENCE_NAMESPACE, else 'default'."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option("--limit", min=1, help="Show at most this many.")]
Offset = Annotated[int, typer.Option("--offset", min=0, help="Skip this many first.")]
Timeout = Annotated[float, typer.Option("--timeout", min=0, help="Seconds to wait.")]


def open_client(namespace: str | None) -> "Client":
    """A client for the configured stack. Use it in a `with` block."""
    from thence.client import Client

    return Client(namespace)
