"""What the client's listings and operations return."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal, Self, TypeVar

from pydantic import Field

from thence.schemas.base import Model

_T = TypeVar("_T")


class Listing(list[_T]):
    """A list that also knows how many rows there are without `limit` and `offset`."""

    def __init__(self, rows: Iterable[_T] = (), total: int = 0) -> None:
        super().__init__(rows)
        self.total = total


class ErrorCount(Model):
    """Failures that differ only in ids, numbers or dates."""

    kind: str
    count: int


class ToolStats(Model):
    """How a tool has done. A call whose status is unknown is neither a success nor a failure."""

    tool: str
    total_calls: int
    successes: int
    failures: int
    unknown: int
    success_rate: float | None
    success_interval: tuple[float, float]
    """The 95% Wilson interval of the rate."""
    recent_success_rate: float | None
    """Over the last 20 calls with a known result, by event time."""
    avg_time_cost: float | None
    avg_token_cost: float | None
    avg_score: float | None
    common_errors: list[ErrorCount]


class TrendPoint(Model):
    """A run of consecutive calls of one tool."""

    start: datetime
    end: datetime
    successes: int
    failures: int


class RunSummary(Model):
    run_id: str
    task: str | None
    actors: list[str]
    user_id: str | None = None
    started_at: datetime
    ended_at: datetime
    events: int
    calls: int
    failures: int
    success: bool | None
    """From the run's latest `Outcome`, if it has one."""


class EntitySummary(Model):
    name: str
    type: str
    aliases: list[str]
    memories: int


class Neighbour(Model):
    """A relation of an entity, and the memories that assert it."""

    name: str
    predicate: str
    direction: Literal["out", "in"]
    memory_ids: list[str]


class EntityDetail(EntitySummary):
    neighbours: list[Neighbour]


class UnsureMention(Model):
    """An event that was kept, since what it holds may be an ordinary word and not the name."""

    id: str
    excerpt: str


class Removal(Model):
    """What `forget` or `erase` removed."""

    events: int = 0
    memories: int = 0
    conclusions: int = 0
    """Withdrawn because they rested on what was removed, or removed themselves."""
    questions: int = 0
    """Jobs and standing questions that were removed with what they asked about."""
    model_inputs: int = 0
    """Recorded model input messages from which a copy was removed."""
    dead_letters: int = 0
    unsure: list[UnsureMention] = Field(default_factory=list)
    """For an entity. Forget these by id, or all of them with `unsure=True`."""


class ReflectionReport(Model):
    """What one reflection pass did."""

    expired: int = 0
    verified: int = 0
    """Conclusions that were confirmed, or sent to be derived again."""
    pruned: int = 0
    lessons: int = 0
    """Lessons that are new or have changed."""
    questions: int = 0
    """Standing questions that were answered afresh."""


class DeadLetter(Model):
    """An event or a job that could not be processed, kept with its cause."""

    id: str
    kind: Literal["event", "job"]
    cause: str
    payload: str
    time: datetime


class Spend(Model):
    """A namespace's use of the model on one UTC day."""

    day: date
    calls: int
    tokens: int
    max_calls: int
    max_tokens: int
    degraded: str | None = None
    """Why the model is not being called just now."""


class Backlog(Model):
    """What one namespace has waiting."""

    events: int = 0
    oldest_event_seconds: float = 0
    index_batches: int = 0
    oldest_index_seconds: float = 0
    jobs: int = 0
    dead_letters: int = 0


class Room(Model):
    """How much memory Redis has left, for all namespaces."""

    used_bytes: int
    max_bytes: int | None
    """None if Redis has no limit."""
    bytes_per_day: float | None = None
    """How fast it has grown over the last `measured_seconds`. None until that can be told."""
    measured_seconds: float = 0
    days_left: float | None = None
    """At that rate. None if it is not growing, or has no limit."""


class Process(Model):
    role: str
    pid: int
    started_at: datetime | None = None
    replaced: int = 0
    """How often the process in this role has ended, and been started again."""


class Status(Model):
    """The health of the stack, and of one namespace in it."""

    healthy: bool
    state: Literal["healthy", "degraded", "unhealthy"]
    """Degraded: everything works, but without the model or with something to look at."""
    problems: list[str]
    warnings: list[str]
    namespace: str
    reasoner: str | None
    workers: dict[str, int]
    """Live workers per queue."""
    last_beat_seconds: float | None
    backlog: Backlog
    events: int
    memories: int
    conclusions: int
    dead_letters: int
    spend: Spend | None
    """None when Redis cannot be reached."""
    room: Room | None = None
    """None when Redis will not say."""
    failing_reflections: dict[str, str] = Field(default_factory=dict)
    """The namespaces in which reflection does not finish, each with the cause."""
    http_url: str | None = None
    processes: list[Process] = Field(default_factory=list)

    @classmethod
    def unreachable(cls, namespace: str, problem: str) -> Self:
        return cls(
            healthy=False,
            state="unhealthy",
            problems=[problem],
            warnings=[],
            namespace=namespace,
            reasoner=None,
            workers={},
            last_beat_seconds=None,
            backlog=Backlog(),
            events=0,
            memories=0,
            conclusions=0,
            dead_letters=0,
            spend=None,
        )

    def health_alone(self) -> Self:
        """For one user, to whom the figures of the namespace are not shown."""
        kept = {name: getattr(self, name) for name in ("healthy", "state", "problems", "reasoner")}
        return self.unreachable(self.namespace, "").model_copy(update=kept)
