"""Commands that move or rebuild data: `export`, `restore` and `reindex`."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from thence.cli.options import AsJson, Namespace, open_client
from thence.cli.output import count, note, print_json, progress, say
from thence.logs.decoding import read_lines
from thence.schemas.errors import InvalidInputError


def export(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Write here instead of to stdout."),
    ] = None,
    namespace: Namespace = None,
) -> None:
    """Write a whole namespace as JSON Lines."""
    with open_client(namespace) as client:
        if output is None or str(output) == "-":
            _write(client.export(), sys.stdout.buffer)
        else:
            lines = _save(client.export(), output)
            note(f"Exported namespace {client.namespace} to {output} ({count(lines, 'line')}).")


def restore(
    file: Annotated[str, typer.Argument(help="An export, plain or gzipped; - is stdin.")],
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Load an export into a namespace."""
    with open_client(namespace) as client, progress("Restoring"):
        records = client.restore(_read(file))
    if as_json:
        print_json({"namespace": client.namespace, "records": records})
    else:
        say(f"Restored {count(records, 'record')} into namespace {client.namespace}.")


def reindex(
    as_json: AsJson = False,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Seconds to wait. By default, until it is done.")
    ] = None,
) -> None:
    """Rebuild the index from Redis, as after changing the embedding model."""
    with open_client(None) as client, progress("Rebuilding the index"):
        client.reindex(timeout=timeout)
    if as_json:
        print_json({"reindexed": True})
    else:
        say("The index is rebuilt.")


def _write(lines: Iterable[str], file: BinaryIO) -> int:
    written = 0
    for line in lines:
        file.write(line.encode())
        written += 1
    return written


def _save(lines: Iterable[str], path: Path) -> int:
    """Write a private file. An earlier backup there is replaced only by a complete one."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            return _write(lines, stream)
    path = path.resolve()
    if not path.parent.is_dir():
        raise InvalidInputError(f"there is no folder {path.parent}")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".thence-export-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            written = _write(lines, file)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return written


def _read(name: str) -> Iterator[str]:
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
        try:
            yield from read_lines(file)
        except InvalidInputError as error:
            raise InvalidInputError(f"{name} is not an export, or is damaged: {error}") from None
