"""Delivers captured events from a thread of its own, so an agent never waits for the stack.

While the stack is quick, `send` lingers for the acknowledgement. Otherwise, and always on an event
loop, the event goes to the spool first. Either way it would survive a crash of the agent once
`send` has returned. A record of advice is not worth that wait, which would be most of a `check`.
"""

import atexit
import contextlib
import logging
import os
import threading
import time
from typing import Any
from weakref import WeakKeyDictionary

import orjson

from thence.schemas.batches import fields_of, seal
from thence.schemas.errors import InvalidInputError, LimitExceededError, ThenceError
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event
from thence.schemas.steps import AdviceStep
from thence.timeline.abridge import abridge
from thence.timeline.loops import on_event_loop
from thence.timeline.recipient import Recipient
from thence.timeline.spool import Spool

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 0.05
"""The longest that `send` waits. A healthy publish takes a few milliseconds."""

QUICK_SECONDS = 0.02
"""After a publish slower than this, `send` does not wait at all: the spool is quicker."""

EXIT_SECONDS = 2.0
"""How long the end of the process waits for deliveries. The rest stays in the spool."""

GATHER_SECONDS = 0.5
"""How long a sender that never waits lets events gather, so that a burst costs one publish."""

HELD_BYTES = 16 * 1024 * 1024
"""What is held in memory when the spool is full or cannot be written."""

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.25, 5.0
_BATCH_EVENTS = 500
_SENDER = "sender"
"""Added to the line of a user's client, which is then delivered with no more than its rights."""


