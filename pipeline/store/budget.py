"""The hard budget of a namespace for one UTC day, and the back-off after the model fails.

A call reserves the most that it could cost and is settled afterwards, so a worker that dies in
between leaves the budget charged rather than overrun. After a failure the model rests, for twice
as long each time; then one call goes out as a probe, and its success ends the back-off. While
only one question has failed, only that question waits, so that it cannot shut out the others.
"""

import uuid
from dataclasses import dataclass
from datetime import date

from thence.pipeline.settings import Settings
from thence.pipeline.store import keys, scripts
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.part import Part
from thence.schemas.base import Model, now
from thence.schemas.reports import Spend

FIRST_REST_SECONDS = 1.0
LONGEST_REST_SECONDS = 600.0
"""Probes count as calls. At this pace, a day's outage does not use up the default budget."""

LONGEST_RETRY_AFTER_SECONDS = 3_600.0
"""A server that asks for more than this is probed anyway."""

REMEMBER_SECONDS = 900
"""After a rest with no call since, a failure stops counting and leaves `status`."""

POLL_SECONDS = 2.0
"""How long to wait for other calls to end, when they are all that is in the way."""

SETTLE_MARGIN_SECONDS = 10
"""Past its time-out and this, a call's worker is taken to be dead."""

KEEP_SECONDS = 3 * 86_400
"""A day's record outlasts the day, whatever the workers' clocks say."""


class Terms(Model):
    """What the workers that call the model enforce. A client's own settings may differ."""

    model_config = Model.model_config | {"extra": "ignore"}

    enabled: bool
    max_calls: int
    max_tokens: int
    problem: str | None = None

    @classmethod
    def of(cls, settings: Settings, problem: str | None = None) -> "Terms":
        return cls(
            enabled=settings.uses_model,
            max_calls=settings.daily_calls,
            max_tokens=settings.daily_tokens,
            problem=problem,
        )

    def announce(self, redis: Redis) -> None:
        write(redis, ("HSET", keys.META, "budget", self.model_dump_json()))


@dataclass(frozen=True)
class Ticket:
    """Leave to make one call."""

    id: str
    day: date
    tokens: int
    streak: int
    """The failures in a row that came before it."""


@dataclass(frozen=True)
class Denial:
    reason: str
    wait: float | None = None
    """Seconds after which asking again is worthwhile, if it is."""


def reserve(store: Part, settings: Settings, tokens: int, question: str = "") -> Ticket | Denial:
    """Atomically take one call and `tokens` from today's budget."""
    id_, day = uuid.uuid4().hex, now().date()
    lease = round((settings.model_timeout_seconds + SETTLE_MARGIN_SECONDS) * 1000)
    arguments = [id_, tokens, settings.daily_calls, settings.daily_tokens, lease, KEEP_SECONDS]
    verdict, *details = scripts.run(
        store.redis, "reserve", _keys(store, day), [*arguments, question]
    )
    if verdict == "granted":
        return Ticket(id_, day, tokens, streak=details[0])
    if verdict == "calls":
        return Denial(_calls_spent(settings.daily_calls))
    if verdict == "tokens":
        return Denial(_tokens_spent(settings.daily_tokens, tokens))
    if verdict == "crowded":
        return Denial("calls in flight hold the rest of the daily budget of tokens", POLL_SECONDS)
    left, reason, passing = details
    return Denial(_resting(reason), (left / 1000 or POLL_SECONDS) if passing == "1" else None)


def settle(store: Part, ticket: Ticket, tokens: int, *, worked: bool) -> None:
    """Charge `tokens` in place of the reservation. The call itself stays counted."""
    arguments = [ticket.id, tokens - ticket.tokens, int(worked)]
    scripts.run(store.redis, "settle", _keys(store, ticket.day), arguments)


def back_off(
    store: Part,
    streak: int,
    reason: str,
    *,
    retry_after: float | None = None,
    passing: bool,
    suspect: str = "",
) -> float:
    """Rest the model after a failure that followed `streak` others. Returns the seconds left.

    `passing` says that the failure may end by itself, so that a short rest is worth waiting out.
    `suspect` is the question that was asked, if the fault may lie with it.
    """
    rest = min(LONGEST_REST_SECONDS, FIRST_REST_SECONDS * 2 ** min(streak, 32))
    rest = max(rest, min(retry_after or 0, LONGEST_RETRY_AFTER_SECONDS))
    arguments = [streak + 1, round(rest * 1000), reason, int(passing), REMEMBER_SECONDS * 1000]
    left = int(
        scripts.run(store.redis, "back_off", [store.keys.model_health], [*arguments, suspect])
    )
    return left / 1000


def failed_lately(store: Part) -> bool:
    return bool(store.redis.exists(store.keys.model_health))


def spend(store: Part, settings: Settings) -> Spend:
    """Today's use, calls in flight included. `settings` count only until a worker has started."""
    return _read(store, settings)[0]


def model_available(store: Part, settings: Settings) -> bool:
    """Whether a call would be let through now. After a rest it is, although it may fail again."""
    return _read(store, settings)[1]


def _read(store: Part, settings: Settings) -> tuple[Spend, bool]:
    day = now().date()
    pipe = store.redis.pipeline(transaction=False)
    pipe.hget(keys.META, "budget")
    pipe.hmget(store.keys.spend(day), "calls", "tokens", "refused")
    pipe.hmget(store.keys.model_health, "reason", "until", "probe_until")
    pipe.time()
    announced, used, (failure, *pauses), (seconds, micros) = pipe.execute()
    terms = Terms.model_validate_json(announced) if announced else Terms.of(settings)
    calls, tokens, refused = (int(value or 0) for value in used)

    obstacle = terms.problem
    if calls >= terms.max_calls:
        obstacle = obstacle or _calls_spent(terms.max_calls)
    elif (refused and tokens + refused > terms.max_tokens) or not terms.max_tokens:
        obstacle = obstacle or _tokens_spent(terms.max_tokens, refused)
    resting = max(int(pause or 0) for pause in pauses) > seconds * 1000 + micros // 1000
    reasons = filter(None, [obstacle, failure and _resting(failure)])
    report = Spend(
        day=day,
        calls=calls,
        tokens=tokens,
        max_calls=terms.max_calls,
        max_tokens=terms.max_tokens,
        degraded=("; ".join(reasons) or None) if terms.enabled else None,
    )
    return report, terms.enabled and not obstacle and not resting


def _keys(store: Part, day: date) -> list[str]:
    return [store.keys.spend(day), store.keys.model_health]


def _calls_spent(limit: int) -> str:
    return f"the daily budget of {limit:,} model calls is spent (THENCE_DAILY_CALLS)"


def _tokens_spent(limit: int, needed: int) -> str:
    short = f": the next call could take {needed:,}" if needed else ""
    return f"the daily budget of {limit:,} tokens is spent{short} (THENCE_DAILY_TOKENS)"


def _resting(reason: str) -> str:
    return f"backing off because {reason}"
