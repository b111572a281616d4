"""Commands that move or rebuild data: `backup`, `export`, `restore` and `reindex`."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from thence.cli.options import AsJson, Namespace, User, open_client
from thence.cli.output import count, note, print_json, progress, say
from thence.logs.decoding import read_lines
from thence.schemas.errors import InvalidInputError

_STDOUT = Path("-")
_SNAPSHOT_MAGIC = (b"REDIS", b"VALKEY")


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to write it; - is stdout.")],
) -> None:
    """Copy the whole stack at one instant, while it runs: every namespace and API key."""
    from thence.pipeline.settings import Settings
    from thence.pipeline.store.connection import connect, redis_url
    from thence.pipeline.store.snapshots import snapshot

    settings = Settings.load()
    if settings.url:
        raise InvalidInputError(
            "THENCE_URL is set, but a backup needs Redis itself. Run this beside the stack without "
            "it, or use `thence export`."
        )
    with connect(redis_url(settings)) as redis:
        _save(snapshot(redis), file)
    if file != _STDOUT:
        note(f"Backed up the stack to {file}. Restore it with `thence restore`.")


def export(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Write here instead of to stdout."),
    ] = None,
    namespace: Namespace = None,
    user: User = None,
) -> None:
    """Write a whole namespace, or all that is one user's, as JSON Lines."""
    with open_client(namespace, user) as client:
        lines = _save(map(str.encode, client.export()), output or _STDOUT)
        if output and output != _STDOUT:
            whose = f"user {user} of " if user else ""
            size = count(lines, "line")
            note(f"Exported {whose}namespace {client.namespace} to {output} ({size}).")


def restore(
    file: Annotated[
        str, typer.Argument(help="A backup, or an export (plain, gzipped, or - for stdin).")
    ],
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Load an export into a namespace, or a backup into a stopped stack that has no data."""
    if _is_backup(Path(file)):
        if namespace or user:
            raise InvalidInputError(f"{file} is a whole stack: leave out --namespace and --user.")
        _restore_stack(Path(file), as_json)
        return
    with open_client(namespace, user) as client, progress("Restoring"):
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


def _is_backup(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(8).startswith(_SNAPSHOT_MAGIC)


def _restore_stack(path: Path, as_json: bool) -> None:
    from thence.pipeline.settings import Settings
    from thence.workers import local

    settings = Settings.load()
    with progress("Restoring"):
        outcome = local.restore(settings, path)
    if as_json:
        known = {"removals_known": outcome.known, "suspended_keys": outcome.suspended_keys}
        print_json({"home": str(settings.home), **known})
    else:
        say(f"Restored the stack into {settings.home}. Start it with `thence up`.")
        say(outcome.describe())


def _write(parts: Iterable[bytes], file: BinaryIO) -> int:
    written = 0
    for part in parts:
        file.write(part)
        written += 1
    return written


def _save(parts: Iterable[bytes], path: Path) -> int:
    """Write a private file. An earlier backup there is replaced only by a complete one."""
    if path == _STDOUT:
        return _write(parts, sys.stdout.buffer)
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            return _write(parts, stream)
    path = path.resolve()
    if not path.parent.is_dir():
        raise InvalidInputError(f"there is no folder {path.parent}")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".thence-export-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            written = _write(parts, file)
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
