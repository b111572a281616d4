"""Spares most calls a round trip to the stack, which would take longer than all the rest."""

import threading

from thence.advice import Adviser, Rulebook
from thence.proxy.calls import ProxiedCall
from thence.timeline import Run
from thence.timeline.live_call import harmless

REFRESH_SECONDS = 1
"""So a new rule applies within about this long."""


class Lookout:
    """Keeps a copy of the rules fresh from a thread. A call that breaks none goes straight on.

    Any other goes to the guard, which asks the stack, so a withdrawn lesson is never given.
    """

    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._rulebook = Rulebook([])
        self._fetched = threading.Event()
        self._closed = threading.Event()
        threading.Thread(target=self._refresh, daemon=True).start()

    def objects(self, call: ProxiedCall, run: Run) -> bool:
        self._fetched.wait()
        return bool(self._rulebook.broken(call.asked, run.history(), loops=True))

    def close(self) -> None:
        self._closed.set()

    def _refresh(self) -> None:
        while not self._closed.is_set():
            with harmless():
                self._rulebook = self._adviser.rulebook()
            self._fetched.set()
            self._closed.wait(REFRESH_SECONDS)
