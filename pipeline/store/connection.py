"""Connects to Redis, and turns the driver's errors into Thence's own."""

import ssl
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
from redis.connection import parse_url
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
_REPLY_OPTIONS = {"protocol", "decode_responses", "encoding", "encoding_errors", "legacy_responses"}
"""These shape the replies that Thence's code reads, so a URL has no say in them."""

_LATER = ", so nothing was stored. Try again later."
_CLUSTER = "is a cluster, but Thence needs a single primary. Point THENCE_REDIS_URL at one."
_REFUSALS: dict[type[Exception] | str, str] = {
    exceptions.ReadOnlyError: "is a read-only replica" + _LATER,
    exceptions.MasterDownError: "is a replica that has lost its primary" + _LATER,
    exceptions.ClusterError: _CLUSTER,
    exceptions.ClusterCrossSlotError: _CLUSTER,
    exceptions.AskError: _CLUSTER,  # MOVED is one too
    "MISCONF": "cannot write to its disk, which may be full" + _LATER,
    "NOREPLICAS": "has fewer replicas than its min-replicas-to-write" + _LATER,
    "BUSY ": "is busy with a long script" + _LATER,
    "Script attempted to access": _CLUSTER,
    "SELECT is not allowed in cluster": _CLUSTER,
    "DB index is out of range": "has no database of that number. Check THENCE_REDIS_URL.",
    "Error compiling script": "cannot run Thence's scripts, which need Redis 7 or later.",
}
"""By the driver's class for an error or, where it has none, by how Redis's message begins."""


class DeniedError(UnavailableError):
    """An ACL forbids a command or a key."""


class FullError(UnavailableError):
    """Redis is at its `maxmemory`."""


@contextmanager
def translated(pool: redis.ConnectionPool) -> Iterator[None]:
    """Raise the driver's errors as ones that name the server and the cause."""
    try:
        yield
    except (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.InvalidResponse) as e:
        raise UnavailableError(f"Redis at {_address(pool)} {_why_unreachable(e)}") from None
    except exceptions.OutOfMemoryError:
        raise FullError(
            f"Redis at {_address(pool)} is at its maxmemory limit, so nothing was stored. Forget "
            "or erase something, or raise the limit."
        ) from None
    except exceptions.ResponseError as error:
        said = str(error).rpartition("caused error: ")[2]  # a pipeline's message quotes its data
        if isinstance(error, exceptions.NoPermissionError) or said.startswith("ACL failure"):
            raise DeniedError(
                f"Redis at {_address(pool)} denied a command ({said.partition(' script:')[0]}). "
                "Thence's user needs `~thence:* +@all -@dangerous`."
            ) from None
        for sign, cause in _REFUSALS.items():
            if said.startswith(sign) if isinstance(sign, str) else isinstance(error, sign):
                raise UnavailableError(f"Redis at {_address(pool)} {cause}") from None
        raise


def _why_unreachable(error: Exception) -> str:
    match error, error.__context__:
        case exceptions.AuthenticationError(), _:
            return "refused the password."
        case exceptions.BusyLoadingError(), _:
            return "is still loading its data. Try again shortly."
        case exceptions.MaxClientsReachedError(), _:
            return "has reached its maxclients limit."
        case _, ssl.SSLCertVerificationError(verify_message=why):
            return (
                f"has a certificate that is not trusted ({why.rstrip('.')}). If a private "
                "authority signed it, add ?ssl_ca_certs=/path/to/ca.pem to THENCE_REDIS_URL."
            )
        case _, ssl.SSLError(reason=why) if why and "EOF" not in why:
            return f"could not agree on TLS ({why}). Check the ssl options in THENCE_REDIS_URL."
        case _, FileNotFoundError(filename=None) | PermissionError():
            return "cannot be reached: a socket or certificate file in its URL cannot be opened."
        case exceptions.TimeoutError(), _:
            return "is not answering in time. Check that it runs, and whether it speaks TLS."
    return (
        "is not answering. It may be stopped, out of disk, or in need of a rediss:// URL. "
        "If no stack is running, run `thence up`."
    )


def _address(pool: redis.ConnectionPool) -> str:
    options = pool.connection_kwargs
    return options.get("path") or f"{options.get('host', 'localhost')}:{options.get('port', 6379)}"


class _Pipeline(Pipeline):
    def execute(self, raise_on_error: bool = True) -> list[Any]:
        with translated(self.connection_pool):
            return super().execute(raise_on_error)


class _Redis(redis.Redis):
    def execute_command(self, *args: Any, **options: Any) -> Any:
        with translated(self.connection_pool):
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
        raise UnavailableError(
            f"No stack is running in {settings.home}. "
            "Run `thence up`, or point THENCE_REDIS_URL at a running stack."
        ) from None


def url_options(url: str) -> dict[str, Any]:
    """What a URL means, as arguments for a connection pool. Clients and Celery both use this."""
    try:
        given = parse_url(url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise InvalidInputError(
            "the Redis URL is malformed; it should look like redis://:password@host:6379/0"
        ) from None
    options = {name: value for name, value in given.items() if name not in _REPLY_OPTIONS}
    options.setdefault("connection_class", redis.Connection)
    if "socket_timeout" in options:  # or a blocking read would pass for a dead server
        options["socket_timeout"] = max(options["socket_timeout"], 2 * BLOCK_SECONDS)
    try:
        redis.ConnectionPool(**options).make_connection()  # which opens nothing
    except (TypeError, ValueError, exceptions.RedisError) as error:
        cause = str(error).rpartition("() got ")[2]
        raise InvalidInputError(f"the Redis URL has a bad option: {cause}") from None
    return options


def connect(url: str) -> Redis:
    """A client for `url`. It opens no connection until it is used."""
    defaults: dict[str, Any] = {
        "protocol": 2,
        "decode_responses": True,
        "encoding_errors": "surrogateescape",  # so that a stream entry of raw bytes can be read
        "socket_connect_timeout": CONNECT_SECONDS,
        "socket_timeout": REPLY_SECONDS,
        "max_connections": _MAX_CONNECTIONS,
        # One retry replaces a connection that a restart broke. A write may therefore arrive
        # twice, so every write is idempotent or guarded.
        "retry": Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,)),
    }
    return _Redis.from_pool(redis.ConnectionPool(**defaults | url_options(url)))


def check_format(redis: Redis) -> None:
    """Refuse data that a later version of Thence wrote."""
    require_format(int(redis.hget(keys.META, "format") or keys.FORMAT), "This Redis")


def wait_until_up(
    redis: Redis, meanwhile: Callable[[], object] = lambda: None, *, quietly: bool = False
) -> None:
    """For a worker, which has nothing to do without Redis. `meanwhile` may raise to give up."""
    for attempt in count():
        try:
            check_format(redis)
            return
        except UnavailableError as error:
            if attempt == 0 and not quietly:
                structlog.get_logger().warning("waiting for Redis", reason=str(error))
            meanwhile()
            time.sleep(_POLL_SECONDS)


def require_format(found: int, holder: str) -> None:
    if found > keys.FORMAT:
        raise IncompatibleDataError(
            f"{holder} holds data in format {found}, but this version of Thence reads up to "
            f"format {keys.FORMAT}. Nothing was changed. Upgrade Thence."
        )
