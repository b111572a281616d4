"""One atomic change to Redis.

Python reads, decides and lists the commands; `commit.lua` applies all of them, provided that what
was read through `watch` still reads the same. If it does not, nothing is applied and the caller
starts again.
"""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import orjson

from thence.pipeline.store import keys, scripts
from thence.pipeline.store.connection import Redis, require_format
from thence.schemas.errors import UnavailableError

_T = TypeVar("_T")
_ARGUMENTS = 2_000  # Lua can pass about 8,000 arguments to one command
_ATTEMPTS = 200


def chunks(items: Sequence[_T], size: int) -> Iterator[Sequence[_T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]


def attempts() -> Iterator[int]:
    """Paces the tries at a change that others are competing for, and gives up in the end."""
    for attempt in range(_ATTEMPTS):
        yield attempt
        time.sleep(random.uniform(0, min(0.002 * (attempt + 1), 0.05)))
    raise UnavailableError("The namespace kept changing under this operation. Try again.")


class Change:
    """Commands run in the order given, except that all `add`s and counts follow the rest.

    Those are gathered by key, so a batch of events costs a few large commands.
    """

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._guards: list[tuple[Sequence[str], Any]] = []
        self._commands: list[Sequence[str | bytes]] = []
        self._added: defaultdict[tuple[str, ...], list[str | bytes]] = defaultdict(list)
        self._put: set[tuple[str, str]] = set()
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._last: dict[tuple[str, ...], Sequence[str]] = {}

    def watch(self, *command: str) -> Any:
        """Run a read command now, and commit only if it would still give the same reply."""
        reply = self._redis.execute_command(*command)
        self.expect(reply, *command)
        return reply

    def watch_each(self, command: str, key: str, fields: Sequence[str]) -> list[Any]:
        """`watch` for a command such as HMGET, which gives a reply for each field."""
        return [r for part in chunks(fields, _ARGUMENTS) for r in self.watch(command, key, *part)]

    def expect(self, reply: Any, *command: str) -> None:
        self._guards.append((command, int(reply) if isinstance(reply, bool) else reply))

    def do(self, *command: str | int | bytes) -> None:
        self._commands.append([p if isinstance(p, bytes) else str(p) for p in command])

    def add(self, head: tuple[str, ...], *arguments: str | bytes) -> None:
        """Add arguments to the one command that begins with `head`, such as `("HSET", key)`."""
        self._added[head].extend(arguments)

    def put(self, key: str, field: str, value: str) -> None:
        """`add` a field to a hash, once however often it is put."""
        if (key, field) not in self._put:
            self._put.add((key, field))
            self.add(("HSET", key), field, value)

    def tally(self, key: str, field: str, amount: int = 1) -> None:
        """Move a counter in a hash. At zero it is removed."""
        self._counts["tally", key, field] += amount

    def rank(self, key: str, member: str, amount: int = 1) -> None:
        """Move a score in a sorted set. At zero it is removed."""
        self._counts["rank", key, member] += amount

    def finally_once(self, *command: str) -> None:
        """Run a command after all the others, once however often it is asked for."""
        self._last[command[:3]] = command

    def commit(self, *, new_data: bool = False) -> bool:
        """False if a guard failed.

        A full Redis refuses only a change that brings `new_data`. Work on what it has already
        accepted is bounded, and must go on: reading, exporting and forgetting are the way out.
        """
        commands = list(self._commands)
        for head, arguments in self._added.items():
            commands.extend([*head, *part] for part in chunks(arguments, _ARGUMENTS))
        commands.extend([*target, str(n)] for target, n in self._counts.items() if n)
        commands.extend(self._last.values())
        blobs: list[bytes] = []

        def set_aside(blob: bytes) -> list[int]:
            blobs.append(blob)
            return [len(blobs)]

        listed = orjson.dumps(commands, default=set_aside)
        payload = [orjson.dumps(self._guards), listed, keys.FORMAT, *blobs]
        flags = "" if new_data else scripts.EVEN_IF_FULL
        verdict = scripts.run(self._redis, "commit", [keys.META], payload, flags=flags)
        require_format(-verdict, "This Redis")
        return bool(verdict)


def write(redis: Redis, *commands: Sequence[str | int | bytes]) -> None:
    """Run some commands as one change. Sent by themselves, a full Redis would refuse them."""
    change = Change(redis)
    for command in commands:
        change.do(*command)
    change.commit()
