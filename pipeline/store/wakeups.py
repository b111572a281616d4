"""Writes Celery messages straight to the broker's lists.

A message is only a call to work on something already stored. Writing it ourselves lets it share
one atomic step with that write, and spares every agent that publishes the import of Celery.
"""

import base64
import os
from functools import lru_cache
from typing import NamedTuple

import orjson

from thence.pipeline.store import keys
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.pipeline.values.queues import Queue

BROKER_PREFIX = keys.CELERY
"""What Celery must put before its keys, for it to find these messages."""
FLAG_SECONDS = 30
"""How long one wake-up holds back the next, should it be lost while the sweep is down too."""
_ID = "\0"  # stands for the message's id in a template; JSON writes it as \u0000


class Task(NamedTuple):
    name: str
    queue: Queue

    @property
    def queue_key(self) -> str:
        return keys.CELERY + self.queue

    def message(self, *args: str) -> str:
        """A message in Celery's protocol 2, as kombu stores it, with an id of its own."""
        return _template(self, args).replace("\\u0000", os.urandom(16).hex())

    def send_unless_queued(self, redis: Redis, limit: int) -> None:
        """Send it with no arguments, unless `limit` messages already wait in its queue."""
        if redis.llen(self.queue_key) < limit:
            write(redis, ("LPUSH", self.queue_key, self.message()))


INGEST = Task("thence.ingest", "ingest")
EMBED = Task("thence.embed", "embed")
EXTRACT = Task("thence.extract", "model")
REFLECT = Task("thence.reflect", "reflect")


@lru_cache(maxsize=256)
def _template(task: Task, args: tuple[str, ...]) -> str:
    return orjson.dumps(
        {
            "body": base64.b64encode(orjson.dumps([args, {}, {}])).decode(),
            "content-encoding": "utf-8",
            "content-type": "application/json",
            "headers": {"task": task.name, "id": _ID},
            "properties": {
                "body_encoding": "base64",
                "delivery_info": {"exchange": "", "routing_key": task.queue},
                "delivery_tag": _ID,
            },
        }
    ).decode()
