"""The lessons that reflection drew, and the runs that they are learned from and given to."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.part import Part
from thence.pipeline.store.timelines import Timelines

_REVISION = "lessons"
_REST = "learning-rests"
_RUNS_AT_ONCE = 50
"""Few enough that Redis is never long kept from others."""


class Lessons(Part):
    def ids(self) -> set[str]:
        """Of every lesson, whatever its status."""
        return set(self.redis.smembers(self.keys.lessons))

    def note_change(self, change: Change) -> None:
        """The token is random, so that an erased namespace never comes back to an old one."""
        change.finally_once("HSET", self.keys.state, _REVISION, os.urandom(8).hex())

    def revision(self) -> str | None:
        """A token that changes with any lesson. None while a withdrawal has yet to reach them."""
        token, pending = self._batch(
            [("HGET", self.keys.state, _REVISION), ("EXISTS", self.keys.doubts, self.keys.purges)]
        )
        return None if pending else token or ""

    def muted(self) -> set[str]:
        return set(self.redis.smembers(self.keys.muted))

    def mute(self, change: Change, lesson_id: str, muted: bool) -> None:
        change.do("SADD" if muted else "SREM", self.keys.muted, lesson_id)
        self.note_change(change)

    def asked(self, subject: str) -> int:
        """In how many tasks a failure had occurred when a model was last asked about it."""
        return int(self.redis.hget(self.keys.state, f"asked:{subject}") or 0)

    def note_asked(self, subject: str, tasks: int) -> None:
        self._note(f"asked:{subject}", tasks)

    def resting_until(self) -> int:
        return int(self.redis.hget(self.keys.state, _REST) or 0)

    def rest_until(self, time: int) -> None:
        self._note(_REST, time)

    def _note(self, field: str, value: int) -> None:
        change = self.change()
        change.expect(1, "EXISTS", self.keys.state)  # not in a namespace that has been erased
        change.do("HSET", self.keys.state, field, value)
        change.commit()

    def advised_runs(self, limit: int) -> list[str]:
        """The latest runs that were given advice, or took part in a holdout trial."""
        return list(self.redis.zrevrange(self.keys.advised, 0, limit - 1))

    def event_ids(self, run_ids: Sequence[str]) -> Iterator[tuple[str, list[tuple[str, int]]]]:
        """Each run, with the id and the time of each of its events, in order."""
        for part in chunks(run_ids, _RUNS_AT_ONCE):
            pipe = self.redis.pipeline(transaction=False)
            for run_id in part:
                pipe.zrange(self.keys.run(run_id), 0, -1, withscores=True)
            for run_id, members in zip(part, pipe.execute(), strict=True):
                yield run_id, [(m.partition(keys.SEP)[2], int(time)) for m, time in members]

    def steps(self, run_ids: Sequence[str]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each run, with the raw steps that are still kept: stamped, and without model inputs."""
        for part in chunks(run_ids, _RUNS_AT_ONCE):
            stored = Timelines(self.redis, self.namespace, self.keys).of_runs(part)
            for run_id, events in self.event_ids(part):
                kept = stored[run_id]
                yield (
                    run_id,
                    [
                        kept[id_] | {"id": id_, "time": time, "model_input_messages": None}
                        for id_, time in events
                        if id_ in kept
                    ],
                )
