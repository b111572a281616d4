"""Memories, and what is known of their endings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any

from pydantic import Field

from thence.pipeline.store import bodies, keys, scripts
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.owners import own_id
from thence.pipeline.store.part import Part
from thence.pipeline.store.shelves import Shelf, Shelves
from thence.pipeline.values.normal import name_key, predicate_key
from thence.schemas.base import Model, from_micros, micros_from_now, now, to_micros
from thence.schemas.events import Relation
from thence.schemas.memories import NOTE_SKEW, Memory, present

TASK_CHARS = 1_000
"""How much of its run's task a tool call carries."""
_CACHED_CHARS = 2_000
"""Compressed."""

Replacement = tuple[int, str]
"""When, and by which memory."""


class Ending(Model):
    superseded: Replacement | None = None
    facts: dict[str, Replacement] = Field(default_factory=dict)
    """By `fact_key`: the relations that a later exclusive one replaced."""
    expired: bool = False
    """Only so that a walk can pass over its edges. `Memory.expires_at` is what counts."""
    turn: int = 0
    """When this last changed, so that a job can tell whether it has seen it."""

    def _times(self) -> dict[str, int]:
        whole = {"": self.superseded[0]} if self.superseded else {}
        return whole | {fact: time for fact, (time, _) in self.facts.items()}

    def in_force(self) -> set[str]:
        """The facts that have ended by now, and the empty string if the whole memory has."""
        moment = to_micros(present())
        return {what for what, time in self._times().items() if time <= moment}

    def upcoming(self) -> list[datetime]:
        """When each replacement that is dated in the future takes effect."""
        times = map(from_micros, self._times().values())
        return [time - NOTE_SKEW for time in times if time > present()]


def fact_key(relation: Relation) -> str:
    subject, target = name_key(relation.subject), name_key(relation.object)
    return keys.join(subject, predicate_key(relation.predicate), target)


