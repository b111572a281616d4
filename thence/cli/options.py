"""The options that commands share, and the client that they call."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from thence.client import Client

Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="Defaults to THENCE_NAMESPACE, else 'default'."),
]
User = Annotated[
    str | None,
    typer.Option("--user", "-u", help="Act for this user: only their data, and what is shared."),
]
RulesPath = Annotated[
    Path | None,
    typer.Option("--rules", metavar="FILE", help="Go by this rules file. It needs no stack."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option("--limit", min=1, help="Show at most this many.")]
Offset = Annotated[int, typer.Option("--offset", min=0, help="Skip this many first.")]
Timeout = Annotated[float, typer.Option("--timeout", min=0, help="Seconds to wait.")]


@contextmanager
def open_client(
    namespace: str | None, user: str | None = None, rules: Path | None = None
) -> Iterator["Client"]:
    """A client for the configured stack."""
    from thence.client import Client

    with Client(namespace, rules=rules) as client:
        yield client if user is None else client.for_user(user)
