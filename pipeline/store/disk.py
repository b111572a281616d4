"""Gets forgotten text off Redis's disk.

The append-only file holds the commands that wrote the text, until Redis rewrites it from what is
left. Each removal moves a counter, and the sweep asks for a rewrite while the counter is ahead of
the last rewrite that finished.
"""

from typing import Any

from redis.exceptions import ResponseError

from thence.pipeline.store import keys, locks
from thence.pipeline.store.change import Change
from thence.pipeline.store.connection import DeniedError, Redis

PAUSE_SECONDS = 15
"""The least time from one rewrite to the next, so that a burst of removals shares one."""
_PAUSE_PER_REWRITE = 3
"""The pause is also this many times as long as a rewrite takes, to spare a large Redis."""
_REMOVALS, _WIPING, _WIPED, _PROBLEM = "removals", "wiping", "wiped", "wipe_problem"


def note_removal(change: Change) -> None:
    change.finally_once("HINCRBY", keys.META, _REMOVALS, "1")


def wipe(redis: Redis) -> None:
    """Take the next step, if any forgotten text may still be in the file. It never waits."""
    removals, wiping, wiped = redis.hmget(keys.META, _REMOVALS, _WIPING, _WIPED)
    if removals == wiped:
        return
    try:
        _advance(redis, removals, wiping, redis.info())
    except (DeniedError, ResponseError) as error:  # by an ACL, or because the command is renamed
        if "in progress" not in str(error):
            _report(redis, "this Redis does not let Thence run INFO and BGREWRITEAOF")


def _advance(redis: Redis, removals: str, wiping: str | None, info: dict[str, Any]) -> None:
    if not info.get("aof_enabled"):
        _note_wiped(redis, removals)
        return
    if info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]:
        return
    covered, _, server = (wiping or "").partition(keys.SEP)
    if server == str(info["run_id"]):  # else Redis has restarted, and may not have finished
        if info["aof_last_bgrewrite_status"] != "ok":
            _report(redis, "Redis's last rewrite of it failed; see Redis's log")
        else:
            _note_wiped(redis, covered)
            if covered == removals:
                return
    pause = max(PAUSE_SECONDS, _PAUSE_PER_REWRITE * info["aof_last_rewrite_time_sec"])
    if locks.first_within(redis, "wipe", pause):
        redis.bgrewriteaof()
        _set(redis, _WIPING, keys.join(removals, str(info["run_id"])))


def _note_wiped(redis: Redis, removals: str) -> None:
    _set(redis, _WIPED, removals)
    redis.hdel(keys.META, _WIPING, _PROBLEM)


def _report(redis: Redis, cause: str) -> None:
    _set(redis, _PROBLEM, f"Forgotten text is still in Redis's append-only file: {cause}.")


def _set(redis: Redis, field: str, value: str) -> None:
    change = Change(redis)
    change.do("HSET", keys.META, field, value)
    change.commit()


def problem(redis: Redis) -> str | None:
    """Why forgotten text is staying on the disk, if it is."""
    found: str | None = redis.hget(keys.META, _PROBLEM)
    return found
