"""Connects to Redis, and turns the driver's errors into Thence's own."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import redis
import structlog
from redis import exceptions
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from thence.pipeline.settings import Settings
from thence.pipeline.store import keys
from thence.schemas.errors import IncompatibleDataError, InvalidInputError, UnavailableError

CONNECT_SECONDS = 2
REPLY_SECONDS = 15
"""Long enough for the largest batch to be written to a slow disk."""
BLOCK_SECONDS = 1.0
"""The longest blocking read, so that a waiter notices its deadline or a shutdown."""
_POLL_SECONDS = 0.2
_MAX_CONNECTIONS = 2_000  # one for each thread that waits on a job
_START_HINT = "Run `thence up`, or point THENCE_REDIS_URL at a running stack."
_REFUSALS = {
    "OOM": "Redis is at its maxmemory limit",
    "MISCONF": "Redis cannot write to its disk, which may be full",
    "READONLY": "this Redis is a read-only replica",
    "BUSY ": "Redis is busy with a long script",
}


@contextmanager
def _translated(pool: redis.ConnectionPool) -> Iterator[None]:
    try:
        yield
    except exceptions.AuthenticationError:
        raise UnavailableError(f"Redis at {_address(pool)} refused the password.") from None
    except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.InvalidResponse):
        raise UnavailableError(
            f"Redis at {_address(pool)} is not answering: it is stopped, or its disk is full. "
            + _START_HINT
        ) from None
    except exceptions.ResponseError as error:
        if cause := _refusal(error):
            raise UnavailableError(f"{cause}, so nothing was stored. Try again later.") from None
        raise


def _refusal(error: exceptions.ResponseError) -> str | None:
    if isinstance(error, exceptions.OutOfMemoryError):
        return _REFUSALS["OOM"]
    if isinstance(error, exceptions.ReadOnlyError):
        return _REFUSALS["READONLY"]
    message = str(error).rpartition("caused error: ")[2]
    return next((why for code, why in _REFUSALS.items() if message.startswith(code)), None)


def _address(pool: redis.ConnectionPool) -> str:
    options = pool.connection_kwargs
    return options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"


class _Pipeline(Pipeline):
    def execute(self, raise_on_error: bool = True) -> list[Any]:
        with _translated(self.connection_pool):
            return super().execute(raise_on_error)


class _Redis(redis.Redis):
    def execute_command(self, *args: Any, **options: Any) -> Any:
        with _translated(self.connection_pool):
            return super().execute_command(*args, **options)  # type: ignore[no-untyped-call]

    def pipeline(self, transaction: bool = True, shard_hint: Any = None) -> Pipeline:
        return _Pipeline(self.connection_pool, self.response_callbacks, transaction, shard_hint)


Redis = Any
"""A redis-py client. Its own annotations give every reply as "a value or an awaitable"."""


def redis_url(settings: Settings) -> str:
    """THENCE_REDIS_URL, else the address of the stack in THENCE_HOME."""
    if settings.redis_url is not None:
        return settings.redis_url.get_secret_value()
    try:
        return settings.redis_url_file.read_text().strip()
    except OSError:
        raise UnavailableError(f"No stack is running in {settings.home}. {_START_HINT}") from None


def connect(url: str) -> Redis:
    """A client for `url`. It opens no connection until it is used."""
    try:
        return _Redis.from_url(
            url,
            protocol=2,
            decode_responses=True,
            encoding_errors="surrogateescape",  # so that a stream entry of raw bytes can be read
            socket_connect_timeout=CONNECT_SECONDS,
            socket_timeout=REPLY_SECONDS,
            max_connections=_MAX_CONNECTIONS,
            # One retry replaces a connection that a restart broke. A write may therefore arrive
            # twice, so every write is idempotent or guarded.
            retry=Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,)),
        )
    except ValueError:
        raise InvalidInputError(
            "the Redis URL is malformed; it should look like redis://:password@host:6379/0"
        ) from None


def check_format(redis: Redis) -> None:
    """Refuse data that a later version of Thence wrote."""
    require_format(int(redis.hget(keys.META, "format") or keys.FORMAT), "This Redis")


def wait_until_up(redis: Redis, meanwhile: Callable[[], object] = lambda: None) -> None:
    """For a worker, which has nothing to do without Redis. `meanwhile` may raise to give up."""
    for attempt in count():
        try:
            check_format(redis)
            return
        except UnavailableError as error:
            if attempt == 0:
                structlog.get_logger().warning("waiting for Redis", reason=str(error))
            meanwhile()
            time.sleep(_POLL_SECONDS)


def require_format(found: int, holder: str) -> None:
    if found > keys.FORMAT:
        raise IncompatibleDataError(
            f"{holder} holds data in format {found}, but this version of Thence reads up to "
            f"format {keys.FORMAT}. Nothing was changed. Upgrade Thence."
        )
