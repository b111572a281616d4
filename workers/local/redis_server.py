"""Finds a Redis server, installs one if the machine has none, and writes its configuration."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import psutil

from thence.pipeline.settings import Settings
from thence.pipeline.store.connection import Redis, connect, wait_until_up
from thence.schemas.errors import UnavailableError

OLDEST_MAJOR_VERSION = 7
_PROGRAMS = ("redis-server", "valkey-server")
_CHANNEL = "conda-forge"
_VERSION = re.compile(rb"\bv=(\d+)\.")
_VERSION_TIMEOUT_SECONDS = 20
_SAVE_SECONDS = 3_600
_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def find_redis(settings: Settings) -> Path:
    """A recent enough server from PATH, else conda-forge's, installed into the cache once."""
    for program in _PROGRAMS:
        found = shutil.which(program)
        if found and _is_usable(Path(found)):
            return Path(found).absolute()
    return installed_server("redis", settings.cache)


def redis_config(folder: Path, port: int, password: str, max_bytes: int) -> str:
    """A configuration under which an acknowledged write survives a kill or a power cut.

    It holds the password, so write it to a file that only its owner reads.
    """
    return (
        "bind 127.0.0.1\n"
        f"port {port}\n"
        f"requirepass {_quoted(password)}\n"
        f"dir {_quoted(str(folder))}\n"
        "appendonly yes\n"
        "appendfsync always\n"  # `everysec` loses acknowledged writes when the disk is slow
        'save ""\n'  # the append-only file is the record; a snapshot would be a second copy
        "repl-diskless-sync-delay 0\n"  # a backup need not wait for other replicas
        f"maxmemory {max_bytes}\n"
        "maxmemory-policy noeviction\n"
        "set-proc-title no\n"  # on Linux the title overwrites the environment that marks a stack
    )


def memory_limit(settings: Settings) -> int:
    """Unless it is set, half of what the machine or its container has.

    The rest is for the workers, and for the copy that Redis makes while it rewrites its file.
    """
    if settings.max_memory is not None:
        return int(settings.max_memory)
    sizes = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is none, or it says "max"
            sizes.append(int(file.read_text()))
    return int(min(sizes)) // 2


@contextmanager
def passing_server(server: Path, folder: Path) -> Iterator[Redis]:
    """A Redis that has loaded the snapshot in `folder`, and that only this user can reach."""
    with tempfile.TemporaryDirectory() as private:  # a socket's path must be short
        socket = Path(private) / "redis"
        options = ["--port", "0", "--unixsocket", str(socket), "--dir", str(folder), "--save", ""]
        with subprocess.Popen([server, *options], stdout=subprocess.DEVNULL) as process:

            def check_alive() -> None:
                if process.poll() is not None:
                    raise UnavailableError(f"{server} could not load the snapshot.")

            try:
                with connect(f"unix://{socket}?socket_timeout={_SAVE_SECONDS}") as redis:
                    wait_until_up(redis, check_alive, quietly=True)
                    yield redis
            finally:
                process.kill()


def _quoted(value: str) -> str:
    """A value in the quoting of Redis's configuration files."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(value)
    )
    return f'"{"".join(plain)}"'


def _is_usable(server: Path) -> bool:
    try:
        banner = subprocess.run(
            [server, "--version"], capture_output=True, check=True, timeout=_VERSION_TIMEOUT_SECONDS
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    version = _VERSION.search(banner)
    return version is not None and int(version[1]) >= OLDEST_MAJOR_VERSION


def installed_server(name: Literal["redis", "valkey"], cache: Path) -> Path:
    """conda-forge's build of a server, which is installed into the cache the first time."""
    prefix = cache / name
    server = prefix / "bin" / f"{name}-server"
    complete = prefix / ".complete"  # an interrupted install leaves files but not this
    if complete.exists() and _is_usable(server):
        return server

    from filelock import FileLock

    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "redis.lock"):
            if not (complete.exists() and _is_usable(server)):
                _install(server.name, prefix, cache / "conda")
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise _no_redis(f"installing one from {_CHANNEL} failed ({error})") from None
    if not _is_usable(server):
        raise _no_redis(f"the one from {_CHANNEL}, in {prefix}, does not run here")
    return server


def _install(package: str, prefix: Path, downloads: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            [_CHANNEL],
            [f"{package} >={OLDEST_MAJOR_VERSION}"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
        )

    print(f"Installing {package} from {_CHANNEL} into {prefix} (once)", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    asyncio.run(solve_and_install())


def _no_redis(cause: str) -> UnavailableError:
    return UnavailableError(
        f"no Redis {OLDEST_MAJOR_VERSION} or later is on PATH, and {cause}. "
        "Install redis-server or valkey-server, or set THENCE_REDIS_URL."
    )
