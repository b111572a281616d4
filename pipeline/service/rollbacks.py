"""Keeps what is gone from coming back when Redis is put back to an earlier state.

Workers copy the store's journal to `THENCE_HOME/journal/<the store's identity>.jsonl`. While the
copy's last line is still in Redis, they only add what follows it. If it is not, Redis has gone back
in time, and whatever the copy has and Redis lacks is removed again.
"""

import logging
import mmap
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import orjson

from thence.pipeline.service import tombstones
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, journal
from thence.pipeline.store.api_keys import ApiKeys
from thence.pipeline.store.conclusions import marks_noted
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.cutoffs import Cutoff
from thence.pipeline.store.journal import Line
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal.erasing import erase
from thence.pipeline.withdrawal.settling import settle

_LOCK_SECONDS = 1
_Placed = tuple[str, Line]

log = logging.getLogger("thence")


class CatchUp(NamedTuple):
    known: bool
    """Whether this home has followed the store, and so knows all that was removed from it."""
    repeated: int = 0
    """Lines of the journal that were applied again."""
    suspended_keys: int = 0

    def describe(self) -> str:
        """For whoever has restored a backup."""
        if self.known:
            return "Whatever was forgotten, erased or revoked here since the backup stays so."
        unknown = (
            "This home has no journal of the stack that the backup came from, so it cannot know "
            "what was forgotten, erased or revoked there since. Forget or erase that again."
        )
        decide = (
            f" The backup's API keys ({self.suspended_keys}) are suspended. Once the stack is up, "
            "see `thence keys list`, and `thence keys resume` or `thence keys revoke` each."
        )
        return unknown + decide * bool(self.suspended_keys)


def catch_up(redis: Redis, settings: Settings, *, restored: bool = False) -> CatchUp:
    """Bring Redis and this home's copy of its journal in line. That is two round trips if they are.

    Keys are suspended if the data has come from elsewhere, where some may have been revoked since.
    That is certain if it was `restored`, or if this home's own Redis has another's identity.
    """
    folder = settings.home / "journal"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(folder):
        identity = journal.identity(redis)
        if (file := _file(settings, identity)).exists():
            return CatchUp(True, 0 if _extend(redis, file) else _reconcile(redis, file))
        foreign = restored or (identity is not None and settings.redis_url is None)
        suspended = repeated = 0
        if identity is None or foreign:
            for other in folder.glob("*.jsonl"):
                repeated += _repeat(redis, _missing(redis, other), surely_ours=False)
            suspended = ApiKeys(redis).suspend_all() if foreign else 0
            _rewrite(file := _file(settings, os.urandom(8).hex()), [])
            if not journal.take_identity(redis, identity, file.stem):
                file.unlink()
                file = _file(settings, journal.identity(redis))
        _rewrite(file, journal.read(redis))
        return CatchUp(False, repeated, suspended)


def keep_up(redis: Redis, settings: Settings) -> None:
    """`catch_up` for a process of the stack, which goes on even if its home is not writable."""
    try:
        if repeated := catch_up(redis, settings).repeated:
            log.warning("Redis had gone back in time. %d removals were made again.", repeated)
    except OSError as error:
        log.warning("Removals cannot be noted in %s: %s", settings.home, error.strerror)


def copy_now(redis: Redis, settings: Settings) -> None:
    """Spare a removal the wait for a worker to copy it, if the stack has this same home."""
    file = _file(settings, journal.identity(redis))
    with suppress(OSError):  # a time-out is one too
        if file.exists():
            with _locked(file.parent, _LOCK_SECONDS):
                if not _extend(redis, file):
                    _reconcile(redis, file)


def _locked(folder: Path, seconds: float = -1) -> AbstractContextManager[object]:
    from filelock import FileLock  # slow to import, and most clients never remove anything

    return FileLock(folder / "lock", seconds)


