"""The client blocks, so its calls run on threads. Each kind of call has threads of its own.

However many callers wait for answers, an event therefore never waits for a thread behind them.
Plain reads use the framework's threads.
"""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread

from thence.schemas.errors import BacklogFullError

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Lane:
    def __init__(self, threads: int, *, queues: bool = True) -> None:
        """When every thread is taken, a call waits its turn if `queues`, and else is refused."""
        self._threads = CapacityLimiter(threads)
        self._queues = queues

    async def run(self, call: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if not self._queues and not self._threads.available_tokens:
            raise BacklogFullError(
                f"{self._threads.total_tokens:,} requests are already waiting for results, which "
                "is the limit. Try again shortly."
            )
        work = partial(call, *args, **kwargs)
        return await to_thread.run_sync(work, limiter=self._threads, abandon_on_cancel=True)


class Lanes:
    def __init__(self) -> None:
        self.admitting = Lane(16)
        self.publishing = Lane(32)
        """Redis syncs concurrent writes to disk together, so several threads do pay."""
        self.searching = Lane(64)
        self.waiting = Lane(512, queues=False)
        """Each holds a connection to Redis, and those must fit in the process's open files."""