class Memories(Part):
    hidden: Callable[[Memory], bool] | None = None
    """Picks what a `forget` that is under way has yet to remove."""

    @cached_property
    def _shelves(self) -> Shelves:
        return Shelves(self.redis, self.namespace, self.keys, self.user_id)

    def _shown(self, memories: Iterable[Memory]) -> dict[str, Memory]:
        """Every read passes through here, so none gives a user what is another's."""
        return {
            memory.id: memory
            for memory in memories
            if memory.visible_to(self.user_id) and not (self.hidden and self.hidden(memory))
        }

    def get(self, ids: Iterable[str]) -> dict[str, Memory]:
        """The memories with these ids, replaced and expired ones too: see `Memory.lapse`."""
        wanted = list(dict.fromkeys(ids))
        if not wanted:
            return {}
        stored, endings = self._batch(
            [("HMGET", self.keys.memories, *wanted), ("HMGET", self.keys.endings, *wanted)]
        )
        found = []
        for name, text, ending in zip(wanted, stored, endings, strict=True):
            if text:
                memory = (_parse_cached if len(text) < _CACHED_CHARS else _parse)(name, text)
                found.append(
                    _ended(memory, Ending.model_validate_json(ending)) if ending else memory
                )
        return self._with_tasks(self._shown(found))

    def id_meant(self, name: str) -> str:
        """The id under which this reader's own memory of that id is stored, if there is one."""
        if self.user_id is None:
            return name
        own = own_id(name, self.user_id)
        return own if self.redis.hexists(self.keys.memories, own) else name

    def latest(
        self, shelves: Sequence[Shelf], limit: int | None, offset: int = 0, *, own: bool = False
    ) -> list[Memory]:
        """The memories that hold now, the newest first. With `own`, without what is shared."""
        ids = self._shelves.ids(shelves, limit, offset, own)
        return [memory for part in chunks(ids, 1_000) for memory in self.get(part).values()]

    def count(self, shelves: Sequence[Shelf], *, own: bool = False) -> int:
        return self._shelves.count(shelves, own)

    def _with_tasks(self, found: dict[str, Memory]) -> dict[str, Memory]:
        """The task is looked up, not copied, so it may arrive late or be forgotten."""
        working = [m for m in found.values() if m.kind in ("call", "outcome") and m.run_id]
        tasks = self.tasks_of({m.run_id for m in working if m.run_id})
        for memory in working:
            if task := tasks.get(memory.run_id or ""):
                carried = {"task": task.content[:TASK_CHARS], "task_id": task.id}
                found[memory.id] = memory.model_copy(update=carried)
        return found

    def tasks_of(self, run_ids: Iterable[str]) -> dict[str, Memory]:
        """The first task of each run that has one."""
        runs = list(run_ids)
        if not runs:
            return {}
        names = [self.keys.tasks, self.keys.memories]
        found = scripts.run(self.redis, "first_tasks", names, runs, flags="no-writes")
        tasks = self._shown(starmap(_parse, found))
        return {task.run_id or "": task for task in tasks.values()}

    def as_stored(self, ids: Sequence[str]) -> dict[str, Memory]:
        """The memories with these ids, without what `get` looks up for them."""
        found = self._fields(self.keys.memories, ids)
        return self._shown(starmap(_parse, found.items()))

    def missing(self, ids: Sequence[str]) -> set[str]:
        return {
            memory_id
            for part in chunks(ids, 5_000)
            for memory_id in scripts.run(
                self.redis, "missing", [self.keys.memories], part, flags="no-writes"
            )
        }

    def all_ids(self) -> Iterator[list[str]]:
        """Every id, a page at a time. One may come twice."""
        cursor = None
        while cursor != 0:
            cursor, found = self.redis.hscan(self.keys.memories, cursor or 0, count=1_000)
            yield list(found)

    def endings(self, ids: Sequence[str]) -> dict[str, Ending]:
        found = self._fields(self.keys.endings, ids)
        return {key: Ending.model_validate_json(text) for key, text in found.items()}

    def first_to_supersede(self, event_id: str, user_id: str | None) -> Replacement | None:
        """Among notes with no user, and those of the event's own."""
        names = {event_id, own_id(event_id, user_id)} if user_id else {event_id}
        key = self.keys.supersessions
        found = self._batch([("ZRANGEBYLEX", key, *keys.under(n), "LIMIT", 0, 1) for n in names])
        claims = (member.split(keys.SEP) for members in found for member in members)
        return min(((keys.from_ascending(time), by) for _, time, by in claims), default=None)

    def put(self, change: Change, memory: Memory) -> None:
        """Store a memory that has no ending yet."""
        self.rewrite(change, memory)
        if memory.expires_at is not None:
            change.add(("ZADD", self.keys.expiring), str(to_micros(memory.expires_at)), memory.id)
        if memory.lapse() == "later":
            self._revisit(change, memory.id, memory.counts_from)
        elif not memory.corrected:
            self._shelves.put(change, memory)

    def rewrite(self, change: Change, memory: Memory) -> None:
        """Change a memory's fields, other than its content, its times, its type and who sees it."""
        packed = bodies.pack_memory(memory.id, memory.compact())
        change.add(("HSET", self.keys.memories), memory.id, packed)

    def remove(self, change: Change, memory: Memory) -> None:
        change.do("HDEL", self.keys.memories, memory.id)
        change.do("HDEL", self.keys.endings, memory.id)
        change.do("ZREM", self.keys.expiring, memory.id, keys.SEP + memory.id)
        self._shelves.remove(change, memory)

    def put_ending(self, change: Change, memory: Memory, ending: Ending) -> None:
        """`memory` is as stored. It leaves the shelves, or returns to them, to match."""
        if ending.superseded or ending.facts or ending.expired:
            change.do("HSET", self.keys.endings, memory.id, ending.compact())
        else:
            change.do("HDEL", self.keys.endings, memory.id)
        if _ended(memory, ending).lapse():
            self._shelves.remove(change, memory)
        else:
            self._shelves.put(change, memory)
        if upcoming := [t for t in (memory.counts_from, *ending.upcoming()) if t > now()]:
            self._revisit(change, memory.id, min(upcoming))

    def _revisit(self, change: Change, memory_id: str, time: datetime) -> None:
        change.add(("ZADD", self.keys.expiring), str(to_micros(time)), keys.SEP + memory_id)

    def take_due(self, change: Change, limit: int) -> tuple[list[str], list[str]]:
        """Ids of what has expired, and of what has begun or been replaced, by time's passing."""
        due = self.redis.zrangebyscore(self.keys.expiring, "-inf", micros_from_now(), 0, limit)
        for member in due:
            change.do("ZREM", self.keys.expiring, member)
        expired = [member for member in due if not member.startswith(keys.SEP)]
        return expired, [member[1:] for member in due if member.startswith(keys.SEP)]

    def queue_extraction(self, change: Change, memory_id: str, arrival: int) -> None:
        change.add(("ZADD", self.keys.unextracted), str(arrival), memory_id)

    def unextracted(self, limit: int) -> list[str]:
        """The ids that have waited longest for the model."""
        return list(self.redis.zrange(self.keys.unextracted, 0, limit - 1))

    def skip_extraction(self, change: Change, memory_id: str) -> None:
        change.do("ZREM", self.keys.unextracted, memory_id)


def _parse(memory_id: str, stored: str) -> Memory:
    return Memory.model_validate_json(bodies.unpack_memory(memory_id, stored))


_parse_cached = lru_cache(maxsize=2_048)(_parse)
"""Searches meet the same memories again and again. Keyed by content, it is never stale."""


def _ended(memory: Memory, ending: Ending) -> Memory:
    replaced = [ending.facts.get(fact_key(fact)) for fact in memory.relations]
    update: dict[str, Any] = {
        "relations": [
            fact.model_copy(update={"replaced_at": from_micros(end[0])}) if end else fact
            for fact, end in zip(memory.relations, replaced, strict=True)
        ]
    }
    ends = [ending.superseded] if ending.superseded else []
    # A note stands for the relations that its sender stated, and ends with the last of them.
    stated = [e for f, e in zip(memory.relations, replaced, strict=True) if f.origin == "stated"]
    if stated and all(stated):
        ends.append(max(end for end in stated if end))
    if ends:
        time, by = min(ends)
        update |= {"replaced_at": memory.replaced_at or from_micros(time), "replaced_by": by}
    return memory.model_copy(update=update)
