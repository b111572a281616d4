"""The round of `make chaos` in which Redis fills, and forgetting a user is the way out."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from benchmarks import chaos_load as load
from thence import Client, ThenceError, UnavailableError

HOARDER = "hoarder"
_SPARE_BYTES, _BYTES_AN_EVENT = 3_000_000, 3_000
_MOST_BATCHES = 2_000


@contextmanager
def limited(client: Client, events: int) -> Iterator[None]:
    """Leave Redis room for a round of this many events, and not much more."""
    redis = client._store.redis
    usual = redis.config_get("maxmemory")["maxmemory"]
    room = _SPARE_BYTES + events * _BYTES_AN_EVENT
    redis.config_set("maxmemory", redis.info("memory")["used_memory"] + room)
    try:
        yield
    finally:
        redis.config_set("maxmemory", usual)


def fill(client: Client) -> list[str]:
    """Publish until that is refused, although all that was accepted has been applied."""
    refusals = 0
    for batch in range(_MOST_BATCHES):
        steps = [
            {"type": "system_prompt", "system_prompt": os.urandom(200).hex()} for _ in range(200)
        ]
        try:
            client.publish(steps, run_id=f"hoard{batch}", user_id=HOARDER)
            refusals = 0
        except UnavailableError as error:
            if "maxmemory" not in str(error):
                raise
            if (refusals := refusals + 1) == 2:
                return []
            client.sync(searchable=False)
    return ["Redis never filled"]


def find_the_way_out(clients: Sequence[Client]) -> list[str]:
    """Each call gets one try. Only forgetting makes room."""
    faults = []
    for client in clients:
        calls: dict[str, Callable[[Client], object]] = {
            "runs": lambda client: client.runs(limit=5),
            "tool_stats": lambda client: client.tool_stats(),
            "check": lambda client: client.for_user("newcomer").check(load.BAD_CALL),
            "search": lambda client: client.search(
                "Who owns shard-1?", timeout=load.PATIENCE_SECONDS
            ),
            "export": lambda client: any(
                line.startswith('{"record":"end"') for line in client.export()
            ),
        }
        for name, call in calls.items():
            try:
                if not call(client):
                    faults.append(f"{name} gave nothing while Redis was full")
            except ThenceError as error:
                faults.append(f"{name} failed while Redis was full: {error}")
    if not clients[0].forget(user_id=HOARDER).events:
        faults.append("forget removed nothing while Redis was full")
    return faults