class Courier:
    """The undelivered events of a client and its users. Its thread lives while there are some."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._changed = threading.Condition()
        self._held: list[bytes] = []
        """Neither acknowledged nor spooled."""
        self.patient = True
        """Whether `send` may linger for the acknowledgement."""
        self._busy = False
        self._quick = True
        self._failing = False
        self._flushing = 0
        self._warned: set[str] = set()

    def send(self, client: Recipient, line: bytes, *, durably: bool = True) -> bool:
        with self._changed:
            if self._held and sum(map(len, self._held)) + len(line) > HELD_BYTES:
                self._warn("Thence's spool is full, so new steps are being dropped")
                return False
            self._held.append(line)
            self._start(client)
            if not durably:
                return True
            if self._quick and self.patient and not on_event_loop():
                self._changed.wait_for(
                    lambda: line not in self._held or not self._quick, PATIENCE_SECONDS
                )
            self._spool_through(line)
            self._quick &= line not in self._held
            return True

    def flush(self, client: Recipient, timeout: float) -> bool:
        with self._changed:
            if self._is_done():
                return True
            self._start(client)
            self._flushing += 1
            self._changed.notify_all()
            try:
                return self._changed.wait_for(lambda: not self._busy, timeout)
            finally:
                self._flushing -= 1

    def finish(self, deadline: float) -> None:
        """Give a delivery that is under way until `deadline`."""
        with self._changed:
            self._flushing += 1
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: not self._busy or self._failing, deadline - time.monotonic()
            )
            if self._held:
                self._spool_through(self._held[-1])
            if self._held:
                log.warning("Thence lost %d steps that did not fit in its spool", len(self._held))
            elif self._busy:
                self._warn_of_outage("the stack is not answering")

    def _spool_through(self, line: bytes) -> None:
        """Move `line` to the spool, with whatever is held before it, as far as there is room."""
        while line in self._held and self._spool.add(self._held[0]):
            del self._held[0]
            self._quick = False

    def _is_done(self) -> bool:
        return not self._held and self._spool.is_empty()

    def _start(self, client: Recipient) -> None:
        if not self._busy:
            threading.Thread(target=self._work, args=[client], name="thence", daemon=True).start()
            self._busy = True

    def _work(self, client: Recipient) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            with self._changed:
                if self._is_done():
                    self._busy = self._failing = False
                    self._warned.clear()
                    self._changed.notify_all()
                    return
                if not self.patient:
                    self._changed.wait_for(lambda: self._flushing, GATHER_SECONDS)
            try:
                self._deliver_some(client)
                pause = _FIRST_RETRY_SECONDS
            except Exception as error:  # whatever it is, the events are kept and tried again
                with self._changed:
                    self._quick, self._failing = False, True
                    known = isinstance(error, ThenceError)  # another's text may hold the password
                    self._warn_of_outage(str(error) if known else type(error).__name__)
                    self._changed.notify_all()
                    self._changed.wait(_FIRST_RETRY_SECONDS if self._flushing else pause)
                pause = min(2 * pause, _LAST_RETRY_SECONDS)

    def _deliver_some(self, client: Recipient) -> None:
        with self._changed:
            lines = self._held[:_BATCH_EVENTS]
        began = time.monotonic()
        if lines:
            _publish(client, lines)
        elif file := self._spool.oldest():
            with contextlib.suppress(FileNotFoundError):  # another process got there first
                _publish(client, file.read_bytes().splitlines())
                file.unlink()
        with self._changed:
            delivered = set(lines)
            self._held = [line for line in self._held if line not in delivered]
            self._quick = time.monotonic() - began < QUICK_SECONDS
            self._failing = False
            self._changed.notify_all()

    def _warn_of_outage(self, cause: str) -> None:
        self._warn(
            "Thence cannot deliver steps now and keeps them in %s: %s", self._spool.folder, cause
        )

    def _warn(self, message: str, *arguments: object) -> None:
        """Once for each outage."""
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message, *arguments)


def _publish(client: Recipient, lines: list[bytes]) -> None:
    """Publish what can be. An event that is refused for good must not block those behind it."""
    lines = [line for line in lines if line]
    try:
        by_sender: dict[str | None, list[dict[str, Any]]] = {}
        for event in map(orjson.loads, lines):
            by_sender.setdefault(event.pop(_SENDER, None), []).append(event)
        for user_id, events in by_sender.items():
            (client if user_id is None else client.for_user(user_id)).publish(events)
    except (InvalidInputError, orjson.JSONDecodeError) as error:
        if len(lines) == 1:
            log.warning("Thence dropped a step that it cannot store: %s", error)
        else:
            _publish(client, lines[: len(lines) // 2])
            _publish(client, lines[len(lines) // 2 :])


_couriers: "WeakKeyDictionary[Recipient, Courier]" = WeakKeyDictionary()


def _courier(client: Recipient) -> Courier:
    return _couriers.get(client) or _couriers.setdefault(client, Courier(Spool(client)))


def send(client: Recipient, event: Event) -> bool:
    """Deliver an event that has its id, time and user, now or later. Never raises.

    False if some or all of it had to be dropped.
    """
    try:
        redacting, whole = client.settings.redact, True
        try:
            sealed = seal(event, redacting=redacting)
        except LimitExceededError as error:
            log.warning("Thence shortened a step: %s", error)
            short = parse_event(abridge(fields_of(event)) | {"id": event.id})
            sealed, whole = seal(short, redacting=redacting), False
        courier, durably = _courier(client.unscoped), not isinstance(event, AdviceStep)
        line = sealed.line
        if client.user_id is not None:
            line = b"%b,%b" % (orjson.dumps({_SENDER: client.user_id})[:-1], line[1:])
        return courier.send(client.unscoped, line, durably=durably) and whole
    except Exception:
        log.exception("Thence could not record a step")
        return False


def never_wait(client: Recipient) -> None:
    """From now on, the client's events go to the spool first, and are delivered in batches."""
    _courier(client.unscoped).patient = False


def flush(client: Recipient, timeout: float) -> bool:
    """Wait until what was captured for the client's namespace, by any process of this home, is
    published. False if some is still waiting after `timeout` seconds."""
    return _courier(client.unscoped).flush(client.unscoped, timeout)


@atexit.register
def _finish() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for courier in list(_couriers.values()):
        courier.finish(deadline)


if hasattr(os, "register_at_fork"):  # a child has none of the threads, and maybe a held lock
    os.register_at_fork(after_in_child=_couriers.clear)
