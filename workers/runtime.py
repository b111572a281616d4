"""What one worker process holds: its connections, its model, and its background threads."""

import base64
import faulthandler
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import structlog

from thence.pipeline.index.asking import ask_index
from thence.pipeline.index.resources import Resources
from thence.pipeline.service import rollbacks
from thence.pipeline.service.upgrading import ensure_current
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, locks, presence, requests, upgrade
from thence.pipeline.store.connection import connect, redis_url, wait_until_up
from thence.pipeline.store.policy import Policy
from thence.pipeline.values.queues import Queue
from thence.schemas.errors import IncompatibleDataError, ThenceError, UnavailableError

if TYPE_CHECKING:  # only the workers that need the model or the index load them
    from thence.pipeline.index.embedder import Embedder
    from thence.pipeline.index.points import IndexWrite
    from thence.pipeline.index.rebuild import Custodian

HEARTBEAT_SECONDS = 1.5
"""A quarter of a job's lease, so that a few may be missed."""
HUNG_SECONDS = 120
"""Far above the longest native call, which is the embedded index syncing to a slow disk."""
INSPECT_SECONDS = 2.0
HAND_OFF_SECONDS = 8.0
"""How long a batch waits for the index's owner before it is left for a later try."""
_SEARCH_THREADS = 2
_UPGRADE_POLL_SECONDS = 0.5

log = structlog.get_logger()


class Runtime:
    def __init__(self, settings: Settings, queues: Sequence[Queue]) -> None:
        self.settings, self.queues = settings, queues
        self.url = redis_url(settings)
        self.redis = connect(self.url)
        self.stopping = threading.Event()
        self._consuming = False
        self._renewals: set[Callable[[], None]] = set()
        self._threads: list[threading.Thread] = []
        self._embedder: Embedder | None = None
        self._custodian: Custodian | None = None

    def store(self, namespace: str) -> Store:
        return Store(self.redis, namespace)

    def open(self) -> None:
        """Load what these queues need, and wait for Redis."""
        if {"embed", "reflect", "index"} & set(self.queues):
            from thence.pipeline.index.embedder import Embedder

            self._embedder = Embedder(self.settings)
        wait_until_up(self.redis)
        self._upgrade()
        rollbacks.keep_up(self.redis, self.settings)
        self._announce()
        if "index" in self.queues:
            self._open_index()
        self._repeat(self._heartbeat, HEARTBEAT_SECONDS, until_exit=True)
        self._repeat(_put_off_exit, HEARTBEAT_SECONDS, until_exit=True)

    def _upgrade(self) -> None:
        """One worker does it while the others wait, since they would only repeat its work."""
        while upgrade.phase(self.redis):
            with locks.holding(self.redis, "upgrade") as held:
                if held:
                    ensure_current(self.redis)
                else:
                    time.sleep(_UPGRADE_POLL_SECONDS)

    def _announce(self) -> None:
        Policy.of(self.settings).announce(self.redis)
        if "model" in self.queues:
            from thence.pipeline.reasoners.model import announce

            announce(self.redis, self.settings)

    def _open_index(self) -> None:
        from thence.pipeline.index import open_index
        from thence.pipeline.index.rebuild import Custodian
        from thence.pipeline.service.index_requests import serve_next

        self._custodian = Custodian(self.redis, open_index(self.settings), self.embedder)
        _tolerantly(self._custodian.inspect)
        self._repeat(self._custodian.inspect, INSPECT_SECONDS)
        for inbox in [requests.INDEX_WRITES] + [requests.INDEX_READS] * _SEARCH_THREADS:
            self._repeat(partial(serve_next, self.redis, inbox, self._custodian), 0)

    def ready(self) -> None:
        self._consuming = True
        _tolerantly(self._heartbeat)
        log.info("worker ready", queues=",".join(self.queues))

    def close(self) -> None:
        self._consuming = False
        self.stopping.set()
        for thread in self._threads:
            thread.join()
        if self._custodian is not None:
            self._custodian.close()
        _tolerantly(partial(rollbacks.copy_now, self.redis, self.settings))
        _tolerantly(partial(presence.report_gone, self.redis, self.queues))

    @property
    def embedder(self) -> "Embedder":
        if self._embedder is None:
            raise ThenceError("this task was sent to a queue whose workers have no embedding model")
        return self._embedder

    def resources(self, store: Store) -> Resources:
        if self._custodian is None:
            raise ThenceError("this task was sent to a queue whose workers have no index")
        return self._custodian.resources(store)

    def write_index(self, write: "IndexWrite") -> None:
        if self._custodian is not None:
            self._custodian.write(write, self.embedder.name)
        else:
            payload, model = base64.b64encode(write.to_bytes()).decode(), self.embedder.name
            ask_index(self.redis, "write", "", HAND_OFF_SECONDS, write=payload, model=model)

    @contextmanager
    def renewing(self, renew: Callable[[], None]) -> Iterator[None]:
        """Call `renew` with each heartbeat while the block runs. It stops if the process dies."""
        self._renewals.add(renew)
        try:
            yield
        finally:
            self._renewals.discard(renew)

    def _heartbeat(self) -> None:
        for renew in list(self._renewals):
            _tolerantly(renew)
        if self._consuming:
            # An index worker that cannot reach its index is not serving that queue.
            lame = self._custodian is not None and not self._custodian.reachable
            presence.report_alive(
                self.redis, [q for q in self.queues if not (lame and q == "index")]
            )
            if presence.is_new(self.redis):
                self._announce()

    def _repeat(self, work: Callable[[], None], pause: float, *, until_exit: bool = False) -> None:
        stop = threading.Event() if until_exit else self.stopping

        def loop() -> None:
            failing = False
            while not stop.wait(max(pause, 0.5 * failing)):
                failing = not _tolerantly(work, quietly=failing)

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        if not until_exit:
            self._threads.append(thread)


def _put_off_exit() -> None:
    """A worker that stops running Python logs where it hung and exits, so that it is restarted.

    The timer is a thread of the interpreter's own, which no native call can hold up.
    """
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)


def _tolerantly(work: Callable[[], None], *, quietly: bool = False) -> bool:
    """Background work outlives any one failure. False if this try failed."""
    try:
        work()
    except (UnavailableError, IncompatibleDataError) as error:
        if not quietly:
            log.warning("background work is held up", reason=str(error))
    except Exception:
        if not quietly:
            log.exception("background work failed")
    else:
        return True
    return False
