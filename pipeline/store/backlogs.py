"""The two streams of waiting work: events to apply, and memories to index.

An entry is deleted in the same step that records its effects, so a stream holds exactly the work
that is not done.
"""

from collections.abc import Sequence
from typing import NamedTuple

import orjson
from redis.exceptions import ResponseError

from thence.pipeline.store import keys, scripts, wakeups
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.connection import require_format
from thence.pipeline.store.part import Part
from thence.schemas.base import micros_from_now
from thence.schemas.batches import Sealed
from thence.schemas.errors import BacklogFullError, LimitExceededError, UnavailableError

GROUP = "workers"
ABANDONED_MS = 5_000
"""An entry claimed this long ago is offered again. Doing one twice is harmless."""
CLAIM_BYTES = 2_000_000
"""Redis serves nobody else while it stores a batch, which for this much is some tens of ms."""
INDEX_BATCH = 32
"""Memories in one entry of the index's backlog."""


class Queued(NamedTuple):
    position: str
    fields: dict[str, str]


class Remainder(NamedTuple):
    """What a step of indexing had no time for: some whole memories, or the rest of a long one."""

    origin: str
    """The position of the entry that first asked for them."""
    memory_ids: Sequence[str]
    start: int = 0
    text: str = ""
    """A digest of the text in which `start` is a place."""

    @classmethod
    def of(cls, item: Queued) -> "Remainder | None":
        stored = item.fields.get("remainder")
        return cls(*orjson.loads(stored)) if stored else None

    @property
    def member(self) -> str:
        return keys.join(self.origin, self.memory_ids[0])


def arrival(position: str) -> int:
    """A stream position as a time. Within a millisecond, the sequence keeps the order."""
    millis, sequence = _ordinal(position)
    return millis * 1000 + sequence


def _ordinal(position: str) -> tuple[int, int]:
    millis, _, sequence = position.partition("-")
    return int(millis), int(sequence)


class Stream(Part):
    task: wakeups.Task

    @property
    def key(self) -> str:
        raise NotImplementedError

    def length(self) -> int:
        return int(self.redis.xlen(self.key))

    def claim(self, count: int) -> list[Queued]:
        """Entries that a dead worker left, else new ones. Fewer than `count` if they are large."""
        args = [GROUP, ABANDONED_MS, count, CLAIM_BYTES]
        entries = scripts.run(self.redis, "take", [self.key], args)
        return [Queued(at, dict(zip(flat[::2], flat[1::2], strict=True))) for at, flat in entries]

    def keep(self, items: Sequence[Queued]) -> None:
        """Tell other workers that these entries are still in hand."""
        self._reclaim(items)

    def hand_back(self, items: Sequence[Queued]) -> None:
        """Let any worker take these entries at once. They do not count as tried."""
        if items:
            self._reclaim(items, idle=ABANDONED_MS, retrycount=0)

    def _reclaim(self, items: Sequence[Queued], **options: int) -> None:
        positions = [item.position for item in items]
        try:
            self.redis.xclaim(self.key, GROUP, GROUP, 0, positions, justid=True, **options)
        except ResponseError as error:
            if "NOGROUP" not in str(error):  # which means that the namespace was erased
                raise

    def peek(self, until: str, count: int) -> list[Queued]:
        """The oldest entries, claimed or not."""
        return [Queued(*entry) for entry in self.redis.xrange(self.key, "-", until, count)]

    def finish(self, change: Change, items: Sequence[Queued]) -> None:
        positions = [item.position for item in items]
        change.add(("XACK", self.key, GROUP), *positions)
        change.add(("XDEL", self.key), *positions)

    def waited(self) -> float:
        """Seconds since the oldest entry was added, by the clock that stamped it."""
        if (position := self.extent()[1]) is None:
            return 0
        seconds, micros = self.redis.time()
        return float(max(seconds + (micros - arrival(position)) / 1e6, 0))

    def tries(self) -> int:
        """How often the oldest entry in hand has been taken up without being finished."""
        try:
            oldest = self.redis.xpending_range(self.key, GROUP, "-", "+", 1)
        except ResponseError as error:
            if "NOGROUP" not in str(error):
                raise
            return 0
        return int(oldest[0]["times_delivered"]) if oldest else 0

    def has_passed(self, position: str) -> bool:
        """Whether everything up to `position` is done."""
        first = self.extent()[1]
        return first is None or _ordinal(first) > _ordinal(position)

    def extent(self) -> tuple[int, str | None, str | None]:
        """How many entries wait, and the positions of the first and the last."""
        count, first, last = scripts.run(self.redis, "extent", [self.key], [], flags="no-writes")
        return count, first, last


