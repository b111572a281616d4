"""What the operator's webhook has been told of a namespace, and what it has yet to be told."""

from typing import NamedTuple, Self

import orjson

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.part import Part
from thence.schemas.base import micros_from_now


class Announcement(NamedTuple):
    id: str
    body: str
    failures: int = 0


def next_due(redis: Redis) -> tuple[str, str] | None:
    """The namespace and the id of the announcement that has been due longest."""
    for member in redis.zrangebyscore(keys.WEBHOOKS, "-inf", micros_from_now(), 0, 1):
        namespace, _, id_ = member.partition(keys.SEP)
        return namespace, id_
    return None


class Announcements(Part):
    @classmethod
    def of(cls, store: Part) -> Self:
        return cls(store.redis, store.namespace, store.keys)

    def told(self, change: Change) -> dict[str, str]:
        """What was said of each lesson. `change` commits only if no other has said more."""
        change.watch("HGET", self.keys.state, "announced")
        change.expect(1, "SISMEMBER", keys.NAMESPACES, self.namespace)
        return dict(self.redis.hgetall(self.keys.announced))

    def note_told(self, change: Change, lesson_id: str, said: str | None) -> None:
        """With None, the lesson has gone."""
        change.tally(self.keys.state, "announced")
        if said is None:
            change.do("HDEL", self.keys.announced, lesson_id)
        else:
            change.do("HSET", self.keys.announced, lesson_id, said)

    def take(self, change: Change, id_: str) -> Announcement | None:
        """None if its namespace has been erased. `change` removes it, unless it is put back."""
        stored = change.watch("HGET", self.keys.outbox, id_)
        change.do("HDEL", self.keys.outbox, id_)
        change.do("ZREM", keys.WEBHOOKS, keys.join(self.namespace, id_))
        return Announcement(id_, *orjson.loads(stored)) if stored else None

    def put(self, change: Change, announcement: Announcement, due: int) -> None:
        change.do(
            "HSET", self.keys.outbox, announcement.id, orjson.dumps(announcement[1:]).decode()
        )
        change.do("ZADD", keys.WEBHOOKS, due, keys.join(self.namespace, announcement.id))