def _file(settings: Settings, identity: str | None) -> Path:
    return settings.home / "journal" / f"{Path(identity or '').name}.jsonl"


def _extend(redis: Redis, file: Path) -> bool:
    """Copy the lines that follow the file's last. False if it takes more than that."""
    last = _last_line(file)
    if last is None and file.stat().st_size:
        return False
    new = list(journal.read(redis, last[0] if last else "-"))
    if last and (not new or new.pop(0) != last):
        return False
    if any(line.kind == "namespace" for _, line in new):
        return False  # the earlier lines of an erased namespace must leave the file too
    if new:
        _write(file, os.O_APPEND, new)
    return True


def _reconcile(redis: Redis, file: Path) -> int:
    missing = _missing(redis, file)
    repeated = _repeat(redis, missing, surely_ours=True)
    for line in missing:
        journal.append(redis, line)
    _rewrite(file, journal.read(redis))
    return repeated


def _missing(redis: Redis, file: Path) -> list[Line]:
    """Its lines that Redis lacks, in order, but for any of a namespace that was then erased."""
    copied = filter(None, map(_decode, file.read_bytes().splitlines()))
    wanted = dict.fromkeys(line for _, line in copied)
    held = dict.fromkeys(line for _, line in journal.read(redis))
    erased, missing = set[str](), []
    for line in reversed(wanted | held):
        if line not in held and (line.kind == "namespace" or line.namespace not in erased):
            missing.append(line)
        if line.kind == "namespace":
            erased.add(line.namespace)
    return missing[::-1]


def _repeat(redis: Redis, lines: Sequence[Line], *, surely_ours: bool) -> int:
    """A namespace of the same name may be another altogether, so its life must match too."""
    repeated, done = 0, defaultdict[tuple[str, ...], set[str]](set)
    for (kind, namespace, born), group in groupby(lines, key=lambda line: line[:3]):
        same = list(group)
        # Repeating a removal notes it again, so after an earlier rollback it is listed twice.
        items = {item for line in same for item in orjson.loads(line.items)} - done[same[0][:3]]
        done[same[0][:3]] |= items
        if kind == "keys":
            repeated += sum(map(ApiKeys(redis).drop, items))
            continue
        store = Store(redis, namespace)
        life = store.state.mark("born")
        ours = life == born or (life is None and surely_ours)
        if ours and (items or kind == "namespace"):
            _remove(store, kind, items)
            repeated += len(same)
    return repeated


def _remove(store: Store, kind: journal.LineKind, items: set[str]) -> None:
    if kind == "namespace":
        erase(store)
        return
    apply_backlog(store, Deadline(None))
    settle(store)
    if kind == "events":
        tombstones.of_events(store, items)
    elif kind == "runs":
        tombstones.of_runs(store, items)
    elif kind == "cutoffs":
        tombstones.of_cutoffs(store, list(map(Cutoff.model_validate_json, items)))
    else:
        tombstones.of_conclusions(store, marks_noted(items))
    settle(store)


def _last_line(file: Path) -> _Placed | None:
    if not file.stat().st_size:
        return None
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _decode(data[data.rfind(b"\n") + 1 :])


def _decode(text: bytes) -> _Placed | None:
    """None for a line that a crash cut short."""
    with suppress(ValueError, TypeError):
        position, *fields = orjson.loads(text)
        return position, Line(*fields)
    return None


def _rewrite(file: Path, lines: Iterable[_Placed]) -> None:
    draft = file.with_suffix(".new")
    _write(draft, os.O_CREAT | os.O_TRUNC, lines)
    draft.replace(file)


def _write(file: Path, flags: int, lines: Iterable[_Placed]) -> None:
    with os.fdopen(os.open(file, os.O_WRONLY | flags, 0o600), "wb") as stream:
        stream.writelines(b"\n" + orjson.dumps([position, *line]) for position, line in lines)
        stream.flush()
        os.fsync(stream.fileno())
