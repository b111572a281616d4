"""What `thence status` reports."""

from collections.abc import Iterator

from thence.pipeline.settings import Settings
from thence.pipeline.store import (
    Store,
    budget,
    disk,
    index_state,
    namespaces,
    presence,
    redis_info,
    reflections,
    room,
    workload,
)
from thence.pipeline.store.api_keys import ApiKeys
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.policy import Policy
from thence.pipeline.store.redis_info import RedisInfo
from thence.schemas.reports import Backlog, Room, Status

BEAT_SILENCE_SECONDS = 12
STUCK_SECONDS = 120
"""A full backlog drains in less, so an event this old means that ingest is not keeping up."""
STALL_SECONDS = 45
"""A step of indexing takes under a second, and a dead worker's is taken over within ten."""
_MOST_TRIES = 5
"""A batch that has been begun this often is not going to end, whatever else gets indexed."""
_NEARLY_FULL = 0.9
_NOTICE_DAYS = 7
_STEADY_SECONDS = 6 * 3_600
"""Growth over less than this may be one import."""
_MAKE_ROOM = "Forget or erase something, shorten the retention, or raise the limit."


def backlog(store: Store) -> Backlog:
    sizes = workload.sizes(store)
    return Backlog(
        events=store.events.length(),
        oldest_event_seconds=store.events.waited(),
        index_batches=store.unindexed.length(),
        oldest_index_seconds=store.unindexed.waited(),
        jobs=sizes.jobs,
        dead_letters=sizes.dead_letters,
    )


def status(store: Store, settings: Settings) -> Status:
    redis = store.redis
    policy, workers = Policy.read(redis), presence.live_workers(redis)
    beat, server = presence.seconds_since_beat(redis), redis_info.read(redis)
    sizes, spend = workload.sizes(store), budget.spend(store, settings)
    space = room.forecast(redis, server) if server else None
    failing = {name: cause for name, cause in reflections.unfinished(redis).items() if cause}

    problems = [
        *_process_problems(redis, workers, policy, beat, settings),
        *_redis_problems(server),
        *_work_problems(redis, settings),
    ]
    if failing:
        where = "1 namespace" if len(failing) == 1 else f"{len(failing):,} namespaces"
        problems.append(
            f"Reflection is failing in {where}, so nothing is learned or trimmed there. "
            "See the log of the worker that serves `reflect`."
        )
    warnings = [*_redis_warnings(server), *filter(None, [_short_of(space), disk.problem(redis)])]
    if any(key.suspended for key in ApiKeys(redis).all()):
        warnings.append("API keys from a backup are suspended. See `thence keys list`.")
    if spend.degraded:
        warnings.append(f"The evidence reasoner is standing in for the model: {spend.degraded}.")
    if sizes.dead_letters:
        warnings.append(f"Dead letters: {sizes.dead_letters:,}. See `thence dead-letters`.")
    if store.rebuilding():
        warnings.append("The index is being rebuilt. Search is incomplete, and questions wait.")
    return Status(
        healthy=not problems,
        state="unhealthy" if problems else "degraded" if warnings else "healthy",
        problems=problems,
        warnings=warnings,
        namespace=store.namespace,
        reasoner=policy.reasoner,
        workers=workers,
        last_beat_seconds=beat,
        backlog=backlog(store),
        events=sizes.events,
        memories=sizes.memories,
        conclusions=sizes.conclusions,
        dead_letters=sizes.dead_letters,
        spend=spend,
        room=space,
        failing_reflections=failing,
    )


def _process_problems(
    redis: Redis, workers: dict[str, int], policy: Policy, beat: float | None, settings: Settings
) -> Iterator[str]:
    needed = [queue for queue in workers if queue != "model" or policy.uses_model]
    if not workers["index"] and (outage := index_state.outage(redis)):
        needed.remove("index")
        yield f"The index is down: {outage}."
    if unserved := [queue for queue in needed if not workers[queue]]:
        start = f"Restart it, or run `thence worker --queues {','.join(unserved)}`."
        yield f"No worker serves: {', '.join(unserved)}. {_advice(settings, start)}"
    ticks_arrive = workers["upkeep"]  # if not, a silent beat is not to blame
    if ticks_arrive and (beat is None or beat > BEAT_SILENCE_SECONDS):
        start = "Restart it, or run `thence beat`."
        yield f"Beat is not ticking, so stalled work is not resumed. {_advice(settings, start)}"


def _work_problems(redis: Redis, settings: Settings) -> Iterator[str]:
    """Of any namespace: the stack is unhealthy whichever one is asked about."""
    busy = [Store(redis, namespace) for namespace in namespaces.busy(redis)]
    if (waited := max((store.events.waited() for store in busy), default=0)) > STUCK_SECONDS:
        advice = _advice(settings, "See the logs of the `ingest` workers.")
        yield f"An event has waited {waited:.0f} s to be applied. {advice}"
    if problem := index_state.problem(redis):
        yield problem
    elif stalled := _stalled_indexing(redis, busy):
        advice = _advice(settings, "See the logs of the `embed` and `index` workers.")
        yield f"Indexing makes no progress: memories have waited {stalled:.0f} s. {advice}"


def _stalled_indexing(redis: Redis, busy: list[Store]) -> float:
    """The longest wait that is a stall. A large import waits long too, but it keeps moving."""
    standstill = index_state.seconds_since_progress(redis) > STALL_SECONDS
    waits = ((store.unindexed.waited(), store.unindexed) for store in busy)
    stalls = (
        waited
        for waited, stream in waits
        if waited > STALL_SECONDS and (standstill or stream.tries() > _MOST_TRIES)
    )
    return max(stalls, default=0)


def _advice(settings: Settings, by_hand: str) -> str:
    """A local stack has a supervisor, beside which no process is to be started by hand."""
    if not settings.http_url_file.exists():
        return by_hand
    return (
        f"If this lasts, see the logs in {settings.home / 'logs'}, and restart the stack with "
        "`thence down` and `thence up`."
    )


def _redis_problems(server: RedisInfo | None) -> Iterator[str]:
    if server and not server.can_write:
        yield "Redis cannot write to its disk, so events are being refused."
    if server and server.fullness >= 1:
        yield f"Redis is at its maxmemory limit, so events are being refused. {_MAKE_ROOM}"


def _short_of(space: Room | None) -> str | None:
    if not space or not space.days_left or space.measured_seconds < _STEADY_SECONDS:
        return None
    soon = f"At this rate, Redis will be full in {space.days_left:.1f} days. {_MAKE_ROOM}"
    return soon if space.days_left < _NOTICE_DAYS else None


def _redis_warnings(server: RedisInfo | None) -> Iterator[str]:
    if server is None:
        yield "Redis denies INFO, so its memory and durability cannot be checked. Allow `+info`."
        return
    if not server.append_only:
        yield "Redis is not durable: appendonly is off, so a crash loses acknowledged events."
    elif server.fsync is None:
        yield "Redis denies CONFIG GET. Unless appendfsync is always, it is not fully durable."
    elif server.fsync != "always":
        yield f"Redis is not fully durable: appendfsync is {server.fsync}. Set it to always."
    if (policy := server.eviction) != "noeviction":
        yield f"Redis may evict Thence's data: maxmemory-policy is {policy}. Set it to noeviction."
    if server.fullness >= _NEARLY_FULL:
        yield f"Redis has used over {_NEARLY_FULL:.0%} of its maxmemory."
