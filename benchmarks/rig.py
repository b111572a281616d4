"""What every group of measures needs: a throw-away stack, and a stopwatch."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

from benchmarks.chat_model import Model
from thence import Client
from thence.pipeline.settings import Settings
from thence.pipeline.store.connection import Redis, connect, redis_url
from thence.schemas.errors import TimedOutError, UnavailableError
from thence.workers import local
from thence.workers.local.redis_server import find_redis

T = TypeVar("T")

PATIENCE_SECONDS = 1_800
"""For a bulk import on a slow machine."""

PUBLISH_BATCH = 500


@dataclass(frozen=True)
class Options:
    data: Path
    quick: bool
    with_mem0: bool
    model: Model | None = None

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full


@dataclass(frozen=True)
class Rig:
    """The settings of a stack that has a home of its own."""

    settings: Settings

    def client(self, namespace: str) -> Client:
        return Client(namespace, url=redis_url(self.settings), settings=self.settings)

    def redis(self) -> Redis:
        return connect(redis_url(self.settings))

    @contextmanager
    def running(self) -> Iterator["Rig"]:
        stack = local.start(self.settings, tethered=True)
        try:
            yield self
        finally:
            stack.stop()

    def processes(self) -> dict[str, psutil.Process]:
        return {each.role: psutil.Process(each.pid) for each in local.processes(self.settings)}

    @contextmanager
    def paused(self, role: str) -> Iterator[None]:
        """The supervisor is paused too, or it would replace the role as frozen."""
        running = self.processes()
        with ExitStack() as resuming:
            for process in (running["supervisor"], running[role]):
                process.suspend()
                resuming.callback(process.resume)
            yield


def isolated(home: Path, **others: Any) -> Settings:
    """Whatever the environment says, these reach no shared store and no paid model."""
    nowhere = dict.fromkeys(["url", "api_key", "redis_url", "qdrant_url"])
    return Settings(home=home, reasoner="evidence", http_port=0, **nowhere, **others)


@contextmanager
def fresh_rig(*, lasting_redis: bool = False) -> Iterator[Rig]:
    """With `lasting_redis`, Redis stays up between the stack's runs, as durable as its own."""
    with tempfile.TemporaryDirectory(prefix="thence-bench-") as folder:
        settings = isolated(Path(folder))
        if not lasting_redis:
            yield Rig(settings)
            return
        with _redis_server(settings) as url:
            yield Rig(Settings.model_validate(dict(settings) | {"redis_url": url}))


@contextmanager
def _redis_server(settings: Settings) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always".split()
    command = [str(find_redis(settings)), *flags, "--save", "", "--dir", str(settings.home)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            url = f"redis://127.0.0.1:{port}/0"
            wait_until(connect(url).ping)
            yield url
        finally:
            server.terminate()


def wait_until(
    condition: Callable[[], object], timeout: float = 60, interval: float = 0.01
) -> None:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except UnavailableError:
            pass
        time.sleep(interval)
    raise TimedOutError(f"the benchmark waited {timeout:g} s in vain")


def publish_all(client: Client, events: Sequence[dict[str, Any]]) -> None:
    for start in range(0, len(events), PUBLISH_BATCH):
        client.publish(events[start : start + PUBLISH_BATCH])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed(call: Callable[[T], Any], items: Iterable[T]) -> tuple[list[Any], list[float]]:
    """The result of each call, and its milliseconds."""
    results, times = [], []
    for item in items:
        start = time.perf_counter()
        results.append(call(item))
        times.append((time.perf_counter() - start) * 1_000)
    return results, times


def percentile(times: Sequence[float], rank: int = 50) -> float:
    return float(np.percentile(times, rank))


def progress(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)
