"""The files of the local Redis: takes in a backup, and mends what a power cut leaves."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from thence.pipeline.index import open_index
from thence.pipeline.service.rollbacks import CatchUp, catch_up
from thence.pipeline.service.upgrading import ensure_current
from thence.pipeline.settings import Settings
from thence.schemas.errors import InvalidInputError, ThenceError
from thence.workers.local.home import Home
from thence.workers.local.redis_server import passing_server

_LOG_FOLDER, _SINGLE_LOG = "appendonlydir", "appendonly.aof"
"""Redis keeps its append-only files in the first. It takes the second, which may be a snapshot,
as the start of those. It ignores a snapshot under any other name."""
_SNAPSHOT = "dump.rdb"
_BLOCK_BYTES = 1 << 20


def make_loadable(settings: Settings, server: Path) -> None:
    """Before Redis starts, see to it that it will load all that its folder holds, or raise."""
    folder = Home(settings.home).redis_data
    if snapshots := sorted(set(folder.glob("*.rdb")) - set(folder.glob("temp-*.rdb"))):
        if len(snapshots) > 1 or _has_data(folder):
            raise ThenceError(
                f"{folder} holds the snapshot {snapshots[0].name} beside other data, and Redis "
                "would ignore it. To restore it, leave nothing else in that folder. To keep the "
                "other data, move the snapshot away."
            )
        _check(snapshots[0], server)
        if (outcome := _adopt(snapshots[0], settings, server)).suspended_keys:
            print(outcome.describe(), file=sys.stderr, flush=True)
        snapshots[0].unlink()
    if logs := list(folder.glob(f"{_LOG_FOLDER}/*.incr.aof")):
        _trim_zeros(max(logs, key=lambda path: int(path.name.split(".")[-3])))


def restore(backup: Path, settings: Settings, server: Path) -> CatchUp:
    """Make a copy of `backup` the data of a home that has none."""
    folder = Home(settings.home).redis_data
    if _has_data(folder):
        raise ThenceError(
            f"{folder} already holds data, which a restore would replace. Move that folder away, "
            "or set THENCE_HOME to a new one."
        )
    _check(backup, server)
    folder.mkdir(mode=0o700, exist_ok=True)
    return _adopt(backup, settings, server)


def repair_hint(home: Home, server: Path) -> str:
    checker = server.with_name(server.name.replace("-server", "-check-aof"))
    manifest = home.redis_data / _LOG_FOLDER / f"{_SINGLE_LOG}.manifest"
    return (
        "Its data is damaged. Restore a backup, or copy the folder and then drop everything after "
        f"the damage with:\n  {shlex.join([str(checker), '--fix', str(manifest)])}"
    )


def _has_data(folder: Path) -> bool:
    return (folder / _SINGLE_LOG).exists() or any(folder.glob(f"{_LOG_FOLDER}/*"))


def _check(snapshot: Path, server: Path) -> None:
    """The server is its own checker, when it is run under that name."""
    command = [server.name.replace("-server", "-check-rdb"), str(snapshot.absolute())]
    if subprocess.run(command, executable=server, capture_output=True, check=False).returncode:
        raise InvalidInputError(
            f"{snapshot} is damaged or cut short, or was made by a server that {server} cannot "
            "follow, such as a later version. Nothing was changed."
        )


def _adopt(snapshot: Path, settings: Settings, server: Path) -> CatchUp:
    """Make a snapshot the data, less whatever this home knows to have been removed since.

    That is done in a Redis of its own, so nothing that is gone is ever served again.
    """
    folder = Home(settings.home).redis_data
    with tempfile.TemporaryDirectory(dir=folder, prefix="restoring-") as draft:
        copy = shutil.copyfile(snapshot, Path(draft) / _SNAPSHOT)
        with passing_server(server, copy.parent) as redis:
            ensure_current(redis)
            outcome = catch_up(redis, settings, restored=True)
            redis.execute_command("SAVE")
        copy.chmod(0o600)
        # The index may bear the snapshot's stamp and yet be of a later time.
        with closing(open_index(settings)) as index:
            index.reset("to be rebuilt", 1)
        copy.replace(folder / _SINGLE_LOG)
    return outcome


def _trim_zeros(log: Path) -> None:
    """A power cut can leave a file longer than what reached the disk, and the rest is zeros.

    No command ends in one, and a write is acknowledged only once it is on disk. Redis drops a
    last command that is cut short, but it refuses to start on zeros.
    """
    with log.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _BLOCK_BYTES, 0))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        if end < size:
            file.truncate(end)
            note = f"Removed {size - end:,} zero bytes that a crash left at the end of {log}"
            print(note, file=sys.stderr, flush=True)
