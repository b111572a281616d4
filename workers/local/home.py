"""The files of a local stack, and the lock that gives a home to one stack at a time."""

import fcntl
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def run(self) -> Path:
        """The working folder of every process. It holds no code and no `.env` for them to load."""
        return self.root / "run"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def redis_data(self) -> Path:
        return self.root / "redis"

    @property
    def redis_config(self) -> Path:
        return self.run / "redis.conf"

    @property
    def roster(self) -> Path:
        return self.run / "processes.json"

    def log(self, role: str) -> Path:
        return self.logs / f"{role}.log"

    def create(self) -> None:
        for folder in (self.root, self.run, self.logs):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def try_lock(self) -> BinaryIO | None:
        """The lock, or None if it is held.

        It lasts until the last copy of the file is closed, so it can be handed to the supervisor
        with no gap, and it ends with its holder however that dies.
        """
        file = open(self.run / "lock", "ab", opener=open_private)  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file


def open_private(path: str | Path, flags: int) -> int:
    """An opener for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a reader never sees half of it."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", encoding="utf-8", opener=open_private) as file:
        file.write(text)
    draft.replace(path)
