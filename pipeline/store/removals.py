"""Removals that take more than one step: purges, scrubs of model inputs, and erasing."""

import os
from typing import Literal, NamedTuple

from thence.pipeline.store import disk, journal, keys
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.part import Part
from thence.schemas.base import micros_from_now

Kind = Literal["purges", "scrubs"]


class Unfinished(NamedTuple):
    kind: Kind
    id: str
    progress: str
    """JSON: what is to be removed, and how far that has got."""


class Removals(Part):
    def begin(self, change: Change, kind: Kind, progress: str) -> None:
        change.do("HSET", self._key(kind), f"{micros_from_now()}-{os.urandom(3).hex()}", progress)
        self.note_namespace(change)
        self.mark_busy(change)

    def unfinished(self, kind: Kind) -> list[Unfinished]:
        """The oldest first."""
        return sorted(
            Unfinished(kind, *each) for each in self.redis.hgetall(self._key(kind)).items()
        )

    def advance(self, change: Change, removal: Unfinished, progress: str | None) -> None:
        """Record a step, or with None the last. `change` fails if someone else has taken it."""
        key = self._key(removal.kind)
        change.expect(removal.progress, "HGET", key, removal.id)
        if progress is None:
            change.do("HDEL", key, removal.id)
        else:
            change.do("HSET", key, removal.id, progress)
        disk.note_removal(change)

    def _key(self, kind: Kind) -> str:
        return self.keys.purges if kind == "purges" else self.keys.scrubs

    def server_time(self) -> int:
        """Now, by the clock that stamps arrivals."""
        seconds, micros = self.redis.time()
        return int(seconds * 1_000_000 + micros)

    def erase(self) -> None:
        """Drop every key of the namespace. It is safe to repeat."""
        own, redis = self.keys, self.redis
        # First stop the flow and everything that a read could serve, in one step.
        change = self.change()
        change.do("SADD", keys.ERASING, self.namespace)
        journal.note_erasing(self, change)
        served = (own.events, own.state, own.memories, own.conclusions, own.answers, own.tools)
        change.do("UNLINK", *served, own.waiting_jobs, own.running_jobs, own.entities, own.runs)
        change.commit()

        # Today's spend stays, so that erasing is no way round the budget. It expires by itself.
        while doomed := [
            k for k in redis.scan_iter(f"{own.prefix}*", 1_000) if not own.is_spend(k)
        ]:
            for part in chunks(doomed, 1_000):
                redis.unlink(*part)
        journal.drop_lines_of(redis, self.namespace)

        change = self.change()
        change.do("HDEL", keys.REFLECTIONS, self.namespace)
        change.do("SADD", keys.ERASED, self.namespace)
        for group in (keys.ERASING, keys.NAMESPACES, keys.BUSY):
            change.do("SREM", group, self.namespace)
        disk.note_removal(change)
        change.commit()