class Events(Stream):
    task = wakeups.INGEST

    @property
    def key(self) -> str:
        return self.keys.events

    def append(self, events: Sequence[Sealed], *, max_backlog: int, oldest_days: float = 0) -> None:
        names = [keys.META, keys.NAMESPACES, keys.BUSY, keys.ERASING, self.key, self.keys.state]
        names += [self.keys.wakeup(self.task.name), self.task.queue_key]
        args = [self.namespace, keys.FORMAT, max_backlog, GROUP, wakeups.FLAG_SECONDS]
        args += [self.task.message(self.namespace), oldest_days]
        args += [part for event in events for part in event]
        args.append(self.user_id or "")
        match scripts.run(self.redis, "publish", names, args, flags=""):
            case ["format", found]:
                require_format(int(found), "This Redis")
            case ["erasing", _]:
                raise UnavailableError("The namespace is being erased. Try again in a moment.")
            case ["retention", days]:
                raise too_old(float(days))
            case ["backlog", waiting]:
                raise BacklogFullError(
                    f"{int(waiting):,} events are waiting, and the backlog limit is "
                    f"{max_backlog:,} (THENCE_MAX_BACKLOG). Nothing was stored. Try again "
                    "shortly, and check `thence status`."
                )

    def resend(self, change: Change, event: str) -> None:
        """Append an event as another producer would, so that it is checked afresh."""
        change.do("append", self.key, GROUP, "event", event)
        self.wake(change, self.task)


def too_old(retention_days: float) -> LimitExceededError:
    return LimitExceededError(
        f"time: the event is older than the retention limit of {retention_days:g} days "
        "(THENCE_RETENTION_DAYS)"
    )


class Unindexed(Stream):
    task = wakeups.EMBED

    @property
    def key(self) -> str:
        return self.keys.unindexed

    def add(self, change: Change, ids: Sequence[str], *, of: str = "memories") -> None:
        """Ask for some `memories`, or the calls of some `runs`, to be made as Redis has them."""
        for part in chunks(ids, INDEX_BATCH):
            change.do("append", self.key, GROUP, of, orjson.dumps(part).decode())
        if ids:
            self.wake(change, self.task)

    def put_off(self, change: Change, rest: Remainder) -> None:
        """Send it to the back, so that short memories get their turn."""
        change.do("append", self.key, GROUP, "remainder", orjson.dumps(tuple(rest)).decode())
        change.add(("ZADD", self.keys.part_indexed), str(arrival(rest.origin)), rest.member)
        self.mark_busy(change)

    def most_memories(self) -> int:
        """An upper bound on the memories that wait."""
        return self.length() * INDEX_BATCH

    def finish(self, change: Change, items: Sequence[Queued]) -> None:
        super().finish(change, items)
        for rest in filter(None, map(Remainder.of, items)):
            change.do("ZREM", self.keys.part_indexed, rest.member)  # before any `put_off` of it
        change.finally_once("drop_if_empty", self.key)
        change.finally_once("HSET", keys.META, "indexed", str(micros_from_now()))

    def has_passed(self, position: str) -> bool:
        """A long memory is done only with its last passage, wherever in the stream that is."""
        if not super().has_passed(position):
            return False
        return not self.redis.zcount(self.keys.part_indexed, "-inf", arrival(position))
