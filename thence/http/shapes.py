"""Parameters, bodies and replies that exist only over HTTP. The rest are the client's models."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import ConfigDict, Field

from thence.schemas import limits
from thence.schemas.base import Goal, Model, Name, Text, Time
from thence.schemas.memories import DerivedStatus
from thence.schemas.queries import JobStatus, ReasoningConstraints, ReasoningTrace

LONGEST_WAIT_SECONDS = 600
"""A wait holds a thread, even if its caller has gone."""

_Seconds = Annotated[float, Field(ge=0, le=LONGEST_WAIT_SECONDS)]


class _Parameters(Model):
    """A query string. A misspelt name is an error, not a filter that silently does nothing."""

    model_config = ConfigDict(defer_build=False)  # built late, FastAPI's use of it warns


class Page(_Parameters):
    limit: int = Field(default=100, ge=1, le=limits.PAGE_ITEMS)
    offset: int = Field(default=0, ge=0, le=2**31 - 1)


class ToolFilter(Page):
    tool: Name | None = None
    actor: Name | None = None
    since: Time | None = None


class ConclusionFilter(Page):
    status: DerivedStatus | Literal["all"] = "active"
    source: Name | None = Field(default=None, description="Only those that cite this memory.")
    entity: Name | None = None


class Points(_Parameters):
    points: int = Field(default=20, ge=1, le=limits.PAGE_ITEMS)


class Wait(_Parameters):
    wait: _Seconds = Field(default=0, description="Seconds to wait for the job to end.")


class Timeout(_Parameters):
    timeout: _Seconds = Field(default=60, description="Seconds to wait. The work goes on after.")


Paged = Annotated[Page, Query()]
Waiting = Annotated[Wait, Query()]
Timed = Annotated[Timeout, Query()]


class Search(Model):
    text: Goal
    limit: int = Field(default=10, ge=1, le=limits.PAGE_ITEMS)
    offset: int = Field(default=0, ge=0, lt=limits.PAGE_ITEMS)
    constraints: ReasoningConstraints | None = None


class ContextRequest(Model):
    text: Text
    max_tokens: int = Field(default=1000, ge=0, le=10**7)
    constraints: ReasoningConstraints | None = None


class Context(Model):
    context: str


class Published(Model):
    ids: list[str]


class JobView(Model):
    """A job. It has a `result` once it is done, and an `error` if it failed or was cancelled."""

    id: str
    status: JobStatus
    result: ReasoningTrace | None = None
    error: str | None = None


class Cancelled(Model):
    cancelled: bool


class Unwatched(Model):
    unwatched: bool


class Restored(Model):
    records: int


class Grant(Model):
    """What the caller may do. Null `namespaces` means all of them."""

    key_id: str | None
    namespaces: list[str] | None
    default_namespace: str
    read_only: bool


class Health(Model):
    """`problems` is filled only for a caller that needs no key."""

    healthy: bool
    state: Literal["healthy", "degraded", "unhealthy"]
    problems: list[str]
