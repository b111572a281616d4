"""A request and its reply over Redis lists, for work that is not worth a job record."""

import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import orjson
import structlog

from thence.pipeline.store import keys
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import BLOCK_SECONDS, Redis
from thence.pipeline.store.wakeups import Task
from thence.schemas import errors
from thence.schemas.errors import ThenceError, TimedOutError
from thence.schemas.redaction import redact_text

RESEND_SECONDS = 5.0
"""A request that was taken and not answered in this time is sent again: its taker may be dead."""
REPLY_SECONDS = 30
"""How long a reply waits for an asker that may have gone."""

log = structlog.get_logger()


class Inbox(NamedTuple):
    """A list that a worker reads by itself, with no Celery between."""

    queue_key: str

    def take(self, redis: Redis) -> str | None:
        """The oldest request, or None after a short wait for one."""
        popped = redis.brpop([self.queue_key], BLOCK_SECONDS)
        return str(popped[1]) if popped else None


INDEX_READS = Inbox(keys.INDEX_READS)
INDEX_WRITES = Inbox(keys.INDEX_WRITES)


def ask(
    redis: Redis, to: Inbox | Task, message: Callable[[str], str], timeout: float, who: str
) -> Any:
    """Send `message(request id)` and wait for the reply. It may be acted on twice."""
    queue = to.queue_key
    request_id, deadline = os.urandom(10).hex(), time.monotonic() + timeout
    text, patience = message(request_id).encode(), RESEND_SECONDS
    write(redis, ("LPUSH", queue, text))
    resend_at = time.monotonic() + patience
    while (left := deadline - time.monotonic()) > 0:
        if popped := redis.blpop([keys.reply(request_id)], max(min(left, BLOCK_SECONDS), 0.002)):
            return _open(popped[1])
        if time.monotonic() > resend_at:
            if redis.lpos(queue, text) is None:
                write(redis, ("LPUSH", queue, text))
                patience *= 3
            resend_at = time.monotonic() + patience
    redis.lrem(queue, 0, text)
    raise TimedOutError(
        f"{who} did not answer within {round(timeout, 1):g} s. Check `thence status`."
    )


def answer(redis: Redis, request_id: str, work: Callable[[], Any]) -> None:
    """Send the asker the result of `work`, or its error."""
    try:
        reply = {"result": work()}
    except ThenceError as error:
        reply = {"error": type(error).__name__, "message": str(error)}
    except Exception as error:  # the asker must hear of it, or would wait out its time
        log.exception("a request failed")
        reply = {"error": "", "message": redact_text(f"{type(error).__name__}: {error}")}
    key = keys.reply(request_id)
    write(redis, ("RPUSH", key, orjson.dumps(reply)), ("EXPIRE", key, REPLY_SECONDS))


def _open(text: str) -> Any:
    reply = orjson.loads(text)
    if "error" in reply:
        raise getattr(errors, reply["error"], ThenceError)(reply["message"])
    return reply["result"]
