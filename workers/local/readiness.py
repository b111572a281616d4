"""Waits until a starting stack can do work, or finds out why it cannot."""

import os
import re
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import psutil

from thence.pipeline.index import open_index
from thence.pipeline.settings import Settings
from thence.pipeline.store import presence, upgrade
from thence.pipeline.store.connection import Redis, check_format, connect, redis_url
from thence.pipeline.values.queues import QUEUES
from thence.schemas.errors import UnavailableError
from thence.workers.local.addresses import http_url
from thence.workers.local.diagnosis import disk_problems
from thence.workers.local.home import Home
from thence.workers.local.plan import Plan
from thence.workers.local.redis_data import repair_hint
from thence.workers.local.roster import Roster

READY_SECONDS = 120
"""Far above a normal start: Redis may have gigabytes to load, on a busy machine."""
_UPGRADING = "the stored data is being upgraded"
_POLL_SECONDS = 0.1
_HTTP_SECONDS = 2
_DEATHS_ALLOWED = 1
"""One death may be bad luck, such as a worker that was up before Redis. Two have a cause."""
_LOG_TAIL_BYTES = 4_096
_LOG_TAIL_LINES = 4
_START_LINES = 16
"""Redis logs fewer between its start and the loading of its data."""
_DAMAGE = re.compile("reading the (append only|AOF)|AOF loading aborted|-check-aof")


def check_servers(settings: Settings) -> None:
    """Raise unless the servers that the user supplied answer. Workers would wait for ever."""
    if settings.redis_url:
        with closing(connect(redis_url(settings))) as redis:
            check_format(redis)
    if settings.qdrant_url:
        with closing(open_index(settings)) as index:
            index.stamp()


def wait_until_ready(settings: Settings, plan: Plan, supervisor: subprocess.Popen[bytes]) -> None:
    """Return once each queue has a worker of this stack, beat has ticked and HTTP answers.

    That is less than being healthy. A stack whose index needs rebuilding must still start.
    """
    home = Home(settings.home)
    began = time.monotonic()
    deadline = began + READY_SECONDS
    with closing(connect(redis_url(settings))) as redis:
        while True:
            roster = Roster.read(home)
            _check_deaths(home, plan, roster, supervisor)
            missing = _missing_work(redis, roster, began) or _missing_http(plan, roster)
            if not missing:
                return
            if missing == _UPGRADING:  # which takes as long as there is data for
                deadline = time.monotonic() + READY_SECONDS
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"the stack was not ready after {READY_SECONDS} s: {missing}. "
                    f"Its logs are in {home.logs}."
                )
            time.sleep(_POLL_SECONDS)


def _check_deaths(
    home: Home, plan: Plan, roster: Roster, supervisor: subprocess.Popen[bytes]
) -> None:
    if supervisor.poll() == 0:
        raise UnavailableError("the stack was stopped before it was ready.")
    failed = [role for role, starts in roster.starts.items() if starts - 1 > _DEATHS_ALLOWED]
    if supervisor.poll() is not None:
        failed = ["supervisor"]
    if failed:
        role = "redis" if "redis" in failed else failed[0]  # the others need Redis
        said = [f"{role} cannot start. {home.log(role)} ends:", _tail(home, role)]
        if role == "redis" and plan.redis_server and _DAMAGE.search(said[-1]):
            said.append(repair_hint(home, plan.redis_server))
        raise UnavailableError("\n".join([*said, *disk_problems(home)]))


def _missing_work(redis: Redis, roster: Roster, began: float) -> str | None:
    """Reports that were left by an earlier stack, or sent by another host, do not count."""
    try:
        check_format(redis)
        if upgrade.phase(redis):
            return _UPGRADING
        heartbeats = presence.heartbeats(redis)
        beat = presence.seconds_since_beat(redis)
    except UnavailableError:
        return "Redis does not answer"
    served = {each.queue for each in heartbeats if each.pid in roster.pids.values()}
    if unserved := [queue for queue in QUEUES if queue not in served]:
        return f"no worker serves {', '.join(unserved)}"
    return None if beat is not None and beat < time.monotonic() - began else "beat has not ticked"


def _missing_http(plan: Plan, roster: Roster) -> str | None:
    host, port = plan.listeners["http"]
    if not _listens(roster.find("http"), port):  # else another stack's server could answer
        return "the HTTP server is not listening"
    address = urlsplit(http_url(host, port)).netloc
    try:
        with closing(HTTPConnection(address, timeout=_HTTP_SECONDS)) as connection:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
    except (OSError, HTTPException):
        return "the HTTP server does not answer"
    return None


def _listens(process: psutil.Process | None, port: int) -> bool:
    try:
        sockets = process.net_connections("tcp") if process else []
    except psutil.Error:
        return False
    return any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in sockets)


def _tail(home: Home, role: str) -> str:
    with home.log(role).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = log.read().decode(errors="replace").splitlines()
    # The frames of a traceback are indented. Its last line, which is the cause, is not.
    said = [line for line in lines if line and not line.startswith((" ", "Traceback"))]
    # Redis may be starting yet again, and not have come to the damage that stopped it last time.
    latest = range(max(len(said) - _START_LINES, 0), len(said))
    end = max((at + 1 for at in latest if _DAMAGE.search(said[at])), default=len(said))
    return "\n".join(f"  {line}" for line in dict.fromkeys(said[:end][-_LOG_TAIL_LINES:]))
