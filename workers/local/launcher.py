"""Starts and stops a local stack."""

import json
import os
import secrets
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from thence.pipeline.index.model_files import fetch_model
from thence.pipeline.service.rollbacks import CatchUp
from thence.pipeline.settings import Settings
from thence.schemas.errors import ThenceError, UnavailableError
from thence.schemas.reports import Process
from thence.workers.local import addresses, redis_data
from thence.workers.local.home import Home, open_private
from thence.workers.local.plan import PYTHON, Plan, environment, prepare
from thence.workers.local.readiness import check_servers, wait_until_ready
from thence.workers.local.redis_server import find_redis
from thence.workers.local.roster import GRACE_SECONDS, POLL_SECONDS, Roster, end

_STOP_SECONDS = 3 * GRACE_SECONDS
"""The workers' grace, then Redis's, and time to spare."""
_START_ATTEMPTS = 3
"""Stacks that start at the same moment may choose the same port. The loser chooses again."""


@dataclass(frozen=True)
class LocalStack:
    """A stack that this process started."""

    settings: Settings
    supervisor: subprocess.Popen[bytes]

    def stop(self) -> None:
        """Stop this stack. Another that has taken over its home since is left alone."""
        self.supervisor.terminate()
        try:
            self.supervisor.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.supervisor.kill()
            self.supervisor.wait()
        clear_orphans(self.settings)


def start(settings: Settings, *, tethered: bool = False) -> LocalStack:
    """Start the stack of `settings.home`, and return once it is ready.

    A tethered stack stops when this process ends, however it ends. Any other runs until `stop`.
    If the stack cannot start, the error gives the cause and nothing is left running.
    """
    home = Home(settings.home)
    home.create()
    _refuse_if_running(home)
    check_servers(settings)
    redis_server = None if settings.redis_url else find_redis(settings)
    fetch_model(settings)

    attempts_left = _START_ATTEMPTS
    while True:
        with _claim(home) as lock:
            _clear(settings)
            if redis_server:
                redis_data.make_loadable(settings, redis_server)
            plan = prepare(settings, redis_server)
            stack = LocalStack(settings, _spawn(settings, plan, lock, tethered))
        try:
            wait_until_ready(settings, plan, stack.supervisor)
        except BaseException as error:
            stack.stop()
            attempts_left -= 1
            port_lost = not all(addresses.is_free(*where) for where in plan.listeners.values())
            if not (isinstance(error, ThenceError) and port_lost and attempts_left):
                raise
        else:
            return stack


def stop(settings: Settings) -> bool:
    """Stop the stack, or what is left of one. Returns whether anything was running."""
    home = Home(settings.home)
    if not home.run.is_dir():
        return False
    was_running = bool(Roster.read(home).alive())
    deadline = time.monotonic() + _STOP_SECONDS
    while (lock := home.try_lock()) is None:
        if supervisor := Roster.read(home).find("supervisor"):
            was_running = True
            end([supervisor], _STOP_SECONDS)
            deadline = time.monotonic() + _STOP_SECONDS
        _pause(home, deadline)
    with lock:
        _clear(settings)
    return was_running


def restore(settings: Settings, backup: Path) -> CatchUp:
    """Make `backup` the data of a stack that is stopped and has none. `start` then loads it."""
    if settings.redis_url:
        raise ThenceError(
            "THENCE_REDIS_URL is set, and Thence cannot replace the files of a server that it does "
            "not run. Load the backup into that server as an RDB file, then run `thence reindex`."
        )
    home = Home(settings.home)
    home.create()
    with _claim(home):
        _clear(settings)
        return redis_data.restore(backup, settings, find_redis(settings))


def clear_orphans(settings: Settings) -> None:
    """End the processes of a supervisor that was killed. A stack started since is left alone."""
    with suppress(ThenceError, FileNotFoundError), _claim(Home(settings.home)):
        _clear(settings)


def processes(settings: Settings) -> list[Process]:
    """The live processes of the stack, with their roles. Empty if it is not running."""
    roster = Roster.read(Home(settings.home))
    return [
        Process(
            role=role,
            pid=process.pid,
            started_at=datetime.fromtimestamp(process.create_time(), UTC),
            replaced=roster.starts.get(role, 1) - 1,
        )
        for role, process in roster.alive().items()
    ]


def _clear(settings: Settings) -> None:
    home = Home(settings.home)
    Roster.read(home).end_all()
    home.roster.unlink(missing_ok=True)
    settings.http_url_file.unlink(missing_ok=True)


def _refuse_if_running(home: Home) -> None:
    if supervisor := Roster.read(home).find("supervisor"):
        raise ThenceError(
            f"a stack is already running in {home.root} (process {supervisor.pid}). "
            "Stop it with `thence down`, or set THENCE_HOME to run a second one."
        )


def _claim(home: Home) -> BinaryIO:
    """Lock the home, waiting for whoever is clearing it up."""
    deadline = time.monotonic() + _STOP_SECONDS
    while (lock := home.try_lock()) is None:
        _refuse_if_running(home)
        _pause(home, deadline)
    return lock


def _pause(home: Home, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise UnavailableError(
            f"{home.root} is locked by a process that cannot be seen from here. "
            "Is a stack using it from another container or machine?"
        )
    time.sleep(POLL_SECONDS)


def _spawn(
    settings: Settings, plan: Plan, lock: BinaryIO, tethered: bool
) -> subprocess.Popen[bytes]:
    home = Home(settings.home)
    mark = secrets.token_hex(8)
    orders = {
        "tiers": plan.tiers,
        "mark": mark,
        "lock": lock.fileno(),
        "owner": os.getpid() if tethered else None,
        "grace_seconds": GRACE_SECONDS,
        "logs": os.path.relpath(home.logs, home.run),  # supervisord would expand a % in the home
        "roster": str(home.roster),
        "remove_at_exit": [str(home.roster), str(settings.http_url_file)],
    }
    with open(home.log("supervisor"), "ab", opener=open_private) as log:
        supervisor = subprocess.Popen(
            [*PYTHON, Path(__file__).with_name("supervise.py")],
            cwd=home.run,
            env=environment(settings, mark),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,  # the terminal's signals are for the launcher to handle
            umask=0o077,
        )
    assert supervisor.stdin is not None
    with suppress(BrokenPipeError), supervisor.stdin:  # an early death shows while waiting
        supervisor.stdin.write(json.dumps(orders).encode())
    threading.Thread(target=supervisor.wait, daemon=True).start()  # so that it leaves no zombie
    return supervisor
