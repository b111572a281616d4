"""The journal of what has been forgotten, erased or revoked. It holds only ids and hashes.

A backup knows nothing of what was removed after it was made. So each removal adds a line here, in
the same change, and `service.rollbacks` keeps a copy outside Redis.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change, write
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.part import Part

LineKind = Literal["events", "runs", "conclusions", "cutoffs", "namespace", "keys"]
_PAGE = 500
_IDENTITY = "store"


class Line(NamedTuple):
    kind: LineKind
    namespace: str
    born: str
    """Which life of the namespace it was removed from. Empty if that had held no event yet."""
    items: str
    """A JSON list of texts."""
    time: str


def note(part: Part, change: Change, kind: LineKind, *items: str) -> None:
    change.add(("journal", keys.JOURNAL, kind, part.namespace, part.keys.state), *items)


def note_revoked(change: Change, hashed_key: str) -> None:
    change.add(("journal", keys.JOURNAL, "keys", "", ""), hashed_key)


def note_erasing(part: Part, change: Change) -> None:
    """Call before the namespace's state is dropped."""
    change.do("journal", keys.JOURNAL, "namespace", part.namespace, part.keys.state)


def read(redis: Redis, start: str = "-") -> Iterator[tuple[str, Line]]:
    """Each line with its position, from `start` on."""
    while page := redis.xrange(keys.JOURNAL, start, "+", _PAGE):
        yield from ((position, Line(**fields)) for position, fields in page)
        if len(page) < _PAGE:
            return
        start = f"({page[-1][0]}"


def append(redis: Redis, line: Line) -> None:
    fields = (part for field in line._asdict().items() for part in field)
    write(redis, ("XADD", keys.JOURNAL, "*", *fields))


def drop_lines_of(redis: Redis, namespace: str) -> None:
    """Once a namespace is erased, the line that says so covers all the others."""
    doomed = [
        position
        for position, line in read(redis)
        if line.namespace == namespace and line.kind != "namespace"
    ]
    change = Change(redis)
    change.add(("XDEL", keys.JOURNAL), *doomed)
    change.commit()


def identity(redis: Redis) -> str | None:
    """What tells this store, and its backups, from any other."""
    found: str | None = redis.hget(keys.META, _IDENTITY)
    return found


def take_identity(redis: Redis, old: str | None, new: str) -> bool:
    """False if another process has given it one first."""
    change = Change(redis)
    change.expect(old, "HGET", keys.META, _IDENTITY)
    change.do("HSET", keys.META, _IDENTITY, new)
    return change.commit()
