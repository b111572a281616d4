"""What a local stack runs, and the environment that it runs in."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from thence.pipeline.settings import Settings
from thence.pipeline.values.queues import Queue
from thence.workers.local import addresses
from thence.workers.local.home import Home, write_private
from thence.workers.local.redis_server import memory_limit, redis_config
from thence.workers.local.roster import MARK_VARIABLE

Commands = dict[str, list[str]]

PYTHON = [sys.executable, "-P"]  # -P: import nothing from the working folder

_WORKERS: dict[str, tuple[list[Queue], int]] = {
    "ingest": (["ingest", "upkeep"], 3),
    "embed": (["embed", "reflect"], 2),
    "index": (["index"], 2),
    "reason": (["reason", "model"], 2),
}
"""Each worker's queues and threads."""
_MODEL_WORKERS: dict[str, tuple[list[Queue], int]] = {
    "reason": (["reason"], 2),
    "model": (["model"], 16),  # its threads only wait for replies
}

_GUARD = ["/bin/sh", "-c", 'read -r _; exec "$@"', "guard", *PYTHON, "-m", "thence.workers.local"]
"""Waits for its stdin to close, which means that the supervisor was killed, and then clears up."""


@dataclass(frozen=True)
class Plan:
    tiers: list[Commands]
    """They stop in reverse order."""
    listeners: dict[str, tuple[str, int]]
    """The host and port of each role that listens."""
    redis_server: Path | None


def prepare(settings: Settings, redis_server: Path | None) -> Plan:
    """Choose the addresses, write them where clients look, and list the commands to run."""
    home = Home(settings.home)
    host, port = settings.http_host, addresses.http_port(settings)
    listeners = {"http": (host, port)}
    tiers: list[Commands] = [{"guard": _GUARD}]

    if redis_server:
        redis_port, password = addresses.redis_address(settings)
        home.redis_data.mkdir(mode=0o700, exist_ok=True)
        data = home.redis_data.resolve()
        config = redis_config(data, redis_port, password, memory_limit(settings))
        write_private(home.redis_config, config)
        url = f"redis://:{password}@{addresses.LOOPBACK}:{redis_port}/0"
        write_private(settings.redis_url_file, url)
        listeners["redis"] = (addresses.LOOPBACK, redis_port)
        tiers.append({"redis": [str(redis_server), home.redis_config.name]})

    http = [*PYTHON, "-m", "thence.http", "--host", host, "--port", str(port)]
    tiers.append({**_workers(settings), "http": http})
    write_private(settings.http_url_file, addresses.http_url(host, port))
    return Plan(tiers, listeners, redis_server)


def environment(settings: Settings, mark: str) -> dict[str, str]:
    """This process's environment, with `settings` in place of its `THENCE_*` variables."""
    variables = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("THENCE_")
    }
    for name, value in settings:
        if value is not None:
            text = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            variables[f"THENCE_{name.upper()}"] = text
    # The stack runs in another folder, which has no .env and gives relative paths another meaning.
    if settings.uses_model:
        from thence.pipeline.reasoners.model.account import account_for

        variables |= account_for(settings).variables
    if (model := Path(settings.embedding_model)).is_dir():
        variables["THENCE_EMBEDDING_MODEL"] = str(model.absolute())
    if search_path := variables.get("PYTHONPATH"):
        entries = (str(Path(entry).absolute()) for entry in search_path.split(os.pathsep) if entry)
        variables["PYTHONPATH"] = os.pathsep.join(entries)
    return variables | {
        MARK_VARIABLE: mark,
        "PYTHONUNBUFFERED": "1",
        "SPT_NOENV": "1",  # if setproctitle is installed, Celery's title would overwrite the mark
    }


def _workers(settings: Settings) -> Commands:
    run = [*PYTHON, "-m", "thence.workers"]
    workers = _WORKERS | (_MODEL_WORKERS if settings.uses_model else {})
    commands = {
        role: [*run, "worker", "--queues", ",".join(queues), "--concurrency", str(threads)]
        for role, (queues, threads) in workers.items()
    }
    return {**commands, "beat": [*run, "beat"]}
