"""Lists of the memories that hold now, by time: what `memories()` and `context` read."""

from collections.abc import Sequence
from typing import Literal

from thence.pipeline.store import audiences
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.schemas.base import to_micros
from thence.schemas.events import MemoryType
from thence.schemas.memories import Memory

Shelf = MemoryType | Literal["said", "task", "standing", "conclusion"]
"""Each memory is on the shelf of its type, and a conclusion on `conclusion`. A user's notes and own
messages are also on `said`, and their tasks on `task`. Those of either that state an allergy, a
preference or a standing instruction are on `standing` too."""


class Shelves(Part):
    def put(self, change: Change, memory: Memory) -> None:
        time = str(to_micros(memory.time))
        for key in self._holding(memory):
            change.add(("ZADD", key), time, memory.id)

    def remove(self, change: Change, memory: Memory) -> None:
        for key in self._holding(memory, possibly=True):
            change.do("ZREM", key, memory.id)

    def _holding(self, memory: Memory, *, possibly: bool = False) -> list[str]:
        """With `possibly`, also a shelf that another version's reading of it may have chosen."""
        shelf = "conclusion" if memory.kind == "conclusion" else memory.memory_type
        layers = audiences.layers_of(memory)
        names = [self.keys.shelf(layer, shelf) for layer in layers]
        if memory.user_id is not None and memory.independent:
            if memory.kind in ("note", "message"):
                names.append(self.keys.shelf(layers[0], "said"))
            elif memory.kind == "task":
                names.append(self.keys.shelf(layers[0], "task"))
            if possibly or memory.standing:
                names.append(self.keys.shelf(layers[0], "standing"))
        return names

    def ids(self, shelves: Sequence[Shelf], limit: int | None, offset: int, own: bool) -> list[str]:
        """The newest first. With `own`, a user's without what is shared."""
        last = -1 if limit is None else offset + limit - 1
        pipe = self.redis.pipeline(transaction=False)
        for key in self._seen(shelves, own):
            pipe.zrevrange(key, 0, last, withscores=True)
        rows = {(time, memory_id) for found in pipe.execute() for memory_id, time in found}
        return [memory_id for _, memory_id in sorted(rows, reverse=True)[offset:][:limit]]

    def count(self, shelves: Sequence[Shelf], own: bool) -> int:
        return sum(self._batch([("ZCARD", key) for key in self._seen(shelves, own)]))

    def _seen(self, shelves: Sequence[Shelf], own: bool) -> list[str]:
        layers = self.layers[:1] if own and self.user_id is not None else self.layers
        return [self.keys.shelf(layer, shelf) for layer in layers for shelf in shelves]
