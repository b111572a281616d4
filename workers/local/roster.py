"""Which processes belong to a stack, and how to end them without harming any other."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import psutil

from thence.workers.local.home import Home

MARK_VARIABLE = "THENCE_STACK_MARK"
"""Set to a random value for each start. Process ids are reused; this tells whose one is now."""

GRACE_SECONDS = 10
"""How long a process may take to finish its work. What it then leaves is delivered again."""

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Roster:
    """What the supervisor last wrote down. It outlives a supervisor that was killed."""

    mark: str = ""
    pids: dict[str, int] = field(default_factory=dict)
    starts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, home: Home) -> Self:
        try:
            return cls(**json.loads(home.roster.read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def find(self, role: str) -> psutil.Process | None:
        """The live process in that role."""
        with suppress(KeyError, psutil.Error):
            process = psutil.Process(self.pids[role])
            if _environment(process).get(MARK_VARIABLE) == self.mark:
                return process
        return None

    def alive(self) -> dict[str, psutil.Process]:
        return {role: process for role in self.pids if (process := self.find(role))}

    def end_all(self) -> None:
        """End whatever is left. Redis goes last, so that workers can hand their work back."""
        left = {role: found for role, found in self.alive().items() if found.pid != os.getpid()}
        redis = left.pop("redis", None)
        end(left.values())
        end([redis] if redis else [])


def end(processes: Iterable[psutil.Process], grace: float = GRACE_SECONDS) -> None:
    """Ask the processes to stop, and kill those that have not within `grace` seconds."""
    running = list(processes)
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for process in running:
            with suppress(psutil.NoSuchProcess):
                send(process)
        deadline = time.monotonic() + grace
        while (running := list(filter(_is_running, running))) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


def _environment(process: psutil.Process) -> dict[str, str]:
    """It reads as empty for a moment, while a new process is loading its program."""
    for _ in range(3):
        if (found := process.environ()) or not _is_running(process):
            break
        time.sleep(POLL_SECONDS)
    return found


def _is_running(process: psutil.Process) -> bool:
    try:  # in a container with no init process, nobody reaps the dead
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
